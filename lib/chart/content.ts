// Reads from a resource what tells it from others of its type.
import type { CodeableConcept, Coding, Extension, Identifier, Reference } from 'fhir/r4.d.ts';
import { DERIVED_SYSTEM } from '../convert/identity.ts';
import { ownExtension } from '../convert/urls.ts';
import { objectsIn } from '../fhir/json.ts';
import { identifiersOf, type Resource } from '../fhir/resource.ts';

export const extensionOf = (resource: Resource | undefined, name: string): Extension | undefined => {
  const wanted = ownExtension(name);
  return objectsIn(resource?.extension as Extension[]).find(({ url }) => url === wanted);
};

/** Of a concept, or of a list of them. */
export const codingsOf = (concepts: unknown): Coding[] =>
  objectsIn([concepts].flat() as CodeableConcept[]).flatMap(({ coding }) => objectsIn(coding));

export const codesOf = (concepts: unknown): string[] => codingsOf(concepts).flatMap(({ code }) => code ?? []);

export const wordsOf = (concept: unknown): string =>
  `${(concept as CodeableConcept | undefined)?.text ?? codingsOf(concept)[0]?.display ?? ''}`.toUpperCase();

/** A concept's codes or, where it has none, its words. */
export const conceptKey = (concept: unknown): string => codesOf(concept).join() || wordsOf(concept);

export const referenceIn = (value: unknown): string | undefined =>
  ([value].flat()[0] as Reference | undefined)?.reference;

/** The identifiers that the sender gave, without the one that the converter made up. */
export const sendersIdentifiers = (resource: Resource | undefined): Identifier[] =>
  identifiersOf(resource).filter(({ system }) => system !== DERIVED_SYSTEM);

export const identifierOfType = (resource: Resource | undefined, code: string): Identifier | undefined =>
  identifiersOf(resource).find(({ type }) => type?.coding?.[0]?.code === code);

export const startOf = (period: unknown): string | undefined => (period as { start?: string } | undefined)?.start;

export const effectiveOf = (resource: Resource | undefined): string | undefined =>
  (resource?.effectiveDateTime as string | undefined) ?? startOf(resource?.effectivePeriod);
