import { createReadStream } from 'node:fs';
import { PermanentError, UsageError } from '../core/errors.ts';
import { type JsonObject, objectsIn, parseJson } from '../fhir/json.ts';
import { asResource, type Resource } from '../fhir/resource.ts';
import { splitJson } from './json-splitter.ts';

export interface SubscriptionInFile {
  /** As it was written. Only its type has been checked. */
  readonly resource: Resource & { id: string };
  /** `file:line`. */
  readonly where: string;
}

/** A search's bundle may also hold an outcome. */
const resourcesIn = (resource: Resource): Resource[] =>
  resource.resourceType === 'Bundle'
    ? objectsIn(resource.entry as JsonObject[])
        .map((entry, index) => asResource(entry.resource, `Bundle.entry[${index}].resource`))
        .filter(({ resourceType }) => resourceType !== 'OperationOutcome')
    : [resource];

/**
 * Reads the Subscriptions in NDJSON, JSON, an array or a Bundle; `-` is stdin.
 * Throws a `UsageError` for anything else in the file.
 */
export const readSubscriptionsFile = async (
  path: string,
  nameUnnamed = (position: number) => `subscription-${position}`,
): Promise<SubscriptionInFile[]> => {
  const name = path === '-' ? 'stdin' : path;
  const found = new Map<unknown, SubscriptionInFile>();
  let where = name;
  try {
    for await (const texts of splitJson(path === '-' ? process.stdin : createReadStream(path)))
      for (const { bytes, line } of texts) {
        where = `${name}:${line}`;
        for (const resource of resourcesIn(asResource(parseJson(bytes)))) {
          if (resource.resourceType !== 'Subscription')
            throw new UsageError(`${where}: expected a Subscription, but found a ${resource.resourceType}`);
          const id = resource.id ?? nameUnnamed(found.size + 1);
          const earlier = found.get(id);
          if (earlier) throw new UsageError(`${where}: the id ${id} is already used at ${earlier.where}`);
          found.set(id, { resource: { ...resource, id }, where });
        }
      }
  } catch (error) {
    if (error instanceof PermanentError) throw new UsageError(`${where}: ${error.message}`);
    const { syscall, code } = error as NodeJS.ErrnoException;
    throw syscall ? new UsageError(`cannot read ${name} (${code})`) : error;
  }
  return [...found.values()];
};
