// An empty HL7 field says nothing, so an update is laid over the stored resource instead of replacing it.
import type { Identifier } from 'fhir/r4.d.ts';
import { isSameJson, type JsonObject } from '../fhir/json.ts';
import { elementsOf, isGroup, itemKeyOf, withoutElements } from './elements.ts';

export interface MergeOptions {
  /** The system of the identifier by which the resource was found. Its other numbers must go on finding it. */
  readonly findingSystem?: string | undefined;
}

const survives = (stored: Identifier, incoming: readonly Identifier[], { findingSystem }: MergeOptions): boolean =>
  (stored.use === 'old' || (findingSystem !== undefined && (stored.system ?? '') === findingSystem)) &&
  !incoming.some(({ system, value }) => system === stored.system && value === stored.value);

/** Incoming items take the place of the stored ones with their key, so a repeat leaves the order as it was. */
const mergeList = (name: string, stored: JsonObject[], incoming: JsonObject[], options: MergeOptions): JsonObject[] => {
  const itemKey = itemKeyOf(name);
  if (!itemKey || isSameJson(stored, incoming)) return incoming;
  const groups = Map.groupBy(stored, itemKey);
  for (const [key, items] of Map.groupBy(incoming, itemKey)) {
    const kept = name === 'identifier' ? groups.get(key)?.filter((item) => survives(item, items, options)) : undefined;
    groups.set(key, [...(kept ?? []), ...items]);
  }
  const merged = [...groups.values()].flat();
  return name === 'identifier' && holdSameItems(merged, stored) ? stored : merged;
};

const holdSameItems = (a: readonly JsonObject[], b: readonly JsonObject[]): boolean =>
  a.length === b.length && a.every((item) => b.some((other) => isSameJson(item, other)));

export const merge = (stored: JsonObject, incoming: JsonObject, options: MergeOptions = {}): JsonObject => {
  const laid = Object.entries(incoming).map(([name, value]) => {
    const old = stored[name];
    if (Array.isArray(value) && Array.isArray(old)) return [name, mergeList(name, old, value, options)];
    return [name, isGroup(name, value) && isGroup(name, old) ? merge(old, value) : value];
  });
  return { ...withoutElements(stored, elementsOf(incoming)), ...Object.fromEntries(laid) };
};
