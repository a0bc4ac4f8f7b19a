// Other clients write to the FHIR server too. This three-way merge keeps their edits to whatever the chart has not
// changed.
import type { Identifier } from 'fhir/r4.d.ts';
import { elementOf, elementsOf, isGroup, itemKeyOf, withoutElements } from '../../../chart/elements.ts';
import { isSameJson, type JsonObject, objectsIn } from '../../../fhir/json.ts';

const elementAt = (object: JsonObject, element: string): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([name]) => elementOf(name) === element));

/** Returns the chart's items, followed by those that another client added. */
const reconcileList = (name: string, before: JsonObject[], ours: JsonObject[], theirs: JsonObject[]): JsonObject[] => {
  const identityOf = name === 'identifier' ? ({ system, value }: Identifier) => `${system}|${value}` : itemKeyOf(name);
  const known = new Set([...before, ...ours].map((item) => identityOf?.(item)));
  return [...ours, ...theirs.filter((item) => identityOf && !known.has(identityOf(item)))];
};

/**
 * Applies to the server's resource, `theirs`, whatever the chart changed from `before` to `ours`. The elements in
 * `stated` take the chart's value even if unchanged, since a message that gives a field overwrites another client's
 * edit.
 */
export const reconcile = (
  before: JsonObject,
  ours: JsonObject,
  theirs: JsonObject,
  stated: JsonObject = {},
): JsonObject => {
  const forced = new Set(elementsOf(stated));
  let merged = theirs;
  for (const element of elementsOf({ ...before, ...ours })) {
    const [old, own, other] = [before, ours, theirs].map((each) => elementAt(each, element)) as [
      JsonObject,
      JsonObject,
      JsonObject,
    ];
    if (isSameJson(own, other) || (isSameJson(old, own) && !forced.has(element))) continue;
    let value = own;
    const [mine, foreign] = [own[element], other[element]];
    if (Array.isArray(foreign) && itemKeyOf(element)) {
      const lists = [old[element], mine, foreign].map((list) => objectsIn(list as JsonObject[]));
      const items = reconcileList(element, ...(lists as [JsonObject[], JsonObject[], JsonObject[]]));
      const isOnlyReordered =
        element !== 'result' &&
        items.length === foreign.length &&
        items.every((item) => foreign.some((each) => isSameJson(each, item)));
      value = isOnlyReordered ? other : items.length ? { [element]: items } : {};
    } else if (isGroup(element, mine) && isGroup(element, foreign))
      value = {
        [element]: reconcile(
          (old[element] ?? {}) as JsonObject,
          mine,
          foreign,
          stated[element] as JsonObject | undefined,
        ),
      };
    merged = { ...withoutElements(merged, [element]), ...value };
  }
  return merged;
};
