// A visit that was merged away or renumbered stays withdrawn, and what is said under its number goes to its successor.
import type { Resource } from '../fhir/resource.ts';
import { extensionOf } from './content.ts';
import { withoutElements } from './elements.ts';
import { fold } from './fold.ts';
import type { Thing } from './grouping.ts';
import { inOrder, isAfter, isUpdate, referenceOf, type Statement, statedStatus } from './statement.ts';
import type { View } from './view.ts';
import { withdrawn } from './withdraw.ts';

interface Successor {
  readonly thing: Thing;
  readonly section: string;
  readonly by: Statement;
}

const VISIT = 'visit ';
/** These say that a number was used for nothing, and not that the stay is over. */
const UNDONE = new Set<unknown>(['cancelled', 'entered-in-error']);

/** Where `filing.ts` puts a visit that has no number and goes by its account. */
export const visitSectionOf = (account: string): string => VISIT + account;

const visitsIn = (section: string, view: View): Thing[] =>
  view.thingsIn(section).all.filter(({ type }) => type === 'Encounter');

/** A visit that goes by its account follows a merge of accounts, once the surviving account has a visit too. */
const successorOf = ({ type, history }: Thing, key: string, view: View): Successor | undefined => {
  const { ownership } = view;
  const [by] = ownership.replacementsOf(referenceOf(history[0]));
  if (by) {
    const section = by.links?.[`${by.replacedBy}`] ?? key;
    const thing = view.thingsIn(section).find(`${by.replacedBy}`, by);
    return thing && { thing, section, by };
  }
  const ownerOf = (statements: readonly Statement[], section: string) =>
    view.ownerOf(statements.at(-1) as Statement, section);
  const merges = type === 'Encounter' && key.startsWith(VISIT) ? ownership.replacementsOf(key.slice(VISIT.length)) : [];
  for (const merge of merges) {
    const section = visitSectionOf(`${merge.replacedBy}`);
    const thing = visitsIn(section, view).find((each) => ownerOf(each.history, section) === ownerOf(history, key));
    if (thing) return { thing, section, by: merge };
  }
  return undefined;
};

/** The visit that stands for this thing of the section `key` now. */
export const standingFor = (thing: Thing, key: string, view: View): Thing => {
  const next = thing.type === 'Encounter' ? successorOf(thing, key, view) : undefined;
  return next ? standingFor(next.thing, next.section, view) : thing;
};

/** A change of class ends one visit and begins another, and retires neither. */
const isRetiring = ({ resource, isAdopted, isForeign }: Statement): boolean =>
  !isAdopted && !isForeign && extensionOf(resource, 'replaced-by') !== undefined && resource?.status !== 'finished';

/** Where two stays were merged, the survivor keeps its own past. Where only the number changed, it takes the other's. */
const inherited = (own: readonly Statement[], retired: readonly Statement[], by: Statement): Statement[] => {
  const isRenumbering =
    by.message.trigger === 'A50' ||
    by.message.trigger === 'A49' ||
    !own.some((each) => isUpdate(each) && statedStatus(each) && isAfter(by, each));
  return retired
    .filter((each) => isRenumbering || (isAfter(each, by) && !UNDONE.has(statedStatus(each))))
    .map((each) => ({ ...each, resource: each.resource && withoutElements(each.resource, ['identifier']) }));
};

const ownStatements = ({ history }: Thing, key: string, view: View): Statement[] =>
  history.filter((each) => !isRetiring(each)).map((each) => view.resolve(each, key));

const wholeHistory = (thing: Thing, key: string, view: View): Statement[] => {
  const own = ownStatements(thing, key, view);
  const taken = view.ownership.replacedSections.flatMap((section) =>
    visitsIn(section, view).flatMap((other) => {
      const next = successorOf(other, section, view);
      return next?.thing === thing ? inherited(own, wholeHistory(other, section, view), next.by) : [];
    }),
  );
  return taken.length ? inOrder([...taken, ...own]) : own;
};

/** The diagnoses that have been listed under the numbers which replaced this section's visits, as if under their own. */
export const successorsDiagnoses = (key: string, view: View): Statement[] =>
  (view.ownership.replacedSections.includes(key) ? visitsIn(key, view) : []).flatMap((visit) => {
    const next = successorOf(visit, key, view);
    if (!next) return [];
    const own = view.thingsIn(next.section).all.flatMap(({ type, history }) => (type === 'Condition' ? history : []));
    return [...own, ...successorsDiagnoses(next.section, view)]
      .filter((each) => each.list && isAfter(each, next.by))
      .map((each) => ({ ...each, list: each.list?.replace(/^\S+/, referenceOf(visit.history[0])) }));
  });

/** Whether a merge or a change of number can bear on this thing of the section `key`. */
export const mayBeReplaced = ({ type, history }: Thing, key: string, view: View): boolean =>
  (type === 'Encounter' || type === 'Account') &&
  (view.ownership.replacedSections.includes(key) || history.some(isRetiring));

export const renderReplaced = (thing: Thing, key: string, view: View): Resource | undefined => {
  const own = ownStatements(thing, key, view);
  const next = successorOf(thing, key, view);
  if (next || !own.length) {
    // The retirement has the last word, whatever comes later under the old number.
    const retirements = thing.history.filter(isRetiring).map((each) => view.resolve(each, key));
    const resource = fold([...own, ...retirements]);
    if (!resource || !next || extensionOf(resource, 'replaced-by')) return resource;
    return withdrawn(resource, referenceOf(standingFor(thing, key, view)));
  }
  const [alone, whole] = [fold(own), fold(wholeHistory(thing, key, view))];
  return whole && alone?.identifier ? { ...whole, identifier: alone.identifier } : whole;
};
