// What stands in where US Core requires an element and nothing is known of it, by the guide's rules for missing data.
import { isObject, isSameJson, type JsonObject } from '../../fhir/json.ts';
import type { Resource } from '../../fhir/resource.ts';
import { ABSENT } from '../datatypes/absent.ts';
import { conceptOf, UNKNOWN_CONCEPT } from '../datatypes/coded.ts';
import { hasCode } from '../datatypes/codings.ts';
import { table } from '../lists.ts';
import { terminology } from '../urls.ts';
import { usCoreSystem } from './urls.ts';

export const UNKNOWN_TYPE = { system: terminology('v3-NullFlavor'), code: 'UNK' };

interface Required {
  /** How the element's JSON names begin, such as `effective`. */
  readonly element: string;
  readonly filler: JsonObject;
  /** Unset where it is always required. */
  readonly when?: ((resource: Resource) => boolean) | undefined;
}

const required = (element: string, filler: JsonObject, when?: Required['when']): Required => ({
  element,
  filler,
  when,
});

const whereIs =
  (name: string, values: string) =>
  (resource: Resource): boolean =>
    values.split(' ').includes(`${resource[name]}`);

/** Whether a resource has an element, if only as a note that its value is absent. */
export const has = (resource: JsonObject, element: string): boolean =>
  Object.keys(resource).some((name) => {
    const rest = name.replace(/^_/, '');
    return resource[name] !== undefined && rest.startsWith(element) && !/^[a-z]/.test(rest.slice(element.length));
  });

const isReported = whereIs('status', 'partial preliminary final amended corrected appended');
const isLab = ({ category }: Resource): boolean => hasCode(category, terminology('v2-0074'), 'LAB');
const lacksMemberId = ({ identifier }: Resource): boolean =>
  ![identifier].flat().some((each) => hasCode(each?.type, terminology('v2-0203'), 'MB'));
const hasEnd = ({ period }: Resource): boolean => isObject(period) && 'end' in period;

const CODE = required('code', { code: UNKNOWN_CONCEPT });
const CATEGORY = required('category', { category: [UNKNOWN_CONCEPT] });
const NAME = required('name', { _name: ABSENT });
/** FHIR takes a record that does not say otherwise to be active. */
const ACTIVE = required('active', { active: true });

const REQUIRED = table<readonly Required[]>({
  Patient: [required('name', { name: [ABSENT] }), required('gender', { gender: 'unknown' })],
  Encounter: [required('type', { type: [UNKNOWN_CONCEPT] })],
  Condition: [CODE],
  Observation: [
    CATEGORY,
    required(
      'dataAbsentReason',
      { dataAbsentReason: UNKNOWN_CONCEPT },
      (observation) => !['value', 'component', 'hasMember'].some((element) => has(observation, element)),
    ),
  ],
  DiagnosticReport: [
    CATEGORY,
    required('effective', { _effectiveDateTime: ABSENT }, isReported),
    required('issued', { _issued: ABSENT }, (report) => isReported(report) && isLab(report)),
  ],
  DocumentReference: [
    required('type', { type: { coding: [UNKNOWN_TYPE] } }),
    required('category', { category: [conceptOf(usCoreSystem('documentreference-category'), 'clinical-note')] }),
  ],
  AllergyIntolerance: [CODE],
  MedicationRequest: [
    required(
      'requester',
      { requester: ABSENT },
      whereIs('intent', 'order original-order reflex-order filler-order instance-order'),
    ),
  ],
  MedicationDispense: [required('whenHandedOver', { _whenHandedOver: ABSENT }, whereIs('status', 'completed'))],
  ServiceRequest: [CODE],
  Specimen: [required('type', { type: UNKNOWN_CONCEPT })],
  Coverage: [
    required('relationship', { relationship: UNKNOWN_CONCEPT }),
    required('subscriberId', { _subscriberId: ABSENT }, lacksMemberId),
  ],
  RelatedPerson: [
    { ...ACTIVE, when: (each) => !hasEnd(each) },
    required('active', { _active: ABSENT }, hasEnd),
    required('relationship', { relationship: [UNKNOWN_CONCEPT] }, (each) => !each.name),
  ],
  Practitioner: [required('name', { name: [{ _family: ABSENT }] })],
  Organization: [ACTIVE, NAME],
  Location: [NAME],
  Procedure: [CODE, required('performed', { _performedDateTime: ABSENT }, whereIs('status', 'completed in-progress'))],
});

/** The elements that US Core requires of a resource, and that it lacks. */
export const missingIn = (resource: Resource): Required[] =>
  (REQUIRED.get(resource.resourceType) ?? []).filter(
    ({ element, when }) => !has(resource, element) && (when?.(resource) ?? true),
  );

/** The resource without those of its fillers for which `other`, another copy of it, has the element. */
export const withoutFillersFor = (resource: Resource, other: JsonObject): Resource => {
  const needless = (REQUIRED.get(resource.resourceType) ?? [])
    .filter(({ element }) => has(other, element))
    .flatMap(({ filler }) => Object.keys(filler).filter((name) => isSameJson(filler[name], resource[name])));
  return Object.fromEntries(Object.entries(resource).filter(([name]) => !needless.includes(name))) as Resource;
};
