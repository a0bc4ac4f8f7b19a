// What an entry says beside its values. `docs/bundles.md` describes it.
import type { CodeableConcept, Coding, Extension } from 'fhir/r4.d.ts';
import { ownExtension } from '../convert/urls.ts';
import type { Entry } from '../fhir/bundle.ts';
import { isObject, type JsonObject, objectsIn } from '../fhir/json.ts';
import { elementsOf } from './elements.ts';

const NULL_FLAVOR = 'http://terminology.hl7.org/CodeSystem/v3-NullFlavor';
const ABSENT_EXTENSION = 'http://hl7.org/fhir/StructureDefinition/data-absent-reason';
const ABSENT_REASON = 'http://terminology.hl7.org/CodeSystem/data-absent-reason';

/** Whether all there is to `value` is a note that it is missing, and at most the status that FHIR requires beside it. */
const isOnlyAbsence = (value: unknown): boolean => {
  if (Array.isArray(value)) return value.length > 0 && value.every(isOnlyAbsence);
  if (!isObject(value)) return false;
  const { status: _, ...rest } = value;
  return value.url === ABSENT_EXTENSION || isOnlyAbsence(Object.values(rest));
};

const isFiller = ([name, value]: [string, unknown]): boolean => {
  if (name === 'status') return value === 'unknown';
  if (name === 'class') return (value as Coding | null)?.system === NULL_FLAVOR;
  const [coding, ...others] = objectsIn((value as CodeableConcept | null)?.coding);
  return coding ? coding.system === ABSENT_REASON && coding.code === 'unknown' && !others.length : isOnlyAbsence(value);
};

/** The elements that are there only because FHIR requires them. */
export const fillersOf = (resource: JsonObject): string[] => {
  if (!Object.entries(resource).some(isFiller)) return [];
  const stated = elementsOf(Object.fromEntries(Object.entries(resource).filter((element) => !isFiller(element))));
  return elementsOf(resource).filter((element) => !stated.includes(element));
};

/** The values of an entry's marks of that name. */
export const marksOf = ({ source }: Entry, name: string): Extension[] =>
  objectsIn(source.extension).filter(({ url }) => url === ownExtension(name));
