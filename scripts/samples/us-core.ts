import { usCoreUrl } from '../../lib/convert/us-core/urls.ts';
import type { Resource } from '../../lib/fhir/resource.ts';
import type { Issue } from './judge.ts';

/** The same for resources that differ only in their ids, their versions and the digits of their times. */
export const likenessOf = (resource: Resource): string =>
  JSON.stringify({ ...resource, id: undefined, meta: resource.meta?.profile })
    .replace(/(urn:uuid:|[A-Z]\w+\/)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, '')
    .replace(/"\d{4}-\d\d-\d\dT[\d:.+-]+"/g, '"time"');

const claiming = (profile: string, resource: Resource): Resource => ({
  ...resource,
  meta: { profile: [usCoreUrl(profile)] },
});
const subject = { reference: 'Patient/1' };

/** Valid R4 that does not meet its profile. If the validator passes one, it has not loaded the guide, or we allow too much. */
export const FALSE_CLAIMS = [
  claiming('patient', {
    resourceType: 'Patient',
    identifier: [{ system: 'urn:oid:1.2.3.4', value: '1' }],
    name: [{ family: 'Vale' }],
  }),
  claiming('diagnosticreport-lab', {
    resourceType: 'DiagnosticReport',
    status: 'final',
    code: { text: 'Potassium' },
    subject,
  }),
  claiming('practitioner', {
    resourceType: 'Practitioner',
    identifier: [{ system: 'http://hl7.org/fhir/sid/us-npi', value: '1234567890' }],
    name: [{ family: 'Lund' }],
  }),
];

/** Each pattern is for an error's location and its message. A document with neither LOINC nor `UNK` is still refuted. */
const LACKING = Object.entries({
  LOINC: /(CodeSystem is unknown and can't be validated|CodeSystem could not be found): http:\/\/loinc\.org/,
  "the CDC's race and ethnicity codes":
    /CodeSystem is unknown and can't be validated: urn:oid:2\.16\.840\.1\.113883\.6\.238/,
  "VSAC's value sets for race and ethnicity":
    /NullFlavor#(UNK|ASKU)\) was not found in the value set 'OMB (Race|Ethnicity)/,
  'the value set of document types':
    /^DocumentReference\.type (CodeSystem is unknown|None of the codings .*(loinc\.org#|v3-NullFlavor#UNK))/,
  "today's table 0215": /Unknown code 'http:\/\/terminology\.hl7\.org\/CodeSystem\/v2-0215#(0[1-9]|1[0-2])'/,
});

/** The terminology whose absence is the cause of an error, if that is its cause. */
export const lackingTerminologyOf = ({ location, message }: Issue): string | undefined =>
  LACKING.find(([, pattern]) => pattern.test(`${location} ${message}`))?.[0];
