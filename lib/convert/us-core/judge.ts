// Whether a resource meets its US Core 6.1.0 profile. It is taken to be valid R4, and is judged without those that it
// refers to. A reason is fixed text, so it holds no patient data.
import type { Address, FhirResource, Identifier, Observation, Quantity } from 'fhir/r4.js';
import { type JsonObject, objectsIn } from '../../fhir/json.ts';
import type { Resource } from '../../fhir/resource.ts';
import { CLIA, NPI } from '../datatypes/authority.ts';
import { LOINC, UCUM } from '../datatypes/code-systems.ts';
import { codesIn, hasCode } from '../datatypes/codings.ts';
import { terminology } from '../urls.ts';
import { has, missingIn, UNKNOWN_TYPE } from './fillers.ts';
import { usCoreUrl } from './urls.ts';
import { BLOOD_PRESSURE, DIASTOLIC, SYSTOLIC, type VitalSign, vitalSignOf } from './vital-signs.ts';

export interface Verdict {
  /** The profile's name, such as `observation-lab`. */
  readonly profile: string;
  /** Why the resource does not meet it. Empty where it does. */
  readonly reasons: readonly string[];
}

/** Each reason, with whether it applies. */
type Faults = Readonly<Record<string, unknown>>;
type Judge<Type> = (resource: Extract<FhirResource, { resourceType: Type }>) => readonly [profile: string, Faults];

const NAIC = 'urn:oid:2.16.840.1.113883.6.300';
const OBSERVATION_CATEGORY = terminology('observation-category');

const holds = (object: object, element: string): boolean => has(object as JsonObject, element);
const ofPatient = (reference: { type?: string | undefined; reference?: string | undefined } | undefined): Faults => ({
  'it names no patient': !reference || (reference.type ?? 'Patient') !== 'Patient',
});

const identified = (identifiers: readonly Identifier[] | undefined, isRequired: boolean): Faults => ({
  'it has no identifier': isRequired && !identifiers,
  'an identifier lacks its system or its value': identifiers?.some((each) => !holds(each, 'system') || !each.value),
});

/** The Luhn check, in which 24 stands for the prefix that all NPIs share. */
const isNpi = (value: string): boolean =>
  /^\d{10}$/.test(value) &&
  [...value].map(Number).reduce((sum, digit, at) => sum + (at % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0)), 24) %
    10 ===
    0;

const hasWrong = (
  identifiers: readonly Identifier[] | undefined,
  system: string,
  isRight: (value: string) => boolean,
) => identifiers?.some((each) => each.system === system && !isRight(each.value ?? ''));

const WRONG_NPI = 'an NPI is not ten digits with the right check digit';

const isInUnits = (quantity: Quantity | undefined, { units }: VitalSign): boolean =>
  quantity?.value !== undefined &&
  !!quantity.unit &&
  quantity.system === UCUM &&
  Object.hasOwn(units, quantity.code ?? '');

const isDay = (time: string | undefined): boolean => time !== undefined && time.length >= 10;

const vitalSignFaults = (observation: Observation, sign: VitalSign | undefined): Faults => {
  const { component = [], effectiveDateTime, effectivePeriod, code } = observation;
  const isPressure = sign === BLOOD_PRESSURE;
  const halves = [SYSTOLIC, DIASTOLIC].map((each) => component.filter((part) => hasCode(part.code, LOINC, each)));
  const measured = (isPressure ? halves.flat() : [observation]).filter((each) => holds(each, 'value'));
  const units = Object.keys(sign?.units ?? {}).join(' or ');
  return {
    'it is not filed as a vital sign': !hasCode(observation.category, OBSERVATION_CATEGORY, 'vital-signs'),
    'a vital sign needs the day on which it was taken (OBX-14 or OBR-7)': !effectivePeriod && !isDay(effectiveDateTime),
    'it lacks a LOINC code that the profile requires': sign?.codes.some((each) => !hasCode(code, LOINC, each)),
    [`the value is not a number in ${units} (OBX-5, OBX-6)`]:
      sign && measured.some(({ valueQuantity }) => !isInUnits(valueQuantity, sign)),
    'a blood pressure needs one systolic and one diastolic number, and no value of its own':
      (isPressure && (halves.some(({ length }) => length !== 1) || holds(observation, 'value'))) ||
      (!isPressure && [SYSTOLIC, DIASTOLIC].some((each) => hasCode(code, LOINC, each))),
    'a component has neither a value nor a reason for having none': component.some(
      (each) => !holds(each, 'value') && !each.dataAbsentReason,
    ),
  };
};

const judgeObservation: Judge<'Observation'> = (observation) => {
  const { category, subject, valueQuantity, effectiveDateTime } = observation;
  const categories = codesIn(category, OBSERVATION_CATEGORY);
  const sign = vitalSignOf(observation);
  if (sign || categories.includes('vital-signs'))
    return [sign?.profile ?? 'vital-signs', { ...ofPatient(subject), ...vitalSignFaults(observation, sign) }];
  if (!categories.includes('laboratory') && !categories.includes('imaging'))
    return ['simple-observation', ofPatient(subject)];
  return [
    categories.includes('laboratory') ? 'observation-lab' : 'observation-clinical-result',
    {
      ...ofPatient(subject),
      'the time is not known to the day (OBX-14 or OBR-7)':
        holds(observation, 'effectiveDateTime') && !isDay(effectiveDateTime),
      'the unit is in another system than UCUM: add a code map for OBX-6': (valueQuantity?.system ?? UCUM) !== UCUM,
    },
  ];
};

const isInError = (verificationStatus: unknown, system: string): boolean =>
  hasCode(verificationStatus, terminology(system), 'entered-in-error');

const judgeCondition: Judge<'Condition'> = (condition) => {
  const { category, subject, clinicalStatus, verificationStatus } = condition;
  const categories = codesIn(category, terminology('condition-category'));
  const isOver = codesIn(clinicalStatus, terminology('condition-clinical')).some((code) =>
    /^(inactive|res|rem)/.test(code),
  );
  return [
    categories.includes('encounter-diagnosis') ? 'condition-encounter-diagnosis' : 'condition-problems-health-concerns',
    {
      ...ofPatient(subject),
      'it is neither a diagnosis nor a problem': !categories.length,
      'it has an end, and no status that says it is over': holds(condition, 'abatement') && !isOver,
      'it has a clinical status, though it is in error':
        clinicalStatus && isInError(verificationStatus, 'condition-ver-status'),
    },
  ];
};

const JUDGES: { readonly [Type in FhirResource['resourceType']]?: Judge<Type> } = {
  Patient: ({ identifier, name, telecom }) => [
    'patient',
    {
      ...identified(identifier, true),
      'a name has neither a family nor a given name': name?.some(
        (each) => !holds(each, 'family') && !holds(each, 'given') && !each.extension,
      ),
      'a phone or an email address lacks its system or its value': telecom?.some(
        ({ system, value }) => !system || !value,
      ),
    },
  ],
  Encounter: ({ identifier, subject }) => ['encounter', { ...identified(identifier, false), ...ofPatient(subject) }],
  Condition: judgeCondition,
  Observation: judgeObservation,
  DiagnosticReport: ({ category, subject }) => [
    hasCode(category, terminology('v2-0074'), 'LAB') ? 'diagnosticreport-lab' : 'diagnosticreport-note',
    ofPatient(subject),
  ],
  DocumentReference: ({ subject, type, content, context }) => [
    'documentreference',
    {
      ...ofPatient(subject),
      'its type is neither in LOINC nor unknown':
        !codesIn(type, LOINC).length && !hasCode(type, UNKNOWN_TYPE.system, UNKNOWN_TYPE.code),
      'the document has no content, or a part that cannot be read': content.some(
        ({ attachment }) => !attachment.data && !attachment.url,
      ),
      'it names several visits': (context?.encounter?.length ?? 0) > 1,
    },
  ],
  AllergyIntolerance: ({ patient, clinicalStatus, verificationStatus }) => [
    'allergyintolerance',
    {
      ...ofPatient(patient),
      'it must have a clinical status or be in error, and not both':
        !!clinicalStatus === isInError(verificationStatus, 'allergyintolerance-verification'),
    },
  ],
  Immunization: ({ patient }) => ['immunization', ofPatient(patient)],
  MedicationRequest: ({ subject }) => ['medicationrequest', ofPatient(subject)],
  MedicationDispense: ({ subject }) => ['medicationdispense', ofPatient(subject)],
  ServiceRequest: ({ subject }) => ['servicerequest', ofPatient(subject)],
  Procedure: ({ subject }) => ['procedure', ofPatient(subject)],
  Goal: ({ subject }) => ['goal', ofPatient(subject)],
  Specimen: () => ['specimen', {}],
  RelatedPerson: ({ patient }) => ['relatedperson', ofPatient(patient)],
  Coverage: ({ payor, identifier = [], class: classes = [] }) => [
    'coverage',
    {
      'it does not have exactly one payor': payor.length !== 1,
      'it has several member ids, groups or plans': [
        identifier.filter(({ type }) => hasCode(type, terminology('v2-0203'), 'MB')),
        ...['group', 'plan'].map((code) =>
          classes.filter(({ type }) => hasCode(type, terminology('coverage-class'), code)),
        ),
      ].some(({ length }) => length > 1),
    },
  ],
  Practitioner: ({ identifier, name }) => [
    'practitioner',
    {
      ...identified(identifier, true),
      [WRONG_NPI]: hasWrong(identifier, NPI, isNpi),
      'a name has no family name': name?.some((each) => !holds(each, 'family')),
    },
  ],
  Organization: ({ identifier }) => [
    'organization',
    {
      [WRONG_NPI]: hasWrong(identifier, NPI, isNpi),
      'a CLIA number is not two digits, a D and seven digits': hasWrong(identifier, CLIA, (value) =>
        /^\d\dD\d{7}$/.test(value),
      ),
      'an NAIC code is not five digits': hasWrong(identifier, NAIC, (value) => /^\d{5}$/.test(value)),
    },
  ],
  Location: () => ['location', {}],
  Provenance: ({ agent }) => [
    'provenance',
    {
      'a person or a device acts for no organization': agent.some(
        ({ who, onBehalfOf }) => !onBehalfOf && (who.type === 'Practitioner' || who.type === 'Device'),
      ),
    },
  ],
};

const STATES = new Set(
  `AK AL AR AS AZ CA CO CT DC DE FL FM GA GU HI IA ID IL IN KS KY LA MA MD ME MH MI MN MO MP MS MT NC ND NE NH NJ NM NV NY
  OH OK OR PA PR PW RI SC SD TN TX UT VA VI VT WA WI WV WY`.split(/\s+/),
);
const HAVE_STATES = ['Patient', 'Practitioner', 'Organization', 'Location'];

/** Validators take an OID this short for a mistake. */
const SHORT_OID = /^urn:oid:(?!1\.3)\d\.\d\.\d+$/;

const faultsOfAnyType = ({ resourceType, address, identifier }: Resource): Faults => ({
  'the state of an address is not a USPS code':
    HAVE_STATES.includes(resourceType) &&
    objectsIn([address].flat() as Address[]).some(({ state }) => state && !STATES.has(state)),
  'the OID of an assigning authority is too short': [identifier]
    .flat()
    .some((each) => SHORT_OID.test(`${each?.system}`)),
});

const MALFORMED = { 'it is not valid FHIR': true };

/** A hook or another producer can give an element any shape. That costs the resource its claim, and nothing more. */
export const unlessMalformed = <Value>(read: () => Value, otherwise: Value): Value => {
  try {
    return read();
  } catch (error) {
    if (error instanceof TypeError) return otherwise;
    throw error;
  }
};

export const hasProfile = (type: string): boolean => Object.hasOwn(JUDGES, type);

/** Unset for a type that has no profile here. */
export const judge = (resource: Resource): Verdict | undefined => {
  const { resourceType } = resource;
  if (!hasProfile(resourceType)) return undefined;
  const judgeOfType = JUDGES[resourceType as keyof typeof JUDGES] as unknown as (each: Resource) => [string, Faults];
  const [profile, own] = unlessMalformed(() => judgeOfType(resource), [resourceType.toLowerCase(), MALFORMED]);
  const faults: Faults = { ...own, ...faultsOfAnyType(resource) };
  const missing = missingIn(resource).map(({ element }) => `it has no ${element}`);
  return { profile, reasons: [...missing, ...Object.keys(faults).filter((reason) => faults[reason])] };
};

export const claimsUsCore = ({ meta }: Resource): boolean =>
  Array.isArray(meta?.profile) && meta.profile.some(isUsCoreUrl);
const isUsCoreUrl = (url: string): boolean => `${url}`.startsWith(usCoreUrl(''));

/** The resource with the claim that it has earned, in place of any to US Core that it had. */
export const withClaim = (resource: Resource): Resource => {
  const verdict = judge(resource);
  if (!verdict) return resource;
  const { meta: { profile: claimed = [], ...others } = {}, resourceType, id, ...content } = resource;
  const profile = [
    ...claimed.filter((url) => !isUsCoreUrl(url)),
    ...(verdict.reasons.length ? [] : [usCoreUrl(verdict.profile)]),
  ];
  const meta = profile.length ? { ...others, profile } : others;
  return { resourceType, ...(id && { id }), ...(Object.keys(meta).length > 0 && { meta }), ...content };
};
