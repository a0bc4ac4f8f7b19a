// An ADT message lists all the allergies that its sender knows, so one can end by dropping out.
import type { ListEntry } from 'fhir/r4.d.ts';
import { conceptOf } from '../convert/datatypes/coded.ts';
import { terminology } from '../convert/urls.ts';
import { isSameJson, objectsIn } from '../fhir/json.ts';
import type { Resource } from '../fhir/resource.ts';
import { codesOf } from './content.ts';
import { withoutElements } from './elements.ts';
import { fold } from './fold.ts';
import { heirsOf } from './lists.ts';
import { noneKnownIn } from './none-known.ts';
import type { People } from './people.ts';
import { type History, isAfter, isUpdate, referenceOf, type Statement } from './statement.ts';

const INACTIVE = conceptOf(terminology('allergyintolerance-clinical'), 'inactive');
const CRITICALITIES = ['high', 'unable-to-assess', 'low'];

const denies = (none: Resource | undefined, allergy: Resource | undefined): boolean => {
  const category = noneKnownIn(none);
  if (!category || noneKnownIn(allergy)) return false;
  return category === 'any' || ((allergy?.category as string[] | undefined)?.includes(category) ?? true);
};

const isActive = ({ clinicalStatus }: Resource): boolean => codesOf(clinicalStatus).includes('active');

const itemsOf = ({ resource }: Statement): unknown[] =>
  objectsIn(resource?.entry as ListEntry[]).map(({ item }) => item?.reference);

/** A sender's list of allergies in an ADT message. */
interface AdtList {
  readonly by: Statement;
  readonly items: ReadonlySet<unknown>;
  /** Those of its items that say "none known". */
  readonly denials: readonly (Resource | undefined)[];
}

const adtListsIn = (statements: readonly Statement[]): AdtList[] => {
  const said = new Map<unknown, Resource | undefined>(statements.map((each) => [referenceOf(each), each.resource]));
  return statements
    .filter(({ type, message }) => type === 'List' && message.trigger?.startsWith('A'))
    .map((by) => {
      const items = new Set(itemsOf(by));
      return { by, items, denials: [...items].map((item) => said.get(item)).filter(noneKnownIn) };
    });
};

/** Gives a test of whether the sender of one of an allergy's statements has since sent an ADT list without it. */
const droppedIn = (
  history: History,
  lists: readonly AdtList[],
  places: ReadonlyMap<Statement, number>,
  people: People,
) => {
  const own = [...new Set(history.map(referenceOf))];
  const drops = ({ items, denials }: AdtList, allergy: Statement) => {
    // "None known" is what a clerk enters who has not asked, so it never ends an allergy.
    const isDenied = denials.some((none) => denies(none, allergy.resource));
    const isOnlyNone = items.size > 0 && denials.length === items.size;
    return !own.some((each) => items.has(each)) && !isDenied && !(isOnlyNone && !noneKnownIn(allergy.resource));
  };
  // An IAM has no list. An order that names an allergy counts as its sender's list having it at that time.
  const listOf = (allergy: Statement) =>
    allergy.intent === 'mention'
      ? history.find(
          ({ list, number, message }) => list && number === allergy.number && message.sender === allergy.message.sender,
        )?.list
      : allergy.list;
  return (allergy: Statement): boolean => {
    const list = listOf(allergy);
    const heirs = list ? heirsOf(allergy, history, people) : [];
    const isItsList = (later: Statement) =>
      list === referenceOf(later) ||
      heirs.some(({ heir, merge }) => heir.list === referenceOf(later) && isAfter(later, merge));
    const isLater = (later: Statement) =>
      later.message.id !== allergy.message.id && Number(places.get(later)) > Number(places.get(allergy));
    return lists.some((each) => isLater(each.by) && isItsList(each.by) && drops(each, allergy));
  };
};

const ended = (allergy: Resource): Resource => ({ ...allergy, clinicalStatus: INACTIVE });

/** `accounts` are the allergy as each sender has it. One sender's mild reaction must not hide another's severe one. */
const withAllReactions = (allergy: Resource, accounts: readonly Resource[]): Resource => {
  const believed = accounts.filter(({ clinicalStatus }) => clinicalStatus);
  if (accounts.length < 2 || !believed.length) return allergy;
  const reaction = believed
    .flatMap((each) => objectsIn(each.reaction as Resource[]))
    .filter((each, place, all) => all.findIndex((other) => isSameJson(each, other)) === place);
  const criticality = CRITICALITIES.find((level) => believed.some((each) => each.criticality === level));
  return { ...allergy, ...(reaction.length && { reaction }), ...(criticality && { criticality }) };
};

/** Each sender speaks only for itself, so an allergy stands while one of them has it. */
const ofAllSenders = (allergy: Resource, history: History, isDropped: (each: Statement) => boolean): Resource => {
  const senders = [...Map.groupBy(history, ({ message }) => message.sender).values()].flatMap((said) => {
    const account = fold(said);
    const isAuthority = said.some((each) => isUpdate(each) && !each.isAdopted);
    return account ? { account, isAuthority, hasIt: isActive(account) && !said.every(isDropped) } : [];
  });
  const authorities = senders.filter(({ isAuthority }) => isAuthority);
  const whole = withAllReactions(
    allergy,
    authorities.map(({ account }) => account),
  );
  if (isActive(allergy)) return senders.some(({ hasIt }) => hasIt) ? whole : ended(whole);
  const holder = authorities.findLast(({ hasIt }) => hasIt)?.account;
  if (!holder) return whole;
  const { clinicalStatus, verificationStatus } = holder;
  const rest = withoutElements(whole, ['verificationStatus']);
  return { ...rest, clinicalStatus, ...(verificationStatus ? { verificationStatus } : {}) };
};

/** Ends those of one patient's allergies that have dropped out. `statements` are all of the patient's section. */
export const reviseAllergies = (
  allergies: ReadonlyMap<History, Resource>,
  statements: readonly Statement[],
  people: People,
): Map<History, Resource> => {
  const lists = adtListsIn(statements);
  const places = new Map(statements.map((statement, place) => [statement, place]));
  const listed = [...allergies].map(
    ([history, allergy]) =>
      [history, ofAllSenders(allergy, history, droppedIn(history, lists, places, people))] as const,
  );
  const active = listed.map(([, allergy]) => allergy).filter(isActive);
  return new Map(
    listed.map(([history, allergy]) => [
      history,
      isActive(allergy) && noneKnownIn(allergy) && active.some((real) => denies(allergy, real))
        ? ended(allergy)
        : allergy,
    ]),
  );
};
