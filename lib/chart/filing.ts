// Which section a resource is filed in, and what makes it the same thing under another of the patient's numbers.
// A section's key must be the same in every message about the thing, so it is made of parts of the thing's identity.
import type { HumanName, Identifier, Reference } from 'fhir/r4.d.ts';
import { isCounter, isPlaceholder } from '../convert/datatypes/identifier.ts';
import { objectsIn } from '../fhir/json.ts';
import type { Resource } from '../fhir/resource.ts';
import {
  codesOf,
  codingsOf,
  conceptKey,
  effectiveOf,
  extensionOf,
  identifierOfType,
  referenceIn,
  sendersIdentifiers,
  startOf,
  wordsOf,
} from './content.ts';
import { hasTwoNumbers, isOrder, numberOf, sectionOfNumber, sectionsOfNumbers } from './numbers.ts';
import { referenceOf, type Said } from './statement.ts';

/** Holds the demographics, allergies, relatives and insurance, and what is known of merges and moves. */
export const PATIENT_SECTION = 'patient';

interface Filing {
  /** Unset where the resource has a section to itself. `visit` is the section of the visit that it names. */
  section(resource: Resource, visit: string | undefined): string | undefined;
  /** Within that section. Unset where it cannot be told. */
  sameness?(resource: Resource): string | undefined;
}

const tokenOf = (identifier: Identifier | undefined) => identifier && `${identifier.system}|${identifier.value}`;
const firstNumber = (resource: Resource) => sendersIdentifiers(resource)[0];
const named = (name: string, value: unknown) => (value ? `${name} ${value}` : undefined);
const inPatientSection = () => PATIENT_SECTION;
/** Senders count each patient's allergies and problems from 1, so after a merge so short a number tells only with the code. */
const byNumberOr = (key: (resource: Resource) => string) => (resource: Resource) => {
  const number = firstNumber(resource);
  return number && !isCounter(`${number.value}`) ? tokenOf(number) : `${tokenOf(number) ?? ''}${key(resource)}`;
};

export const IMMUNIZATIONS = 'immunizations';

/** A visit with no number goes by its alternate number, else its account, else its time of admission. */
const visitSection = (encounter: Resource): string | undefined => {
  const numbers = sendersIdentifiers(encounter).filter(({ value = '' }) => !isPlaceholder(value));
  // With no made-up identifier it is known by its number, whatever type that has in this message.
  if (sendersIdentifiers(encounter).length === objectsIn(encounter.identifier as Identifier[]).length) return undefined;
  if (numbers.includes(identifierOfType(encounter, 'VN') as Identifier)) return undefined;
  return named('visit', numbers[0]?.value ?? referenceIn(encounter.account) ?? startOf(encounter.period));
};

const reportNumberOf = (report: Pick<Said, 'resource'>) => numberOf(report, 'FILL') ?? numberOf(report, 'PLAC');

/** So short a number comes round again, and tells a report only together with its time. */
export const isShortNumbered = (report: Pick<Said, 'resource'>): boolean =>
  isCounter(`${reportNumberOf(report)?.value}`);

/**
 * Devices give every reading the number 1, so a single digit is filed by its time too. Other short numbers recur too
 * seldom to fill a section, and a withdrawal finds them without a time.
 */
export const isFiledByTime = (report: Pick<Said, 'resource'>): boolean =>
  /^0{0,2}\d$/.test(reportNumberOf(report)?.value ?? '0');

const reportSection = (resource: Resource): string | undefined => {
  const number = reportNumberOf({ resource });
  if (!number || isFiledByTime({ resource })) return named(`report ${number?.value}`, effectiveOf(resource));
  if (isShortNumbered({ resource })) return `report ${number.value}`;
  return sectionOfNumber(number, numberOf({ resource }, 'FILL') ? 'FILL' : 'PLAC');
};

export const subIdOf = (observation: Resource | undefined): string | undefined =>
  extensionOf(observation, 'sub-id')?.valueString;

export const resultKey = (observation: Resource): string =>
  [conceptKey(observation.code), subIdOf(observation), firstNumber(observation)?.value].join('|');

const problem = (code: string): Filing => ({
  section: () => 'problems',
  sameness: byNumberOr((resource) => conceptKey(resource[code])),
});

/** Senders give every free-text allergen one code, so without a coding system the words count too. */
export const allergenOf = ({ code }: Resource): string =>
  conceptKey(code) + (codingsOf(code)[0]?.system ? '' : wordsOf(code));

const drugOf = ({ medicationCodeableConcept, medicationReference }: Resource) =>
  (medicationReference as Reference | undefined)?.display ?? conceptKey(medicationCodeableConcept);

const FILINGS = new Map<string, Filing>(
  Object.entries({
    Patient: { section: inPatientSection },
    List: { section: inPatientSection },
    AllergyIntolerance: {
      section: inPatientSection,
      sameness: byNumberOr(allergenOf),
    },
    RelatedPerson: {
      section: inPatientSection,
      sameness({ name, relationship }) {
        const [{ family, given } = {}] = objectsIn(name as HumanName[]);
        return named(`${family} ${given}`.toUpperCase(), (family ?? given) && `${codesOf(relationship)}.`);
      },
    },
    Coverage: {
      section: inPatientSection,
      sameness: (coverage) => named(`${firstNumber(coverage)?.value}`, referenceIn(coverage.payor)),
    },
    Encounter: { section: visitSection, sameness: () => '' },
    Condition: {
      section: ({ category }, visit) => (codesOf(category).includes('encounter-diagnosis') && visit) || 'problems',
      sameness: (condition) =>
        `${codesOf(condition.category)} ${
          tokenOf(firstNumber(condition)) ??
          conceptKey(condition.code) + conceptKey(extensionOf(condition, 'diagnosis-type')?.valueCodeableConcept)
        }`,
    },
    Goal: problem('description'),
    CarePlan: problem('category'),
    Procedure: {
      section: (procedure, visit) => named('procedure', firstNumber(procedure)?.value) ?? visit ?? 'procedures',
      sameness: byNumberOr(
        ({ code, performedDateTime, performedPeriod }) =>
          conceptKey(code) + (performedDateTime ?? startOf(performedPeriod)),
      ),
    },
    ServiceRequest: {
      section: (referral) => named('referral', firstNumber(referral)?.value),
      sameness: byNumberOr(() => ''),
    },
    DiagnosticReport: { section: reportSection },
    Observation: {
      section: (observation, visit) => named('observations', effectiveOf(observation)) ?? visit ?? 'observations',
      sameness: resultKey,
    },
    Specimen: {
      section: (resource) =>
        named('specimen', (numberOf({ resource }, 'PLAC') ?? numberOf({ resource }, 'FILL'))?.value),
      sameness: (specimen) => `${tokenOf(firstNumber(specimen))} ${conceptKey(specimen.type)}`,
    },
    DocumentReference: {
      section: ({ masterIdentifier }) => named('document', (masterIdentifier as Identifier | undefined)?.value),
      sameness: ({ masterIdentifier }) => tokenOf(masterIdentifier as Identifier | undefined) ?? '',
    },
    Immunization: {
      section: () => IMMUNIZATIONS,
      sameness(resource) {
        const number = numberOf({ resource }, 'FILL') ?? numberOf({ resource }, 'PLAC');
        const isOwn = number && !isCounter(`${number.value}`) && number.value !== '9999';
        return isOwn
          ? tokenOf(number)
          : `${resource.occurrenceDateTime}`.slice(0, 10) + conceptKey(resource.vaccineCode);
      },
    },
    MedicationAdministration: { section: (dose) => named('doses', effectiveOf(dose)), sameness: drugOf },
    MedicationDispense: { section: ({ whenHandedOver }) => named('dispenses', whenHandedOver), sameness: drugOf },
    ResearchSubject: { section: () => 'studies', sameness: ({ study }) => referenceIn(study) },
  } satisfies Record<string, Filing>),
);

/** For what has no parent. `visit` is the section of the visit that it names. */
export const sectionOf = (said: Said, visit: string | undefined): string => {
  const { type, resource, key, isForeign } = said;
  if (type === 'Patient' && !key) return PATIENT_SECTION;
  if (!resource || isForeign) return referenceOf(said);
  if (key) return `${type} ${key}`;
  // An order goes by its placer's number, and an appointment by its filler's.
  const numbered = sectionsOfNumbers(said).at(isOrder(said) ? 0 : -1);
  return (hasTwoNumbers(said) ? numbered : FILINGS.get(type)?.section(resource, visit)) ?? referenceOf(said);
};

export const samenessOf = ({ type, resource, key, isForeign }: Said): string | undefined =>
  key ?? (resource && !isForeign ? FILINGS.get(type)?.sameness?.(resource) : undefined);
