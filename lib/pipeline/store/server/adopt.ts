// The FHIR server may already have a message's patient or resources, from release 0.1.0 or from another client. The
// chart imports ("adopts") those first, so that the message updates them and makes no duplicates.

import { hash } from 'node:crypto';
import type { Adopted, Chart } from '../../../chart/chart.ts';
import { sectionsFor } from '../../../chart/chart.ts';
import { codesOf } from '../../../chart/content.ts';
import { PATIENT_SECTION } from '../../../chart/filing.ts';
import { marksOf } from '../../../chart/marks.ts';
import { type Part, type Ties, tieOf, toPart } from '../../../chart/parts.ts';
import { successorOf } from '../../../chart/patient-links.ts';
import type { Filed } from '../../../chart/read.ts';
import { type RecordNumber, referenceOf } from '../../../chart/statement.ts';
import { ownershipOf } from '../../../chart/view.ts';
import { isDuplicate } from '../../../chart/withdraw.ts';
import { RECORD_NUMBER_TYPES } from '../../../convert/patient-identity.ts';
import { PermanentError } from '../../../core/errors.ts';
import { identifierAskedFor, tokenOf } from '../../../fhir/bundle.ts';
import { patientKeyOf } from '../../../fhir/patient-key.ts';
import { addressOf, identifiersOf, type Resource } from '../../../fhir/resource.ts';
import { importPatients, type Search, type ServerPatient, toAdopted, withMerged } from './import.ts';
import type { LookUp, Wanted } from './lookup.ts';
import { isFromChart, restamp, stampOf } from './stamp.ts';

/** The server's matches for each resource that a message names, keyed by `tieOf`. */
export type Found = ReadonlyMap<string, readonly Resource[]>;

export interface Adoption {
  readonly found: Found;
  readonly lookUp: LookUp;
  readonly search: Search;
}

const patientTie = (id: unknown): string => tieOf({ type: 'Patient', id: `${id}` });

/** How release 0.1.0 named what an entry asks for, in a stamp and in the id of a tombstone. */
const hashedIdentityOf = ({ resourceType, id, condition }: Wanted): string => {
  const identifier = identifierAskedFor(condition);
  const identity = condition
    ? `${resourceType}?${identifier ? tokenOf(identifier) : condition}`
    : `${resourceType}/${id}`;
  return hash('sha256', identity).slice(0, 32);
};

const wantedPatient = ({ id, identifier }: RecordNumber): Wanted => ({
  resourceType: 'Patient',
  id,
  condition: identifier && `identifier=${encodeURIComponent(tokenOf(identifier))}`,
});

const tombstoneName = (tie: string): string => `tombstone ${tie}`;

/** Release 0.1.0 gave some resources another identifier than they have now. */
const formerlyWanted = ({ entry }: Filed['node']): Wanted[] =>
  marksOf(entry, 'former-identifier')
    .slice(0, 1)
    .map(({ valueIdentifier = {} }) => ({
      ...entry,
      condition: `identifier=${encodeURIComponent(tokenOf(valueIdentifier))}`,
    }));

const formerName = (tie: string): string => `former ${tie}`;

/**
 * The lookups for one entry, each with its key in `Found`. One is for the tombstone, a `Basic` resource in which
 * release 0.1.0 kept the stamp of what it deleted.
 */
export const questionsAbout = ({ node, said }: Filed): [string, Wanted][] => [
  [tieOf(node), node.entry],
  ...formerlyWanted(node).map((wanted): [string, Wanted] => [formerName(tieOf(node)), wanted]),
  [tombstoneName(tieOf(node)), { resourceType: 'Basic', id: `wardwire-${hashedIdentityOf(node.entry)}` }],
  ...(said.type === 'Patient' ? (said.numbers ?? []).slice(1) : []).map((each): [string, Wanted] => [
    patientTie(each.id),
    wantedPatient(each),
  ]),
];

const preferring = (matches: readonly Resource[], isPreferred: (match: Resource) => boolean): readonly Resource[] =>
  matches.some(isPreferred) ? matches.filter(isPreferred) : matches;

/**
 * Narrows the matches of an identifier to the resources that own it. Others may only list it: the survivor of a merge
 * keeps the retired number as `old`, and a patient may list the number of another.
 */
export const currentHolders = (matches: readonly Resource[], wanted: Wanted): Resource[] => {
  const asked = identifierAskedFor(wanted.condition);
  const listed = (match: Resource) => identifiersOf(match).find((each) => asked && tokenOf(each) === tokenOf(asked));
  // A patient can list a number that others share, such as an insurance card's. Only a record number identifies them.
  const isTheirs = (match: Resource) =>
    wanted.resourceType !== 'Patient' ||
    match.id === wanted.id ||
    !isFromChart(match) ||
    codesOf(listed(match)?.type).some((type) => RECORD_NUMBER_TYPES.includes(type));
  const standing = matches.filter((match) => !isDuplicate(match) && isTheirs(match));
  const holders = preferring(standing, (match) => listed(match)?.use !== 'old');
  const identity = holders.length > 1 ? hashedIdentityOf(wanted) : undefined;
  const owners = preferring(holders, (match) => match.id === wanted.id || stampOf(match)?.identity === identity);
  return owners.toSorted((a, b) => (`${a.id}` < `${b.id}` ? -1 : 1));
};

const ambiguous = ({ node: { type, entry } }: Filed, matches: readonly Resource[]) =>
  new PermanentError(
    'FHIR_AMBIGUOUS',
    `The server has more than one ${type} that ${entry.position} could mean: merge them, then replay`,
    {
      position: entry.position,
      detail: matches.map(({ id }) => `${type}/${id}`).join(' '),
    },
  );

/** Chooses among several patients with one number, which is safe only if their merges all lead to the same survivor. */
const choosePatient = async (matches: readonly Resource[], number: RecordNumber, lookUp: LookUp) => {
  if (matches.length < 2) return matches[0];
  const all = await withMerged(
    matches.map((patient) => ({ patient, number })),
    lookUp,
  );
  const survivors = all.filter(({ patient }) => !successorOf(patient));
  return survivors.length === 1 ? (matches.find((each) => !successorOf(each)) ?? matches[0]) : undefined;
};

const adoptPatients = async (
  part: Part,
  { found, lookUp, search }: Adoption,
  lockGroup: (more?: Ties) => Promise<Chart>,
) => {
  const named = part.filed.flatMap((filed) =>
    (filed.said.type === 'Patient' ? (filed.said.numbers ?? []) : []).map((number, index) => {
      const wanted = index ? wantedPatient(number) : filed.node.entry;
      return {
        filed,
        number,
        isChosen: !index,
        matches: currentHolders(found.get(patientTie(number.id)) ?? [], wanted),
      };
    }),
  );
  const optional = named.flatMap(({ matches }) => matches.map(({ id }) => patientTie(id)));
  if (!optional.length) return;
  const chart = await lockGroup({ required: [], optional });
  await chart.sections.load([PATIENT_SECTION]);
  const section = chart.sections.get(PATIENT_SECTION);
  const { people } = ownershipOf(section).patients;
  const held = new Map(section.resources.map(({ resource }) => [`${resource.resourceType}/${resource.id}`, resource]));
  const hasNews = (patient: Resource) => {
    const known = held.get(patientTie(patient.id));
    return !known || (successorOf(patient) !== undefined && !successorOf(known));
  };

  const unknown: ServerPatient[] = [];
  for (const { filed, number, isChosen, matches } of named) {
    const own = people.recordOf(number.id) && matches.filter((each) => held.has(patientTie(each.id)) && hasNews(each));
    const patient = own ? own[0] : await choosePatient(matches, number, lookUp);
    if (patient) unknown.push({ patient, number });
    else if (!own && isChosen && matches.length) throw ambiguous(filed, matches);
  }
  // A merge or a move must also move what other clients have written since the last import, so import those patients
  // again.
  const moving = part.filed.flatMap(({ said }) =>
    said.intent === 'move' ? [said.movedFrom] : successorOf(said.resource) ? [said.id] : [],
  );
  const { patients } = ownershipOf(section);
  const leaving = moving.flatMap((id): ServerPatient | [] => {
    const record = id && people.recordOf(id);
    const patient = record && held.get(patientTie(patients.idOf(record)));
    return id && patient ? { patient: { ...patient, link: undefined }, number: { id, identifier: undefined } } : [];
  });
  if (!unknown.length && !leaving.length) return;

  const met = await withMerged(unknown, lookUp);
  const isNew = met.some(({ patient }) => !held.has(patientTie(patient.id)));
  const wanted = new Set(
    met.filter(({ patient, number }) => hasNews(patient) || !people.recordOf(number.id)).map(({ patient }) => patient),
  );
  const isKnown = (resource: Resource) =>
    isFromChart(resource) && (!isNew || held.has(patientKeyOf(addressOf(resource), resource)));
  const { filed, adopted } = await importPatients([...met, ...leaving], {
    search,
    isWhole: moving.length > 0,
    isWanted: (resource) => (resource.resourceType === 'Patient' ? wanted.has(resource) : !isKnown(resource)),
  });
  const { ties } = toPart(filed);
  const required = met.flatMap(({ patient, number }) => [patientTie(patient.id), patientTie(number.id)]);
  await (await lockGroup({ required, optional: [...ties.required, ...ties.optional] })).adopt(adopted);
};

/**
 * Adopts resources that the message names and the chart lacks, such as a visit that the server has under another
 * patient.
 */
const adoptNamed = (part: Part, { found }: Adoption, chart: Chart): Adopted[] => {
  const { sections } = chart;
  const homes = new Set(part.filed.flatMap(({ section }) => [section, sections.ordersHome(section)]));
  const known = new Set([...homes].flatMap((key) => sections.get(key).statements.map(referenceOf)));
  return part.filed.flatMap((filed): Adopted[] => {
    const { node, said, section } = filed;
    if (said.type === 'Patient' || said.intent === 'move' || known.has(referenceOf(said))) return [];
    const holders = currentHolders(found.get(tieOf(node)) ?? [], node.entry);
    const matches = holders.length
      ? holders
      : formerlyWanted(node).flatMap((wanted) => currentHolders(found.get(formerName(tieOf(node))) ?? [], wanted));
    // Several matches are ambiguous, except for a mention: if the server has a doctor twice, either will do.
    if (matches.length > 1 && (said.number || said.intent !== 'mention')) throw ambiguous(filed, matches);
    const [stored] = matches;
    if (stored)
      return toAdopted(section, { ...said, resource: restamp(stored), assumed: undefined, report: undefined }, stored);
    const [deletion] = stampOf(found.get(tombstoneName(tieOf(node)))?.[0])?.sources.slice(-1) ?? [];
    if (!deletion) return [];
    const message = { id: deletion.message, time: deletion.time, arrival: [0, 0, 0] as const };
    const held = { resource: { resourceType: said.type, id: said.id }, isDeleted: true as const, version: '0' };
    return [{ section, held, said: { ...said, message, intent: 'delete', resource: undefined, isAdopted: true } }];
  });
};

export const adopt = async (
  part: Part,
  adoption: Adoption,
  lockGroup: (more?: Ties) => Promise<Chart>,
): Promise<void> => {
  await adoptPatients(part, adoption, lockGroup);
  const chart = await lockGroup();
  await chart.sections.load(sectionsFor(part.filed));
  await chart.adopt(adoptNamed(part, adoption, chart));
};
