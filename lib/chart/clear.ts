import type { CodeableConcept, Reference } from 'fhir/r4.d.ts';
import { PermanentError } from '../core/errors.ts';
import { isObject, type JsonObject, objectsIn } from '../fhir/json.ts';
import { elementOf, telecomUseOf, withoutElements } from './elements.ts';

interface Step {
  readonly name: string;
  /** Picks the items of a list whose `key` is `value`, or has it as a code or as a reference's `system|value`. */
  readonly key?: string | undefined;
  readonly value?: string | undefined;
}

const STEP = /(?<name>\w+(?:\[x\])?)(?:\[(?<key>\w+)=(?<value>[^\]]*)\])?(?:\.|$)/gy;

const stepsOf = (path: string): [Step, ...Step[]] => {
  const steps = [...path.matchAll(STEP)];
  if (!path || steps.map(([text]) => text).join('') !== path)
    throw new PermanentError(
      'BUNDLE_INVALID',
      'A cleared path is not of a form such as period.end or telecom[use=home]',
    );
  return steps.map(({ groups }) => ({ ...groups, value: groups?.value?.replace(/%25|%5D/gi, decodeURIComponent) })) as [
    Step,
    ...Step[],
  ];
};

/** Throws on a path that cannot be read, so that it is refused before it is stored. */
export const checkPath = (path: string): string => stepsOf(path) && path;

const isPicked = (item: JsonObject, { name, key, value }: Step): boolean => {
  if (key === undefined) return true;
  const held = name === 'telecom' && key === 'use' ? [item.use, telecomUseOf(item)] : [item[key]].flat();
  const isIt = ({ coding, identifier }: CodeableConcept & Reference) =>
    objectsIn(coding).some(({ code }) => code === value) ||
    (identifier && `${identifier.system}|${identifier.value}` === value);
  return held.includes(value) || objectsIn(held as CodeableConcept[]).some(isIt);
};

const isEmpty = (value: object): boolean => Object.keys(value).length === 0;

const clearAt = (object: JsonObject, [step, next, ...rest]: [Step, ...Step[]]): JsonObject => {
  const { name, key } = step;
  if (!next && key === undefined) return withoutElements(object, [elementOf(name)]);
  const clearItem = (item: JsonObject) => {
    if (!isPicked(item, step)) return item;
    return next ? clearAt(item, [next, ...rest]) : {};
  };
  const value = object[name];
  const left = isObject(value)
    ? clearItem(value)
    : objectsIn(value as JsonObject[])
        .map(clearItem)
        .filter((item) => !isEmpty(item));
  return isEmpty(left) ? withoutElements(object, [name]) : { ...object, [name]: left };
};

/** `stored` without what `path` names, and without parents that are then empty. */
export const clear = (stored: JsonObject, path: string): JsonObject => clearAt(stored, stepsOf(path));
