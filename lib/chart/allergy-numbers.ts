// An IAM can give an allergy a number, and an AL1 cannot. Where one side has none, the allergen tells.
import { sendersIdentifiers } from './content.ts';
import { allergenOf } from './filing.ts';
import type { Grouping } from './grouping.ts';
import { type History, inOrder, isAfter, type Statement } from './statement.ts';

const isAllergy = ([{ type, resource, isForeign, key }]: History): boolean =>
  type === 'AllergyIntolerance' && resource !== undefined && !isForeign && !key;

/** Gives each statement with no number to the numbered allergy that was last spoken of before it, or else the first. */
export const withNumberedAllergies = (grouping: Grouping, ownerOf: (statement: Statement) => unknown): Grouping => {
  const hasNumber = ([{ resource }]: History) => sendersIdentifiers(resource).length > 0;
  const ownerAndAllergenOf = (history: History) => {
    // An IAM can put its allergen right.
    const { resource } =
      history.findLast((each) => each.resource?.code && !each.assumed?.includes('code')) ?? history[0];
    return `${ownerOf(history[0])} ${resource && allergenOf(resource)}`;
  };
  const numbered = Map.groupBy(
    grouping.histories.filter((each) => isAllergy(each) && hasNumber(each)),
    ownerAndAllergenOf,
  );
  if (!numbered.size) return grouping;
  const joining = new Map<History | undefined, Statement[]>();
  const histories = grouping.histories.filter((history) => {
    const alike = isAllergy(history) && !hasNumber(history) && numbered.get(ownerAndAllergenOf(history));
    if (!alike) return true;
    const told = inOrder(alike.flat());
    for (const statement of history) {
      const last = told.findLast((each) => !isAfter(each, statement)) ?? told[0];
      const allergy = alike.find((each) => each.includes(last as Statement));
      joining.set(allergy, [...(joining.get(allergy) ?? []), statement]);
    }
    return false;
  });
  const joined = (history: History) => inOrder([...history, ...(joining.get(history) ?? [])]) as History;
  return { ...grouping, histories: histories.map((each) => (joining.has(each) ? joined(each) : each)) };
};
