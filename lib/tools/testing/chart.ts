// Picks one patient's chart out of all that a subscriber holds.
import type { FhirResource, Patient } from 'fhir/r4.d.ts';
import { recordKeyOf } from '../../convert/patient-identity.ts';
import { UsageError } from '../../core/errors.ts';

/**
 * The FHIR R4 resource of a type.
 *
 * @example
 * const [result]: ResourceOfType<'Observation'>[] = pipeline.all('Observation');
 */
export type ResourceOfType<Type extends FhirResource['resourceType']> = Extract<FhirResource, { resourceType: Type }>;

/**
 * What a subscriber who stores every event holds of one patient.
 *
 * @example
 * const { patient, all } = pipeline.chart('12345');
 * assert.equal(patient.birthDate, '1980-01-01');
 * assert.equal(all('Encounter')[0]?.status, 'finished');
 */
export interface Chart {
  /** After a merge or a join, the one who survives. */
  readonly patient: Patient;
  /** The resources of a type that refer to the patient, oldest first. Those that were entered in error are included. */
  all<Type extends FhirResource['resourceType']>(type: Type): ResourceOfType<Type>[];
}

/** The newest state of each resource, by `Type/id`. */
export type Resources = ReadonlyMap<string, FhirResource>;

export const allOfType = <Type extends FhirResource['resourceType']>(resources: Resources, type: Type) =>
  [...resources.values()].filter((each): each is ResourceOfType<Type> => each.resourceType === type);

const hasNumber = ({ identifier = [] }: Patient, number: string): boolean =>
  identifier.some(({ system = '', value = '', assigner }) =>
    [value, `${system}|${value}`, `${assigner?.display}|${value}`, recordKeyOf({ system, value })].includes(number),
  );

const survivorOf = (patient: Patient, resources: Resources, passed = new Set<Patient>()): Patient => {
  const link = patient.link?.find(({ type }) => type === 'replaced-by');
  const next = resources.get(`${link?.other.reference}`) as Patient | undefined;
  return next && !passed.has(next) ? survivorOf(next, resources, passed.add(patient)) : patient;
};

export const findChart = (resources: Resources, number: string): Chart => {
  const numbered = allOfType(resources, 'Patient').filter((each) => hasNumber(each, number));
  const [patient, another] = new Set(numbered.map((each) => survivorOf(each, resources)));
  if (!patient) throw new UsageError('No patient has that number. Look at the `errors` that `send` gave');
  if (another)
    throw new UsageError(
      'Several patients have that number. Name one as AUTHORITY|ID, or if they share the authority as SYSTEM|ID',
    );
  const reference = `"reference":"Patient/${patient.id}"`;
  return {
    patient,
    all: (type) => allOfType(resources, type).filter((each) => JSON.stringify(each).includes(reference)),
  };
};
