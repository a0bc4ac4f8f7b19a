// An ADT message lists all of a patient's next of kin, and all of a visit's diagnoses of one type. So one can drop out.
import { conceptOf } from '../convert/datatypes/coded.ts';
import { terminology } from '../convert/urls.ts';
import type { Resource } from '../fhir/resource.ts';
import { conceptKey, extensionOf, sendersIdentifiers } from './content.ts';
import type { Node } from './entries.ts';
import type { People } from './people.ts';
import { isAfter, isUpdate, referenceOf, type Statement } from './statement.ts';

const INACTIVE = conceptOf(terminology('condition-clinical'), 'inactive');

/** The BAR messages that list all of a visit's diagnoses too. */
const ACCOUNT_TRIGGERS = new Set<unknown>(['P01', 'P05']);

/** The name of the list that an entry is in. */
export const listOf = (
  { type, entry: { resource }, referrers }: Node,
  trigger: string | undefined,
): string | undefined => {
  if (!trigger?.startsWith('A') && !(type === 'Condition' && ACCOUNT_TRIGGERS.has(trigger))) return undefined;
  const users = referrers.filter((each) => each.type !== 'Provenance');
  // A guarantor or an insured person belongs to an account or a policy, and not to the list of NK1 segments.
  if (type === 'RelatedPerson') return users.length ? undefined : 'relatives';
  // A diagnosis with a number in DG1-20 is added and deleted by itself.
  if (type !== 'Condition' || sendersIdentifiers(resource).length) return undefined;
  const visit = users.find((each) => each.type === 'Encounter');
  return visit && `${visit.reference} ${conceptKey(extensionOf(resource, 'diagnosis-type')?.valueCodeableConcept)}`;
};

/** A visit has one list of diagnoses, under whichever record number it comes. */
const scopeOf = ({ type, list, number, message }: Statement): string =>
  `${message.sender} ${type === 'Condition' ? '' : number} ${list}`;

/**
 * The statements by which the sender of `listed` has listed the same thing under a number that survived its own, each with
 * the merge. The lists that follow the merge under that number then speak for both.
 */
export const heirsOf = (listed: Statement, history: readonly Statement[], people: People) =>
  history.flatMap((heir) => {
    const isOwn = heir.list && heir.message.sender === listed.message.sender;
    const merge = isOwn && people.mergeOf(listed.number, heir.number);
    return merge ? { heir, merge } : [];
  });

/** Gives a function that ends a resource which every sender that listed it has dropped. `statements` are its section's. */
export const endingDropped = (statements: readonly Statement[], people: People) => {
  const newest = new Map(statements.filter(isUpdate).map((each) => [scopeOf(each), each]));
  const emptying = statements.filter(({ cleared }) => cleared?.includes('diagnosis'));
  const isEmptiedAfter = (listed: Statement) =>
    emptying.some(
      (each) =>
        each.message.sender === listed.message.sender &&
        listed.list?.startsWith(referenceOf(each)) &&
        statements.indexOf(each) > statements.indexOf(listed),
    );
  return (resource: Resource | undefined, history: readonly Statement[]): Resource | undefined => {
    const isRelative = resource?.resourceType === 'RelatedPerson';
    if (!resource || resource.verificationStatus || !(isRelative || resource.resourceType === 'Condition'))
      return resource;
    const updates = history.filter(isUpdate);
    const isTakenOver = (each: Statement) =>
      heirsOf(each, updates, people).some(({ heir, merge }) =>
        [each, merge].every((earlier) => isAfter(newest.get(scopeOf(heir)) as Statement, earlier)),
      );
    const isListed = (each: Statement) =>
      !each.list ||
      (newest.get(scopeOf(each))?.message.id === each.message.id && !isEmptiedAfter(each) && !isTakenOver(each));
    if (!updates.length || updates.some(isListed)) return resource;
    return isRelative ? { ...resource, active: false } : { ...resource, clinicalStatus: INACTIVE };
  };
};
