import type { Identifier } from 'fhir/r4.js';
import type { Field } from '../hl7v2/field.ts';
import { groupsOf, named } from '../hl7v2/groups.ts';
import type { Message } from '../hl7v2/message.ts';
import type { Segment } from '../hl7v2/segment.ts';
import type { Context } from './context.ts';
import { LOCAL_SYSTEMS, senderSystem, systemOf } from './datatypes/authority.ts';
import { type FullIdentifier, isPlaceholder, namedSystem, toRecordNumber } from './datatypes/identifier.ts';
import { toDate } from './datatypes/time.ts';
import { type Identity, uuidOf } from './identity.ts';
import { pathStep } from './urls.ts';

export const SERIES = '/type/';
/** A medical record number first, then the sender's other numbers for a patient. Any other type comes after them. */
const DEFAULT_PRIORITY: readonly (string | undefined)[] = ['MR', 'MRN', 'PI', undefined, 'PT', 'PN'];
export const RECORD_NUMBER_TYPES: readonly (string | undefined)[] = ['MR', 'MRN', 'PI', 'PT', 'PN'];
/** Numbers of accounts, cards, guarantors and insurers, which a family can share. They come last of all. */
const SHARED_TYPES = new Set<unknown>('AN ANC AND ANT BA BC CC CON GI GN MA MB MC NII NIIP PEN SN'.split(' '));
const NATIONAL_TYPE = /^(NI|NH|NN[A-Z]{3})$/;
const STAND_IN_SSN = /^((\d)(-?\2){8}|123-?45-?6789)$/;

export const typeOf = (identifier: Identifier): string | undefined => identifier.type?.coding?.[0]?.code;

/** Senders that do not name themselves cannot be told apart, so only the birth date keeps their patients apart. */
const withinBirthDate = (identifier: FullIdentifier, cx: Field): FullIdentifier => {
  const cause = "neither the identifier nor MSH-3 or MSH-4 says whose number this is: set the feed's defaultAuthority";
  const born = toDate(cx.segment.field(7));
  if (!born) throw cx.fault('HL7_NO_AUTHORITY', cause);
  cx.warn(`${cause}. Until then it holds only with this birth date`);
  return { ...identifier, system: `${identifier.system}/${uuidOf('Patient', [identifier.value, born])}` };
};

/**
 * CX, as a patient's identifier. One authority may run several series of numbers, so a system that we make up for it
 * names the type too, unless that is MR. `series` stands for the type in a field other than PID-3.
 */
export const toPatientIdentifier = (cx: Field, context: Context, series?: string): FullIdentifier | undefined => {
  const sent = toRecordNumber(cx, context);
  if (!sent) return undefined;
  const identifier =
    !context.sender && cx.segment.name === 'PID' && sent.system.startsWith(senderSystem(context))
      ? withinBirthDate(sent, cx)
      : sent;
  if (isPlaceholder(identifier.value)) return cx.warn('this is a placeholder, not an identifier, and is left out');
  const type = typeOf(identifier) ?? series;
  if (!type || type === 'MR' || type === 'MRN' || !identifier.system.startsWith(LOCAL_SYSTEMS)) return identifier;
  return { ...identifier, system: identifier.system + SERIES + pathStep(type) };
};

const authorityOf = ({ system }: Identity): string =>
  system.startsWith(LOCAL_SYSTEMS) ? (system.split(SERIES)[0] as string) : system;

const configuredRank = (identifier: FullIdentifier, context: Context): number => {
  const rules = context.feed.identifierPriority ?? [];
  const isFrom = (authority: string) =>
    identifier.assigner?.display === authority || authorityOf(identifier) === systemOf(authority, undefined, context);
  const rank = rules.findIndex(
    ({ authority, type }) => (!type || type.toUpperCase() === typeOf(identifier)) && (!authority || isFrom(authority)),
  );
  return rank < 0 ? rules.length : rank;
};

export const isShared = (identifier: Identifier): boolean => SHARED_TYPES.has(typeOf(identifier));

/** A health card is a person's own in Canada and a family's in Australia, so it yields only to a national number. */
const sharedAmong = (identifiers: readonly FullIdentifier[]) => {
  const hasNationalNumber = identifiers.some((each) => NATIONAL_TYPE.test(typeOf(each) ?? ''));
  return (each: FullIdentifier) => isShared(each) || (hasNationalNumber && typeOf(each) === 'HC');
};

/** Sorts first for the better identity. Nothing in it depends on the order of the repetitions. */
const rankOf = (identifier: FullIdentifier, comesLast: boolean, context: Context): string => {
  const typeRank = DEFAULT_PRIORITY.indexOf(typeOf(identifier));
  const isSendersOwn = identifier.assigner?.display === context.message.header.get(4);
  const ranks = [
    configuredRank(identifier, context),
    typeRank >= 0 ? typeRank : 9 + Number(comesLast && context.format > 1),
    identifier.period?.end ? 1 : 0,
    isSendersOwn ? 0 : 1,
  ];
  return `${String.fromCharCode(...ranks)}${identifier.system}|${identifier.value}`;
};

/** The identifier that is the patient's identity. `segment` and `number` say where the candidates came from. */
export const chooseIdentity = (
  identifiers: readonly FullIdentifier[] | undefined,
  segment: Segment,
  number: number,
  context: Context,
): FullIdentifier => {
  const candidates = identifiers?.filter((each) => typeOf(each) !== 'SS' || !STAND_IN_SSN.test(each.value)) ?? [];
  const comesLast = sharedAmong(candidates);
  const chosen =
    candidates.length > 1
      ? candidates
          .map((identifier) => ({ identifier, rank: rankOf(identifier, comesLast(identifier), context) }))
          .reduce((best, other) => (other.rank < best.rank ? other : best)).identifier
      : candidates[0];
  if (!chosen) throw segment.fault(number, 'HL7_NO_PATIENT_ID', 'the patient has no identifier');
  if (candidates.some(comesLast) && !DEFAULT_PRIORITY.includes(typeOf(chosen))) context.mayDifferFromFormat1 = true;
  return chosen;
};

const retiredByMessage = new WeakMap<Message, Map<Segment, Set<string | undefined>>>();

/** The numbers that the MRGs after a PID give up. */
const retiredValues = (pid: Segment): Set<string | undefined> | undefined => {
  const valuesIn = (rest: Segment[]) =>
    new Set(named(rest, 'MRG').flatMap((mrg) => mrg.map(1, (cx) => cx.get()) ?? []));
  const { message } = pid;
  const retired =
    retiredByMessage.get(message) ??
    new Map(groupsOf(message.segments, 'PID').map(({ head, rest }) => [head, valuesIn(rest)]));
  retiredByMessage.set(message, retired);
  return retired.get(pid);
};

/** In a merge, PID-3 may still list the retired number beside the one that survives. */
export const identityOf = (
  pid: Segment,
  context: Context,
  identifiers = pid.map(3, toPatientIdentifier, context),
): FullIdentifier => {
  const chosen = chooseIdentity(identifiers, pid, 3, context);
  const alike = identifiers?.filter(({ system }) => system === chosen.system) ?? [];
  if (alike.length < 2 || context.type !== 'ADT') return chosen;
  const retired = retiredValues(pid);
  const surviving = alike.filter(({ value }) => !retired?.has(value));
  return surviving.length ? chooseIdentity(surviving, pid, 3, context) : chosen;
};

/**
 * PID-3's record numbers beside the identity. A number with no type, or one that people can share, such as an
 * insurance card's, is none. Nor is one that this message retires.
 */
export const otherRecordNumbers = (
  pid: Segment,
  identifiers: readonly FullIdentifier[],
  identity: Identity,
  context: Context,
): FullIdentifier[] => {
  if (identifiers.length < 2) return [];
  const rules = context.feed.identifierPriority ?? [];
  const retired = context.type === 'ADT' ? retiredValues(pid) : undefined;
  return identifiers.filter(
    (each) =>
      !isSame(each, identity) &&
      !retired?.has(each.value) &&
      (RECORD_NUMBER_TYPES.includes(typeOf(each)) || configuredRank(each, context) < rules.length),
  );
};

/** MRG's identifiers. One that names no authority has that of the PID identifier of its type, which it is merged into. */
export const toPriorIdentifiers = (
  mrg: Segment,
  number: number,
  current: readonly FullIdentifier[],
  context: Context,
) => {
  const byType = Map.groupBy(current, typeOf);
  return mrg.map(number, (cx): FullIdentifier | undefined => {
    const prior = toPatientIdentifier(cx, context, number === 1 ? undefined : 'external');
    if (!prior || namedSystem(cx, context)) return prior;
    const [like] = typeOf(prior) ? (byType.get(typeOf(prior)) ?? []) : current;
    return like ? { ...prior, type: like.type, system: like.system } : prior;
  });
};

/** `<assigning authority>|<id>`, which keeps one patient's records in one partition. */
export const recordKeyOf = (identity: Identity): string => {
  const authority = authorityOf(identity);
  if (!authority.startsWith(LOCAL_SYSTEMS)) return `${authority}|${identity.value}`;
  return `${authority
    .slice(LOCAL_SYSTEMS.length)
    .replace(/^sender\//, '')
    .replaceAll('%20', ' ')}|${identity.value}`;
};

export const isSame = (one: Identity, other: Identity): boolean =>
  one.value === other.value && one.system === other.system;
