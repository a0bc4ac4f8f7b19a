// Turns a bundle's entries into statements, each with the section that it is filed in.
import type { Identifier, Reference } from 'fhir/r4.d.ts';
import { DERIVED_SYSTEM, uuidIn } from '../convert/identity.ts';
import { businessIdentifierOf, type Entry } from '../fhir/bundle.ts';
import type { Resource } from '../fhir/resource.ts';
import { checkPath } from './clear.ts';
import { codesOf, extensionOf, referenceIn } from './content.ts';
import { idOfIdentifier, type Node, numbersOf, toNodes } from './entries.ts';
import { IMMUNIZATIONS, PATIENT_SECTION, sectionOf } from './filing.ts';
import { timeOf } from './likeness.ts';
import { listOf } from './lists.ts';
import { fillersOf, marksOf } from './marks.ts';
import { isOrder, numberOf } from './numbers.ts';
import { parentsOf } from './parents.ts';
import { visitSectionOf } from './replaced.ts';
import { type RecordNumber, type Said, statedStatus } from './statement.ts';

export interface Filed {
  readonly section: string;
  readonly said: Said;
  readonly node: Node;
}

export interface ReadOptions {
  readonly isForeign: boolean;
  readonly trigger?: string | undefined;
  /** Subscribers may hold resources under the ids of bundle format 1. */
  readonly keepsFormerIds?: boolean | undefined;
}

/** These are the patient's own, and stay with them when a visit or an account moves to someone else. */
const OF_THE_PERSON = new Set([
  'Patient',
  'AllergyIntolerance',
  'List',
  'RelatedPerson',
  'Coverage',
  'Goal',
  'CarePlan',
]);
const MOVES = new Map<unknown, string>([
  ['A44', 'Account'],
  ['A45', 'Encounter'],
]);

const orNone = <Item>(items: Item[]): Item[] | undefined => (items.length ? items : undefined);
const isMarked = (entry: Entry, name: string) =>
  marksOf(entry, name).some(({ valueBoolean }) => valueBoolean) || undefined;
const textsOf = (entry: Entry, name: string) => marksOf(entry, name).map(({ valueString }) => String(valueString));
const toNumber = (identifier: Identifier): RecordNumber => ({ id: idOfIdentifier('Patient', identifier), identifier });
const replacementOf = ({ entry }: Node): Reference | undefined =>
  extensionOf(entry.resource, 'replaced-by')?.valueReference;

const recordNumbersOf = ({ id, entry, asked }: Node): RecordNumber[] => [
  { id, identifier: asked ?? businessIdentifierOf(entry) },
  ...marksOf(entry, 'record-number').flatMap(({ valueIdentifier }) =>
    valueIdentifier ? toNumber(valueIdentifier) : [],
  ),
];

/** What an entry says by itself. */
const saidBy = (node: Node, { isForeign, keepsFormerIds }: ReadOptions): Said => {
  const { type, id, entry } = node;
  const { resource, intent } = entry;
  const former = keepsFormerIds ? marksOf(entry, 'formerly')[0]?.valueUuid : undefined;
  const isSnapshot = isMarked(entry, 'snapshot');
  return {
    type,
    id,
    intent: intent === 'create' ? 'update' : intent,
    resource,
    cleared: orNone(textsOf(entry, 'cleared').map(checkPath)),
    assumed: isSnapshot ? undefined : orNone([...fillersOf(resource ?? {}), ...textsOf(entry, 'assumed')]),
    isSnapshot,
    isForeign: isForeign || undefined,
    hasProfile: marksOf(entry, 'without-profile').length > 0 || undefined,
    preferredId: former ? uuidIn(former) : entry.id === id ? undefined : entry.id,
    isText: isMarked(entry, 'text'),
    firstLine: marksOf(entry, 'first-line')[0]?.valueInteger,
    lineAfterGap: marksOf(entry, 'line-after-gap')[0]?.valueInteger,
    key: textsOf(entry, 'key')[0],
    numbers: type === 'Patient' ? recordNumbersOf(node) : undefined,
  };
};

/** A merge or a move of a visit or an account is noted in the patient's section, since it concerns all the others. */
const movesIn = ({ node, said, section }: Filed, trigger: unknown): Filed[] => {
  const { type, id, number, links, resource } = said;
  if (said.intent !== 'update' || (type !== 'Encounter' && type !== 'Account')) return [];
  const filed = (more: Partial<Said>): Filed[] => [
    { node, section: PATIENT_SECTION, said: { type, id, intent: 'move', number, ...more } },
  ];
  const replacement = replacementOf(node);
  if (replacement?.reference) {
    // A change of class ends one visit and begins another, and each keeps its own contents.
    if (resource?.status === 'finished') return [];
    const { reference, identifier } = replacement;
    const numbers = [{ id: reference, identifier }];
    const visits = type === 'Account' ? [reference, node.reference].map(visitSectionOf) : [];
    const sections = { [reference]: links?.[reference] ?? section, [node.reference]: section };
    const linked = { ...sections, ...Object.fromEntries(visits.map((key) => [key, key])) };
    return filed({ replacedBy: reference, numbers, links: linked });
  }
  const from = marksOf(node.entry, 'moved-from')[0]?.valueIdentifier;
  return from || MOVES.get(trigger) === type ? filed({ movedFrom: from && toNumber(from).id }) : [];
};

/** A message can give several reports one order number. Each report then says that its own service was ordered. */
const perReport = (order: Filed, filed: ReadonlyMap<Node, Filed>): Filed[] => {
  const { said, node } = order;
  const reports = node.referrers.flatMap((each) => (each.type === 'DiagnosticReport' && filed.get(each)) || []);
  const isNumbered = numberOf(said, 'PLAC') ?? numberOf(said, 'FILL');
  const mentions = reports.map(({ said: report, section, node: { reference } }): Filed => {
    const { code, identifier } = report.resource as Resource;
    const own = [identifier, node.asked].flat().filter((each) => each !== undefined);
    return {
      node,
      section: isNumbered ? order.section : section,
      said: {
        ...said,
        intent: 'mention',
        resource: said.resource && { ...said.resource, ...(reports.length > 1 && { code, identifier: own }) },
        referredFrom: [section],
        report: {
          reference,
          filler: numberOf(report, 'FILL')?.value,
          code: report.assumed?.includes('code') ? undefined : codesOf(code)[0],
          time: timeOf(report),
          status: statedStatus(report),
        },
      },
    };
  });
  if (said.intent === 'mention' && mentions.length) return mentions;
  // A Provenance describes its own moment, and is never revised.
  const referrers = node.referrers.filter(({ type }) => type !== 'Provenance');
  const referredFrom = [...new Set(referrers.flatMap((each) => filed.get(each)?.section ?? []))];
  return [{ ...order, said: { ...said, referredFrom } }, ...mentions];
};

/** Alters the entries' references. */
export const readStatements = (entries: readonly Entry[], options: ReadOptions): Filed[] => {
  const { isForeign, trigger } = options;
  const nodes = toNodes(entries, isForeign);
  const numbers = numbersOf(nodes);
  const parents = isForeign ? new Map<Node, Node>() : parentsOf(nodes);
  const said = new Map(nodes.map((node) => [node, saidBy(node, options)]));
  const current = Map.groupBy(
    nodes.filter((node) => !replacementOf(node)),
    (node) => `${node.type} ${numbers.get(node)}`,
  );

  /** The visit or account that an entry is, or names, or else the only one that the message has for its patient. */
  const within = (node: Node, type: string): Node | undefined => {
    if (node.type === type) return node;
    if (OF_THE_PERSON.has(node.type) || node.type === 'Account' || !numbers.has(node)) return undefined;
    const ofPatient = isForeign || !trigger ? undefined : current.get(`${type} ${numbers.get(node)}`);
    return (
      node.targets.values().find((each) => each.type === type) ?? (ofPatient?.length === 1 ? ofPatient[0] : undefined)
    );
  };

  const sections = new Map<Node, string>();
  const sectionFor = (node: Node): string => {
    const known = sections.get(node);
    if (known) return known;
    const parent = parents.get(node);
    const visit =
      node.type === 'Encounter' ? undefined : node.targets.values().find(({ type }) => type === 'Encounter');
    const own = said.get(node) as Said;
    let section: string;
    if (parent) section = sectionFor(parent);
    else if (!numbers.has(node) && node.type !== 'Appointment') section = node.reference;
    // What a VXU observes beside its doses is known by a day, and its time can be corrected.
    else if (node.type === 'Observation' && trigger === 'V04' && !own.key) section = IMMUNIZATIONS;
    else section = sectionOf(own, visit && sectionFor(visit));
    sections.set(node, section);
    return section;
  };
  // An order with no number is filed with its report, which is all that can find it.
  for (const node of nodes) {
    const report = node.referrers.find(({ type }) => type === 'DiagnosticReport');
    const own = said.get(node) as Said;
    if (report && isOrder(own) && !numberOf(own, 'PLAC') && !numberOf(own, 'FILL'))
      sections.set(node, sectionFor(report));
  }

  const file = (node: Node): Filed => {
    const [section, parent, visit] = [sectionFor(node), parents.get(node), within(node, 'Encounter')];
    const linked = [...node.targets, ...(visit ? [visit] : [])].filter(
      (each) => each.type !== 'Patient' && numbers.has(each) && sectionFor(each) !== section,
    );
    const list = node.type === 'AllergyIntolerance' ? node.referrers.find(({ type }) => type === 'List') : undefined;
    return {
      node,
      section,
      said: {
        ...(said.get(node) as Said),
        number: numbers.get(node),
        visit: visit?.reference,
        account: within(node, 'Account')?.reference ?? (visit && referenceIn(visit.entry.resource?.account)),
        parent: parent?.reference,
        links: linked.length ? Object.fromEntries(linked.map((each) => [each.reference, sectionFor(each)])) : undefined,
        reportStatus: parent?.type === 'DiagnosticReport' ? statedStatus(said.get(parent) as Said) : undefined,
        list: list?.reference ?? listOf(node, trigger),
      },
    };
  };
  const filed = new Map(nodes.map((node) => [node, file(node)]));
  return [...filed.values()].flatMap((each) =>
    isOrder(each.said) ? perReport(each, filed) : [each, ...movesIn(each, trigger)],
  );
};

/** Whether its id holds whichever patient it comes under, as a visit number's does. Other ids are made from the patient's. */
export const isShared = ({ node, said }: Filed): boolean =>
  said.intent !== 'move' &&
  (said.isForeign === true ||
    said.number === undefined ||
    node.type === 'Appointment' ||
    ((node.type === 'Encounter' || node.type === 'Account') && node.asked?.system !== DERIVED_SYSTEM));
