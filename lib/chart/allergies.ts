// An ADT message lists all the allergies that its sender knows, so one can end by dropping out.
import type { ListEntry } from 'fhir/r4.d.ts';
import { conceptOf } from '../convert/datatypes/coded.ts';
import { terminology } from '../convert/urls.ts';
import { objectsIn } from '../fhir/json.ts';
import type { Resource } from '../fhir/resource.ts';
import { codesOf, wordsOf } from './content.ts';
import { type History, referenceOf, type Statement } from './statement.ts';

const INACTIVE = conceptOf(terminology('allergyintolerance-clinical'), 'inactive');

/** The ways to say that none is known, with SNOMED's codes, by the category of which they say it. */
const NONE_KNOWN: readonly (readonly [category: string, RegExp])[] = [
  ['medication', /^(409137002|NKDA|NKMA|(NO|NIL) KNOWN (DRUG|MEDICATION|MEDICINE) ALLERG.*)$/],
  ['food', /^(429625007|NKFA|(NO|NIL) KNOWN FOOD ALLERG.*)$/],
  ['environment', /^(428607008|716184000|1003774007|NKEA|(NO|NIL) KNOWN (ENVIRONMENTAL|LATEX) ALLERG.*)$/],
  ['any', /^(716186003|160244002|NKA|NONE|NIL|(NO|NIL|NONE) KNOWN( ALLERG.*)?|NO ALLERG.*|UNKNOWN|UNABLE TO .*)$/],
];

/** The category in which a resource says that no allergy is known. Unset for a real allergy. */
const noneKnownIn = (allergy: Resource | undefined): string | undefined => {
  const names = [...codesOf(allergy?.code), wordsOf(allergy?.code)].map((name) =>
    name.toUpperCase().replace(/\.| *\(.*/g, ''),
  );
  return NONE_KNOWN.find(([, pattern]) => names.some((name) => pattern.test(name)))?.[0];
};

const denies = (none: Resource | undefined, allergy: Resource | undefined): boolean => {
  const category = noneKnownIn(none);
  if (!category || noneKnownIn(allergy)) return false;
  return category === 'any' || ((allergy?.category as string[] | undefined)?.includes(category) ?? true);
};

const isActive = ({ clinicalStatus }: Resource): boolean => codesOf(clinicalStatus).includes('active');

const itemsOf = ({ resource }: Statement): unknown[] =>
  objectsIn(resource?.entry as ListEntry[]).map(({ item }) => item?.reference);

/** Whether every sender that listed the allergy has since sent an ADT list without it. */
const isDropped = (history: History, statements: readonly Statement[]): boolean => {
  const said = new Map(statements.map((each) => [referenceOf(each), each.resource]));
  const own = new Set<unknown>(history.map(referenceOf));
  const drops = (list: Statement, allergy: Statement) => {
    const items = itemsOf(list);
    // "None known" is what a clerk enters who has not asked, so it never ends an allergy.
    const isDenied = items.some((item) => denies(said.get(`${item}`), allergy.resource));
    const isOnlyNone = items.length > 0 && items.every((item) => noneKnownIn(said.get(`${item}`)));
    const isKept = items.some((item) => own.has(item)) || isDenied || (isOnlyNone && !noneKnownIn(allergy.resource));
    return list.message.trigger?.startsWith('A') && !isKept;
  };
  // An IAM has no list. An order that names an allergy counts as its sender's list having it at that time.
  const listOf = (allergy: Statement) =>
    allergy.intent === 'mention'
      ? history.find(
          ({ list, number, message }) => list && number === allergy.number && message.sender === allergy.message.sender,
        )?.list
      : allergy.list;
  return history.every((allergy) => {
    const list = listOf(allergy);
    return statements
      .slice(statements.indexOf(allergy))
      .some((later) => list === referenceOf(later) && later.message.id !== allergy.message.id && drops(later, allergy));
  });
};

/** Ends those of one patient's allergies that have dropped out. `statements` are all of the patient's section. */
export const reviseAllergies = (
  allergies: ReadonlyMap<History, Resource>,
  statements: readonly Statement[],
): Map<History, Resource> => {
  const ended = (allergy: Resource) => ({ ...allergy, clinicalStatus: INACTIVE });
  const listed = [...allergies].map(
    ([history, allergy]) =>
      [history, isActive(allergy) && isDropped(history, statements) ? ended(allergy) : allergy] as const,
  );
  const active = listed.map(([, allergy]) => allergy).filter(isActive);
  return new Map(
    listed.map(([history, allergy]) => [
      history,
      isActive(allergy) && active.some((real) => denies(allergy, real)) ? ended(allergy) : allergy,
    ]),
  );
};
