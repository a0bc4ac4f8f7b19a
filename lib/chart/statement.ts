// A chart keeps what each message said, and works its resources out from that. So the order of arrival does not matter.
import type { Identifier } from 'fhir/r4.d.ts';
import type { Resource } from '../fhir/resource.ts';

/** When and where a message first reached Kafka. A repeat, a replay and a reprocessing leave it as it is. */
export type Arrival = readonly [time: number, partition: number, offset: number];

export interface Message {
  readonly id: string;
  /** The event time, in milliseconds since 1970. */
  readonly time?: number | undefined;
  readonly arrival: Arrival;
  /** The sending facility. Unset where it is not known. */
  readonly sender?: string | undefined;
  /** Such as `A08`. */
  readonly trigger?: string | undefined;
  /** It came by `reprocess --quiet`: subscribers had it before there were charts. */
  readonly isFill?: true | undefined;
}

/** A patient's record number. Its `id` is the one that a bundle gives the Patient who is known by it. */
export interface RecordNumber {
  readonly id: string;
  readonly identifier: Identifier | undefined;
}

/** What one entry of a bundle says, with its references in the form `Type/id`. */
export interface Said {
  readonly type: string;
  /** The bundle's id for the thing. Several ids can turn out to mean one resource. */
  readonly id: string;
  /** The id for a new resource, where subscribers know it by another: from an earlier format, or another producer. */
  readonly preferredId?: string | undefined;
  readonly intent: 'update' | 'mention' | 'delete' | 'move';
  readonly resource?: Resource | undefined;
  /** Paths that the message emptied with `""`. */
  readonly cleared?: readonly string[] | undefined;
  /** Elements that FHIR requires and the message does not state. */
  readonly assumed?: readonly string[] | undefined;
  /** The resource is complete, and replaces the one before it. */
  readonly isSnapshot?: true | undefined;
  /** From a bundle that our converter did not write. The rules for HL7's orders and results leave it alone. */
  readonly isForeign?: true | undefined;
  /** Its feed has the profile `us-core`. The resource is as it would be without. */
  readonly hasProfile?: true | undefined;
  /** Taken over from a FHIR server, where it was a resource of its own. */
  readonly isAdopted?: true | undefined;

  /** The id of the record number that it came under. It never changes, so that a merge can be undone. */
  readonly number?: string | undefined;
  /** References to the visit and the account that it came under. */
  readonly visit?: string | undefined;
  readonly account?: string | undefined;
  /** A reference to what it belongs to in its own section, as a result does to its report. */
  readonly parent?: string | undefined;
  /** The other sections that hold what it refers to, by reference. */
  readonly links?: Readonly<Record<string, string>> | undefined;
  /** The id of the resource that it went into. */
  readonly resourceId?: string | undefined;

  /** Of a patient: the chosen identity, and then the other record numbers of PID-3. Of a move: the new number. */
  readonly numbers?: readonly RecordNumber[] | undefined;
  /** Of a move: the record number that the visit or account leaves, or the reference that replaces its own. */
  readonly movedFrom?: string | undefined;
  readonly replacedBy?: string | undefined;
  /** Of an order: the sections that refer to it, and the report that mentions it. */
  readonly referredFrom?: readonly string[] | undefined;
  readonly report?:
    | {
        readonly reference: string;
        readonly filler?: string;
        readonly code?: string;
        readonly time?: string;
        readonly status: unknown;
      }
    | undefined;
  /** Of a report: its number has several, and only their times find them. */
  readonly isOfSeries?: true | undefined;
  /** Of a result: it is a line of a TX or FT text, and what the message called its report. */
  readonly isText?: true | undefined;
  readonly reportStatus?: unknown;
  /** Of a text whose lines have no sub-ids: OBX-1 of its first line, and of the last line that follows a gap. */
  readonly firstLine?: number | undefined;
  readonly lineAfterGap?: number | undefined;
  /** The sender's list that it came in. For an allergy that is a reference to a List. */
  readonly list?: string | undefined;
  /** The converter's key for the thing, which is the same under each of a patient's numbers. */
  readonly key?: string | undefined;
}

export interface Statement extends Said {
  readonly message: Message;
}

/** The statements about one resource, oldest first. */
export type History = [Statement, ...Statement[]];

export const referenceOf = ({ type, id }: Pick<Said, 'type' | 'id'>): string => `${type}/${id}`;

export const isUpdate = ({ intent }: Said): boolean => intent === 'update';

/** Whether a feed with the profile created a resource, or has been its authority. */
export const isProfiled = (history: readonly Said[]): boolean =>
  history.some((each, index) => each.hasProfile && (!index || isUpdate(each)));

/** The status that a message really states. */
export const statedStatus = ({ resource, assumed }: Said): unknown =>
  assumed?.includes('status') ? undefined : resource?.status;

/** Clocks differ by less than this. A time that is further ahead of its arrival is a slip. */
const MAX_AHEAD_MS = 5 * 60_000;

const byArrival = ({ arrival: a }: Message, { arrival: b }: Message): number =>
  a[0] - b[0] || a[1] - b[1] || a[2] - b[2];

/** What was taken over from a FHIR server has no time of arrival. */
const hasSoundTime = ({ time, arrival: [arrived] }: Message): boolean =>
  time !== undefined && (!arrived || time - arrived <= MAX_AHEAD_MS);

/** Whether two messages could overwrite each other. */
const areRivals = (a: History, b: History): boolean =>
  a.some((one) => b.some((other) => one.type === other.type && isUpdate(one) === isUpdate(other)));

/**
 * A message with no time follows all that arrived before it. One from the future does too, and yields to all that arrive
 * after it, but for those that were outdated already.
 */
const placeOf = (unsound: History, messages: readonly History[]): number => {
  const [{ message }] = unsound;
  if (message.time === undefined) return messages.findLastIndex(([each]) => byArrival(each.message, message) < 0) + 1;
  const last = messages.findLastIndex((each) => byArrival(each[0].message, message) < 0 && areRivals(unsound, each));
  const next = messages.findIndex((each, index) => index > last && areRivals(unsound, each));
  return next < 0 ? messages.length : next;
};

export const byMessage = (statements: readonly Statement[]): History[] =>
  [...Map.groupBy(statements, ({ message }) => message.id).values()] as History[];

/** Whether `a` is of a later message than `b`, in whichever sections they are. */
export const isAfter = (a: Statement, b: Statement): boolean =>
  a.message.id !== b.message.id && inOrder([a, b])[1] === a;

/** By event time, then by first arrival. One message's statements keep their order. */
export const inOrder = (statements: readonly Statement[]): Statement[] => {
  const arrived = byMessage(statements).sort(([a], [b]) => byArrival(a.message, b.message));
  const messages = arrived
    .filter(([{ message }]) => hasSoundTime(message))
    .sort(([a], [b]) => (a.message.time ?? 0) - (b.message.time ?? 0));
  for (const each of arrived) if (!hasSoundTime(each[0].message)) messages.splice(placeOf(each, messages), 0, each);
  return messages.flat();
};
