// A resource that nothing speaks of any more is not deleted but marked, so that its subscribers learn of it.
import type { Extension } from 'fhir/r4.d.ts';
import { conceptOf } from '../convert/datatypes/coded.ts';
import { ownExtension, terminology } from '../convert/urls.ts';
import { objectsIn } from '../fhir/json.ts';
import type { Resource } from '../fhir/resource.ts';
import { extensionOf } from './content.ts';

const ERROR = 'entered-in-error';
const VERIFICATIONS = new Map([
  ['AllergyIntolerance', 'allergyintolerance-verification'],
  ['Condition', 'condition-ver-status'],
]);
const HAVE_ACTIVE = new Set(['Patient', 'RelatedPerson', 'Practitioner', 'PractitionerRole', 'Organization']);

const marked = (resource: Resource): Resource | undefined => {
  const { resourceType } = resource;
  const verification = VERIFICATIONS.get(resourceType);
  if (verification) {
    const { clinicalStatus: _, ...rest } = resource;
    return { ...rest, verificationStatus: conceptOf(terminology(verification), ERROR) };
  }
  if (HAVE_ACTIVE.has(resourceType)) return { ...resource, active: false };
  if (resourceType === 'Goal') return { ...resource, lifecycleStatus: ERROR };
  return resource.status || resourceType === 'Specimen' ? { ...resource, status: ERROR } : undefined;
};

export const isDuplicate = (resource: Resource): boolean => extensionOf(resource, 'duplicate-of') !== undefined;

/** `original` is the reference of the resource that it turned out to be a duplicate of. Unset for a type with no status. */
export const withdrawn = (resource: Resource, original: string | undefined): Resource | undefined => {
  const ended = marked(resource);
  if (!ended || !original) return ended;
  const other = { reference: original };
  const extension = [
    ...objectsIn(ended.extension as Extension[]),
    { url: ownExtension('duplicate-of'), valueReference: other },
  ];
  return { ...ended, extension, ...(ended.resourceType === 'Patient' && { link: [{ other, type: 'replaced-by' }] }) };
};
