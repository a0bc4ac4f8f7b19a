import type { Reference } from 'fhir/r4.d.ts';
import type { JsonObject } from './json.ts';

export type Retarget = (reference: Reference & { reference: string }) => Reference;

/** `value` with each reference as `retarget` gives it. What holds no changed reference is not copied. */
export const withReferences = <Value>(value: Value, retarget: Retarget): Value => {
  if (typeof value !== 'object' || !value) return value;
  const object = value as JsonObject;
  if (typeof object.reference === 'string') return retarget(object as unknown as Parameters<Retarget>[0]) as Value;
  let copy: JsonObject | undefined;
  if (Array.isArray(value)) {
    const items = value.map((item) => withReferences(item, retarget));
    return (items.some((item, index) => item !== value[index]) ? items : value) as Value;
  }
  for (const name in object) {
    const child = object[name];
    const changed = typeof child === 'object' ? withReferences(child, retarget) : child;
    if (changed === child) continue;
    copy ??= { ...object };
    copy[name] = changed;
  }
  return (copy ?? value) as Value;
};
