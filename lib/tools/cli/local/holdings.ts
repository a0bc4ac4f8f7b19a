import type { FhirResource, Patient } from 'fhir/r4.d.ts';
import { formatTable } from '../../text/terminal.ts';

const nameOf = ({ name: [name] = [] }: Patient): string => `${name?.family}, ${name?.given?.[0]}`;

const describe = (resource: FhirResource, patient: string): string | [] => {
  if (resource.resourceType === 'Encounter' && resource.subject?.reference === patient)
    return `visit ${resource.identifier?.[0]?.value} ${resource.status}`;
  if (resource.resourceType !== 'Observation' || resource.subject?.reference !== patient) return [];
  const { code, valueQuantity } = resource;
  return `${code.coding?.[0]?.display} ${valueQuantity?.value} ${valueQuantity?.unit}`;
};

/** The example's patients as its subscriber has them, each with their visits and results. */
export const formatHoldings = (held: ReadonlyMap<string, FhirResource>): string => {
  const rows = [...held].flatMap(([reference, patient]) => {
    if (patient.resourceType !== 'Patient') return [];
    const survivor = patient.link?.find(({ type }) => type === 'replaced-by')?.other.identifier?.value;
    const contents = [...held.values()].flatMap((resource) => describe(resource, reference)).sort();
    const number = patient.identifier?.[0]?.value;
    return [[number, nameOf(patient), [...(survivor ? [`merged into ${survivor}`] : []), ...contents].join('; ')]];
  });
  return rows.length ? formatTable(['RECORD', 'PATIENT', 'THE SUBSCRIBER HOLDS'], rows.sort()) : '';
};
