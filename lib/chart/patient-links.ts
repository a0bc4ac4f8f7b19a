import type { PatientLink } from 'fhir/r4.d.ts';
import { objectsIn } from '../fhir/json.ts';
import type { Resource } from '../fhir/resource.ts';

export const linksOf = (resource: Resource | undefined): PatientLink[] =>
  resource?.resourceType === 'Patient' ? objectsIn(resource.link as PatientLink[]) : [];

/** The reference to the patient into whom this one was merged. */
export const successorOf = (resource: Resource | undefined): string | undefined =>
  linksOf(resource).find(({ type }) => type === 'replaced-by')?.other?.reference;
