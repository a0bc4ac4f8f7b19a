import { ignorePermanent } from '../../../core/errors.ts';
import { split } from '../../../hl7v2/field.ts';
import type { Message } from '../../../hl7v2/message.ts';
import { parseMessage } from '../../../hl7v2/parse.ts';
import type { Segment } from '../../../hl7v2/segment.ts';
import table from './names.generated.json' with { type: 'json' };
import { clip } from './text.ts';

// scripts/hl7-names.ts writes the table, with lines like `Segment|Field 1|Field 2^TYPE` and `Component 1|Component 2`.
const listsOf = (lines: Readonly<Record<string, string>>) =>
  new Map(Object.entries(lines).map(([name, line]) => [name, line.split('|')]));

const SEGMENTS = listsOf(table.segments);
const COMPONENTS = listsOf(table.components);

/** Field 0 is the segment itself. Only a field with components has a `type`. */
const describeField = (segment: string, number: number) => {
  const [name, type] = SEGMENTS.get(segment)?.[number]?.split('^') ?? [];
  return { name, type };
};

const componentsOf = (type: string | undefined): readonly string[] => COMPONENTS.get(type ?? '') ?? [];

const MAX_SEGMENTS = 500;
const MAX_FIELDS = 200;

/** Over all repetitions of a field. Past this it is shown as one text. */
const MAX_COMPONENTS = 100;
const MAX_VALUE_LENGTH = 1000;
const MAX_LINE_LENGTH = 2000;
/** Over all segments, as JSON. */
const MAX_SHOWN_LENGTH = 400_000;

interface ShownComponent {
  readonly number: number;
  readonly name: string | undefined;
  readonly raw: string;
}

export interface ShownField {
  /** As errors and warnings write it. */
  readonly position: string;
  readonly label: string;
  readonly name: string | undefined;
  /** As sent, with delimiters and escapes. */
  readonly raw: string;
  /** Each repetition's filled components. Empty for a field that has none. */
  readonly repetitions: readonly (readonly ShownComponent[])[];
}

interface ShownSegment {
  readonly position: string;
  readonly label: string;
  readonly name: string | undefined;
  readonly raw: string;
  readonly fields: readonly ShownField[];
}

export interface Hl7Document {
  readonly kind: 'hl7';
  readonly segments: readonly ShownSegment[];
  readonly omitted: number;
}

/**
 * Parses the first of the forms that is valid HL7. `charset` is the one that the converter chose; bytes that are
 * invalid in it may still be shown as text.
 */
export const readMessage = (forms: readonly (Buffer | string)[], charset: string | undefined): Message | undefined => {
  for (const form of forms) {
    try {
      return parseMessage(form, () => charset);
    } catch (error) {
      ignorePermanent(error);
    }
  }
  return undefined;
};

const showField = (segment: Segment, number: number): ShownField => {
  const { component, repetition } = segment.message.delimiters;
  const { name, type } = describeField(segment.name, number);
  const label = `${segment.name}-${number}`;
  const raw = segment.raw(number);
  const names = componentsOf(label === 'OBX-5' ? segment.raw(2) : type);
  const componentsIn = (text: string) =>
    split(text, component, MAX_COMPONENTS)
      .map((part, index) => ({ number: index + 1, name: names[index], raw: clip(part, MAX_VALUE_LENGTH) }))
      .filter((part) => part.raw);
  const repetitions = split(raw, repetition, MAX_COMPONENTS);
  const parts = split(raw, component, MAX_COMPONENTS).length;
  const isListed = names.length && parts > 1 && parts + repetitions.length <= MAX_COMPONENTS;
  return {
    position: segment.position(number),
    label,
    name,
    raw: clip(raw, MAX_VALUE_LENGTH),
    repetitions: isListed ? repetitions.map(componentsIn) : [],
  };
};

const NUMBERS = Array.from({ length: MAX_FIELDS }, (_, index) => index + 1);

/** Lists the filled fields, and those at the `marked` positions, since a fault is often an empty field. */
export const showMessage = (message: Message, marked: readonly (string | undefined)[] = []): Hl7Document => {
  const positions = new Set(marked);
  const isShown = (segment: Segment, number: number) =>
    segment.raw(number) || (positions.size && positions.has(segment.position(number)));
  const lines = message.text.split('\r', MAX_SEGMENTS);
  const segments: ShownSegment[] = [];
  let room = MAX_SHOWN_LENGTH;
  for (const [index, segment] of message.segments.slice(0, MAX_SEGMENTS).entries()) {
    const shown = {
      position: segment.position(0),
      label: segment.name,
      name: describeField(segment.name, 0).name,
      raw: clip(lines[index] ?? '', MAX_LINE_LENGTH),
      fields: NUMBERS.filter((number) => isShown(segment, number)).map((number) => showField(segment, number)),
    };
    room -= JSON.stringify(shown).length;
    if (room < 0) break;
    segments.push(shown);
  }
  return { kind: 'hl7', segments, omitted: message.segments.length - segments.length };
};
