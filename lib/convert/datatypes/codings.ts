import type { CodeableConcept, Coding } from 'fhir/r4.js';
import { objectsIn } from '../../fhir/json.ts';

/** The codes of one system in a concept, or in a list of concepts. */
export const codesIn = (concepts: unknown, system: string): string[] =>
  objectsIn([concepts].flat() as CodeableConcept[])
    .flatMap(({ coding }) => objectsIn(coding))
    .flatMap((each) => (each.system === system && each.code) || []);

export const hasCode = (concepts: unknown, system: string, code: string): boolean =>
  codesIn(concepts, system).includes(code);

/** The concept with each of these codings that it lacks. The sender's stay first. */
export const withCodings = (concept: CodeableConcept | undefined, ...codings: Coding[]): CodeableConcept => ({
  ...concept,
  coding: [
    ...(concept?.coding ?? []),
    ...codings.filter(({ system, code }) => !hasCode(concept, `${system}`, `${code}`)),
  ],
});
