// US Core has one extension for all of PID-10, and one for PID-22. They are worked out from our own, which stay.
import type { CodeableConcept, Coding, Extension, Patient } from 'fhir/r4.js';
import { RACE_AND_ETHNICITY } from '../datatypes/code-systems.ts';
import { codesIn, hasCode } from '../datatypes/codings.ts';
import { list } from '../lists.ts';
import { ownExtension, terminology } from '../urls.ts';
import { usCoreUrl } from './urls.ts';

/** The CDC numbers the detailed codes of a category after it, up to `last`. */
type Category = readonly [code: string, display: string, last: string];

const RACES: readonly Category[] = [
  ['1002-5', 'American Indian or Alaska Native', '2026-3'],
  ['2028-9', 'Asian', '2052-9'],
  ['2054-5', 'Black or African American', '2075-0'],
  ['2076-8', 'Native Hawaiian or Other Pacific Islander', '2104-8'],
  ['2106-3', 'White', '2129-5'],
];
const ETHNICITIES: readonly Category[] = [
  ['2135-2', 'Hispanic or Latino', '2184-0'],
  ['2186-5', 'Not Hispanic or Latino', '2186-5'],
];

const NULL_FLAVOR = terminology('v3-NullFlavor');

const cdcCodesIn = (concepts: unknown): string[] =>
  codesIn(concepts, RACE_AND_ETHNICITY).filter((code) => /^\d{4}-\d$/.test(code));

const isWithin = (code: string, [first, , last]: Category): boolean => code >= first && code <= last;

const unknownIn = (concepts: readonly CodeableConcept[]): Coding[] => {
  const flavor = ['ASKU', 'UNK'].find((code) => hasCode(concepts, NULL_FLAVOR, code));
  const code = flavor ?? (hasCode(concepts, terminology('v2-0189'), 'U') ? 'UNK' : undefined);
  return code ? [{ system: NULL_FLAVOR, code }] : [];
};

const inWords = (concept: CodeableConcept, categories: readonly Category[]): string | undefined =>
  concept.text ??
  concept.coding?.find(({ display }) => display)?.display ??
  categories.find(([code]) => cdcCodesIn(concept).includes(code))?.[1] ??
  concept.coding?.[0]?.code;

const toExtension = (patient: Patient, own: string, name: string, categories: readonly Category[], most: number) => {
  const concepts = (patient.extension ?? []).flatMap(
    ({ url, valueCodeableConcept }) => (url === ownExtension(own) && valueCodeableConcept) || [],
  );
  const text = [...new Set(concepts.flatMap((concept) => inWords(concept, categories) ?? []))].join(', ');
  if (!text) return undefined;
  const codes = [...new Set(cdcCodesIn(concepts))];
  const named = categories
    .filter((category) => codes.some((code) => isWithin(code, category)))
    .map(([code, display]) => ({ system: RACE_AND_ETHNICITY, code, display }));
  const detailed = codes.filter((code) => categories.some((each) => isWithin(code, each) && code !== each[0]));
  // Someone who is said to be both Hispanic and not has no category, and the text says why.
  const stated = named.length > most ? [] : named;
  const extension: Extension[] = [
    ...(named.length ? stated : unknownIn(concepts)).map((valueCoding) => ({ url: 'ombCategory', valueCoding })),
    ...detailed.map((code) => ({ url: 'detailed', valueCoding: { system: RACE_AND_ETHNICITY, code } })),
    { url: 'text', valueString: text },
  ];
  return { url: usCoreUrl(name), extension };
};

/** The patient's extensions, with those for race and ethnicity. */
export const extensionsWithRace = (patient: Patient): Extension[] | undefined => {
  const added = list<Extension>(
    toExtension(patient, 'race', 'race', RACES, RACES.length),
    toExtension(patient, 'ethnic-group', 'ethnicity', ETHNICITIES, 1),
  );
  return list(
    patient.extension?.filter(({ url }) => !added?.some((each) => each.url === url)),
    added,
  );
};
