import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';

type Path = readonly PropertyKey[];

const isObject = (value: unknown): value is Record<PropertyKey, unknown> => typeof value === 'object' && value !== null;

/**
 * Copies `value` without the setting at `path`. If that setting is missing, its parent is removed, since the parent
 * requires it.
 */
const without = (value: unknown, [key, ...rest]: Path): unknown => {
  if (key === undefined || !isObject(value) || !Object.hasOwn(value, key)) return undefined;
  const kept = without(value[key], rest);
  const entries = Object.entries(value).flatMap(([name, item]) => {
    if (name !== String(key)) return [[name, item] as const];
    return kept === undefined ? [] : [[name, kept] as const];
  });
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
};

const pathsOf = (issue: z.core.$ZodIssue): Path[] =>
  issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];

/** Each fault that zod found in one section of the configuration, with its path. */
export const describeIssues = (section: string, issues: readonly z.core.$ZodIssue[]): string[] =>
  issues.flatMap((issue) =>
    // Zod's own message for a wrong key says only that it is wrong.
    (issue.code === 'invalid_key' ? issue.issues : [issue]).map(
      ({ message }) => `${z.core.toDotPath([section, ...issue.path])}: ${message}`,
    ),
  );

/** Parses what is sound in `input`, with defaults in place of the rest, so that later checks can find their faults. */
export const salvage = <Value>(schema: z.ZodType<Value>, input: unknown): Value => {
  const result = schema.safeParse(input ?? {});
  if (result.success) return result.data;
  // Settings are removed one at a time, since removing an item of a list changes the paths of the others.
  const [path = []] = result.error.issues.flatMap(pathsOf);
  return salvage(schema, without(input, path));
};

export const wrongSettings = (faults: readonly string[]): UsageError =>
  new UsageError(['The deployment settings are wrong:', ...new Set(faults)].join('\n  - '));

/** The faults of a check that throws them, as one message or as a list under a heading. */
export const faultsIn = (error: unknown): string[] => {
  if (!(error instanceof UsageError)) throw error;
  const [heading = '', ...faults] = error.message.split('\n  - ');
  return faults.length ? faults : [heading];
};
