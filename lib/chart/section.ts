// A section is what changes together, and is stored as one item: the patient, a visit, an order, or a report.
import { isSameJson } from '../fhir/json.ts';
import { formatReference, type Resource } from '../fhir/resource.ts';
import { extensionOf } from './content.ts';
import { particularsOf, reportsOfResults } from './particulars.ts';
import { type Arrival, inOrder, referenceOf, type Said, type Statement } from './statement.ts';

/** A resource as the chart has it now. */
export interface Held {
  readonly resource: Resource & { readonly id: string };
  /** Nothing says any more that it exists, so it has a status that says so. */
  readonly isWithdrawn?: true | undefined;
  /** It is kept so that its versions go on if it comes back. */
  readonly isDeleted?: true | undefined;
  /** The rest is the store's. Unset until the resource is first written. */
  version?: string | undefined;
  lastUpdated?: string | undefined;
  /** The Kafka key of its first event, in base64. All its events have it, which keeps them in order. */
  key?: string | undefined;
  /** The last version that was passed on to subscribers. */
  told?: string | undefined;
  /** It is only mentioned, and was not passed on. The first message with authority for it counts as a change. */
  isWithheld?: true | undefined;
}

/** What is kept of a message itself, so that a repeat or a reprocessing of it finds what it said before. */
export interface Receipt {
  readonly arrival: Arrival;
  readonly group: string;
  readonly sections: readonly string[];
  /** How many parts the message had. */
  readonly parts: number;
  /** When it was last reprocessed. A bundle from before then is an outdated conversion. */
  readonly reprocessed?: number | undefined;
}

export interface Section {
  /** Oldest first. */
  readonly statements: readonly Statement[];
  readonly resources: readonly Held[];
  /** The orders with this section's number have another number too, and are kept in that number's section. */
  readonly ordersIn?: string | undefined;
  /** The sections to which reports have gone that came without their filler number. */
  readonly reportsIn?: readonly string[] | undefined;
  /** The bundles' references for what has gone to those sections. The next report of a series comes with the same. */
  readonly departed?: readonly string[] | undefined;
  /** It holds the first reports of a long series, and the others are filed by their times. */
  readonly isFull?: true | undefined;
  /** In the patient's section: a merge or a move has yet to reach the other sections. */
  readonly needsSweep?: true | undefined;
  readonly receipt?: Receipt | undefined;
}

/** What a message says, and where it is filed. */
export interface Placed {
  readonly section: string;
  readonly said: Said;
}

export const EMPTY: Section = { statements: [], resources: [] };

const RECEIPT = 'message ';
export const receiptKey = (message: string, part: number): string => `${RECEIPT}${message} ${part}`;
export const isReceiptKey = (key: string): boolean => key.startsWith(RECEIPT);

export const referenceOfHeld = ({ resource }: Held): string => formatReference(resource);

/** A standing order can have any number of reports and doses. Only the latest can still change it. */
const MAX_ORDER_MENTIONS = 50;
/** Beside the last word, one more is kept, in case a reprocessing takes the last one back. */
const KEPT_UPDATES = 2;

/** Elements whose earlier values still count after a later message has given its own. */
const LASTING = [
  'identifier',
  'link',
  'location',
  'result',
  'entry',
  'birthDate',
  'gender',
  'name',
  'status',
  'period',
  'address',
  'telecom',
];

const shapeOf = (value: unknown): unknown =>
  Array.isArray(value)
    ? value.map((item) => item?.url ?? item?.use ?? item?.type ?? Object.keys(item ?? {}))
    : Object.keys(typeof value === 'object' ? (value ?? {}) : {});

/** The same for two statements where the later one speaks of all that the earlier one did. */
const signatureOf = ({
  message,
  resource = { resourceType: '' },
  resourceId,
  preferredId,
  links,
  ...said
}: Statement): string => {
  const isWhole = said.intent === 'update' || said.type === 'Patient' || said.referredFrom;
  const content = Object.entries(isWhole ? resource : {}).map(([name, value]) =>
    LASTING.includes(name) || /^(code|medication|deceased)/.test(name) ? [name, value] : [name, shapeOf(value)],
  );
  const orc = ['order-control', 'order-status'].map((name) => extensionOf(resource, name));
  return JSON.stringify([orc, message.sender, said.intent === 'update' && message.trigger, said, content]);
};

/** Only a first mention counts, except that each mention of an allergy says that it still holds. */
const keptLast = ({ intent, type }: Statement): number =>
  intent !== 'mention' || type === 'AllergyIntolerance' ? KEPT_UPDATES : 0;

/** Drops what later statements have made needless, so that a section grows with its content and not with its messages. */
const compacted = (statements: readonly Statement[]): Statement[] => {
  const needless = new Set<Statement>();
  // Most sections have nothing to drop, and are spared this.
  let particulars: ReturnType<typeof particularsOf> | undefined;
  const likenessOf = (statement: Statement) => {
    particulars ??= particularsOf(statements);
    return signatureOf(statement) + JSON.stringify(particulars.get(statement));
  };
  for (const same of Map.groupBy(statements, (each) => `${referenceOf(each)} ${each.intent}`).values()) {
    const kept = keptLast(same[0] as Statement);
    if (same.length <= kept + 1) continue;
    const dropped = same[0]?.intent === 'mention' && same[0].referredFrom ? same.slice(1, -MAX_ORDER_MENTIONS) : [];
    for (const each of dropped) needless.add(each);
    // The first stays, since it says when the thing or its number was first known.
    for (const alike of Map.groupBy(same, likenessOf).values())
      for (const each of alike.slice(1, alike.length - (alike[0]?.report ? 1 : kept))) needless.add(each);
    // A merge can come at any point, even late, and the retired patient stays as they were at that point.
    if (same[0]?.type === 'Patient' && same[0].intent === 'update')
      for (const [index, each] of same.entries())
        if (!isSameJson(each.resource, same[index - 1]?.resource)) needless.delete(each);
  }
  for (const each of reportsOfResults(statements, needless)) needless.delete(each);
  return statements.filter((each) => !needless.has(each));
};

/** The section with these statements. It is the very same object where they change nothing. */
export const withStatements = (section: Section, all: readonly Statement[]): Section => {
  const statements = compacted(inOrder(all));
  return isSameJson(statements, section.statements) ? section : { ...section, statements };
};

export const union = (a: readonly string[] = [], b: readonly string[] = []): string[] | undefined =>
  a.length || b.length ? [...new Set([...a, ...b])] : undefined;

/** `section` with the content of `other` too. Doing it twice changes nothing. */
export const joinSections = (section: Section, other: Section): Section => {
  const statementIdOf = (statement: Statement) => `${statement.message.id} ${referenceOf(statement)}`;
  const added = new Set(other.statements.map(statementIdOf));
  const held = new Set(section.resources.map(referenceOfHeld));
  return {
    statements: inOrder([...section.statements.filter((each) => !added.has(statementIdOf(each))), ...other.statements]),
    resources: [...section.resources, ...other.resources.filter((each) => !held.has(referenceOfHeld(each)))],
    ordersIn: section.ordersIn ?? other.ordersIn,
    reportsIn: union(section.reportsIn, other.reportsIn),
    departed: union(section.departed, other.departed),
    isFull: section.isFull ?? other.isFull,
    needsSweep: section.needsSweep ?? other.needsSweep,
  };
};
