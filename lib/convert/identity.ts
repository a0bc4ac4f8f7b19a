import { hash } from 'node:crypto';
import { BASE } from './urls.ts';

/** The parts that tell one thing from every other of its resource type. */
export type Key = readonly (string | number | undefined)[];

/** An identifier that a conditional request can search by. */
export interface Identity {
  readonly system: string;
  readonly value: string;
  /** The system from which the resource's id is made, where that is not `system`. */
  readonly idSystem?: string | undefined;
}

export const DERIVED_SYSTEM = `${BASE}identity`;

/** The parser removes control characters, so no part can hold this and two keys cannot run together. */
const SEPARATOR = '\x1F';

// Spelling a UUID as character codes gives one flat string, where joining slices gives a tree to flatten later.
const codesOf = (text: string): number[] => [...text].map((character) => character.charCodeAt(0));
const HEX = codesOf('0123456789abcdef');
const URN = 'urn:uuid:';
const spelling = codesOf(`${URN}00000000-0000-0000-0000-000000000000`);
/** Where each byte's two digits go. */
const PLACES = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34].map((place) => URN.length + place);

/** A version 8 UUID from SHA-256: a collision would put one patient's data in another's record. */
export const urnOf = (type: string, key: Key): string => {
  let name = type;
  for (const part of key) name += SEPARATOR + (part ?? '');
  const digest = hash('sha256', name, 'binary');
  for (let index = 0; index < 16; index++) {
    const byte = digest.charCodeAt(index);
    const place = PLACES[index] as number;
    spelling[place] = HEX[index === 6 ? 8 : index === 8 ? 8 + ((byte >> 4) & 3) : byte >> 4] as number;
    spelling[place + 1] = HEX[byte & 15] as number;
  }
  return String.fromCharCode.apply(null, spelling);
};

export const uuidIn = (urn: string): string => urn.slice(URN.length);

export const uuidOf = (type: string, key: Key): string => uuidIn(urnOf(type, key));

/** The identity of something that no single identifier of the sender's tells apart. */
export const derivedIdentity = (type: string, key: Key): Identity => ({
  system: DERIVED_SYSTEM,
  value: uuidOf(type, key),
});
