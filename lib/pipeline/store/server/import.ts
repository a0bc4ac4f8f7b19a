// Turns what a FHIR server has of a patient into statements, so that a chart can go on from there.
import type { Identifier } from 'fhir/r4.d.ts';
import type { Adopted } from '../../../chart/chart.ts';
import { identifierOfType } from '../../../chart/content.ts';
import { elementsOf } from '../../../chart/elements.ts';
import { idOfIdentifier } from '../../../chart/entries.ts';
import { linksOf } from '../../../chart/patient-links.ts';
import { type Filed, readStatements } from '../../../chart/read.ts';
import type { Message, RecordNumber, Said } from '../../../chart/statement.ts';
import { isDuplicate } from '../../../chart/withdraw.ts';
import { DERIVED_SYSTEM } from '../../../convert/identity.ts';
import { mapPooled } from '../../../core/concurrency.ts';
import { PermanentError } from '../../../core/errors.ts';
import { type Entry, tokenOf } from '../../../fhir/bundle.ts';
import { parseExactJson } from '../../../fhir/json.ts';
import { addressOf, formatReference, identifiersOf, parseAddress, type Resource } from '../../../fhir/resource.ts';
import type { LookUp } from './lookup.ts';
import { restamp, stampOf } from './stamp.ts';

/** Gives at most `limit` resources of a type, the newest first. */
export type Search = (type: string, query: string, limit: number) => Promise<Resource[]>;

/**
 * The types to import. NutritionOrder must come after Observation, or the observations would be filed with the diet
 * order.
 */
const TYPES = `Encounter Account AllergyIntolerance List RelatedPerson Coverage Condition Goal CarePlan Procedure
  ServiceRequest MedicationRequest Specimen DiagnosticReport DocumentReference Immunization MedicationAdministration
  MedicationDispense Observation NutritionOrder Appointment ChargeItem Consent ClaimResponse ResearchSubject Flag`.split(
  /\s+/,
);
const SEARCHES_AT_ONCE = 8;
/** Limits for each type. An ordinary message needs only recent resources, but a merge must move them all. */
const MAX_RECENT = 5000;
const MAX_MERGED = 50_000;

export interface ServerPatient {
  readonly patient: Resource;
  readonly number: RecordNumber;
}

const isMergeLink = ({ type }: { type: string }) => type === 'replaces' || type === 'replaced-by';

/** Returns these patients, and all who were merged with them. */
export const withMerged = async (patients: readonly ServerPatient[], lookUp: LookUp): Promise<ServerPatient[]> => {
  const all = [...patients];
  for (const { patient } of all)
    for (const { type, other } of linksOf(patient).filter(isMergeLink)) {
      const address = parseAddress(other?.reference);
      if (address?.resourceType !== 'Patient' || all.some((each) => each.patient.id === address.id)) continue;
      const [linked] = (await lookUp([address])).get(address) ?? [];
      if (!linked && type === 'replaced-by')
        throw new PermanentError(
          'PATIENT_LINK_BROKEN',
          'The patient was merged into one that the server does not have: mend Patient.link',
          {
            detail: `Patient/${patient.id}`,
          },
        );
      const identifier = other.identifier ?? identifiersOf(linked)[0];
      const id = other.identifier ? idOfIdentifier('Patient', other.identifier) : address.id;
      if (linked) all.push({ patient: linked, number: { id, identifier } });
    }
  return all;
};

/** The identifier that a converted bundle would use to refer to this resource. */
const askedFor = (resource: Resource): Identifier | undefined => {
  const identifiers = identifiersOf(resource);
  const isNumbered = resource.resourceType === 'Encounter' || resource.resourceType === 'Account';
  const number = isNumbered ? (identifierOfType(resource, 'VN') ?? identifiers[0]) : undefined;
  return identifiers.find(({ system }) => system === DERIVED_SYSTEM) ?? (number?.value ? number : undefined);
};

const toEntry = (
  stored: Resource,
  asked: Identifier | undefined,
  id = asked && idOfIdentifier(stored.resourceType, asked),
): Entry => ({
  intent: 'update',
  resourceType: stored.resourceType,
  id: id ?? (stored.id as string),
  condition: asked && `identifier=${encodeURIComponent(tokenOf(asked))}`,
  // This is a copy, because `readStatements` rewrites its references in place.
  resource: parseExactJson(JSON.stringify(restamp(stored))) as Resource,
  source: { fullUrl: formatReference(addressOf(stored)) },
  position: 'the FHIR server',
});

/**
 * Turns a resource on the server into statements: one that is older than any message, and one for each message that its
 * stamp names. Each holds the whole resource, but asserts only the elements that its message was the last to set.
 */
export const toAdopted = (section: string, said: Said, stored: Resource): Adopted[] => {
  const { sources = [] } = stampOf(stored) ?? {};
  const resource = said.resource as Resource;
  const held = {
    resource: restamp(stored) as Resource & { id: string },
    version: stored.meta?.versionId,
    lastUpdated: stored.meta?.lastUpdated,
  };
  const elements = elementsOf(resource);
  const statements = sources.map(({ message: id, time, parts = ['*'], arrival, sender }, index) => {
    const spoken = new Set(parts.includes('*') ? elements : parts.map((part) => part.replace(/\..*/, '')));
    const message: Message = { id, time, arrival: arrival ?? [0, 0, index + 1], sender };
    const cleared = [...spoken].filter((element) => !elements.includes(element));
    return {
      message,
      cleared,
      assumed: [...(said.assumed ?? []), ...elements.filter((element) => !spoken.has(element))],
    };
  });
  const oldest: Message = { id: `server ${sources.at(-1)?.message ?? ''}`, time: 0, arrival: [0, 0, 0] };
  const all = [{ message: oldest, cleared: undefined, assumed: said.assumed }, ...statements];
  // A merge takes the time of the last message that set `link`.
  const merging = all.findLast(({ assumed }) => !assumed?.includes('link'));
  return all.map((each) => {
    const link = linksOf(resource).filter((one) => each === merging || !isMergeLink(one));
    const own = linksOf(resource).length ? { ...resource, link } : resource;
    const adopted = { intent: 'update', isAdopted: true, isSnapshot: undefined, resourceId: stored.id } as const;
    return { section, held, said: { ...said, ...each, ...adopted, resource: own } };
  });
};

export interface Imported {
  readonly filed: readonly Filed[];
  readonly adopted: readonly Adopted[];
}

/** Reads these patients' resources from the server. `isWanted` filters them, and the Patient resources too. */
export const importPatients = async (
  patients: readonly ServerPatient[],
  { search, isWhole, isWanted }: { search: Search; isWhole: boolean; isWanted(resource: Resource): boolean },
): Promise<Imported> => {
  const query = `patient=${[...new Set(patients.map(({ patient }) => `Patient/${patient.id}`))].join()}`;
  const found = await mapPooled(TYPES, SEARCHES_AT_ONCE, (type) =>
    search(type, query, isWhole ? MAX_MERGED + 1 : MAX_RECENT),
  );
  if (found.some(({ length }) => length > MAX_MERGED))
    throw new PermanentError(
      'CHART_TOO_LARGE',
      `The server has over ${MAX_MERGED} resources of one type to move: merge the patients there`,
    );
  const stored = new Map<Entry, Resource>([
    ...patients.map(({ patient, number }) => [toEntry(patient, number.identifier, number.id), patient] as const),
    ...found.flat().flatMap((each) => (isDuplicate(each) ? [] : [[toEntry(each, askedFor(each)), each] as const])),
  ]);
  const storedFor = ({ node }: Filed) => stored.get(node.entry) as Resource;
  // Mentions are dropped: a report's mention of its order adds nothing to the order, which is imported too.
  const filed = readStatements([...stored.keys()], { isForeign: false }).filter(
    (each) => each.said.intent !== 'mention' && isWanted(storedFor(each)),
  );
  const adopted = filed.flatMap((each): Adopted[] => {
    const all = toAdopted(each.section, { ...each.said, resource: each.node.entry.resource }, storedFor(each));
    const [move] = each.said.intent === 'move' ? all.slice(-1) : [];
    return move
      ? [{ section: each.section, said: { ...each.said, message: move.said.message, isAdopted: true } }]
      : all;
  });
  return { filed, adopted };
};
