// Checks one route by itself.
import type { Deployment } from '../../topology/deployment.ts';
import { shortName, topicName } from '../../topology/deployment-schema.ts';
import { isReservedName } from '../../topology/stages.ts';
import { compileSchema } from '../codecs/avro.ts';
import { encodingFault } from '../codecs/text.ts';
import { type Destination, destinationsOf, formatsOf, type RouteDefinition } from '../definition.ts';
import type { FormatSpec } from '../formats.ts';
import type { RoutePlan } from './resolve.ts';

const MAX_GROUP_ID = 200;

/** The fault if `isWrong`, as a list to spread. */
export const when = (isWrong: unknown, fault: string): string[] => (isWrong ? [fault] : []);

export const nameFaults = ({ name, definition, ...plan }: RoutePlan, { clients }: Deployment): string[] => [
  ...(shortName.safeParse(name).error?.issues ?? []).map(({ message }) => `for its name, ${message}`),
  ...when(isReservedName(name), 'a built-in function has this name: rename it'),
  ...when(definition.kind === 'route' && Object.hasOwn(clients, name), 'an outside client has this name: rename one'),
  ...[...plan.reads, ...plan.writes].flatMap((topic) =>
    (topicName.safeParse(topic).error?.issues ?? []).map(({ message }) => `for the topic "${topic}", ${message}`),
  ),
  ...when(
    plan.reads.some((topic, index) => `${plan.groupId}${index ? `.${topic}` : ''}`.length > MAX_GROUP_ID),
    `with its name or a topic added, its group id is past ${MAX_GROUP_ID} characters: shorten groupId`,
  ),
];

const formatFaults = (format: FormatSpec, { settings }: RoutePlan): string[] => {
  if (!format.kind) return ['call each format, as in json()'];
  if (format.kind === 'text') return [encodingFault(format.encoding) ?? []].flat();
  if (format.kind === 'json' || format.kind === 'smileMessage')
    return when(format.schema && !format.schema.safeParseAsync, `${format.kind}() takes a zod schema`);
  if (format.kind !== 'avro') return [];
  const faults = when(!settings.schemaRegistry, 'avro() needs a registry: add .with({ schemaRegistry: { url } })');
  try {
    compileSchema(format.schema);
    return faults;
  } catch (error) {
    return [...faults, `its Avro schema is wrong: ${(error as Error).message}`];
  }
};

const destinationFaults = ({ topic, key, partition, headers, ...others }: Destination): string[] =>
  [
    ...when(
      typeof key !== 'function' && key != null && !(typeof key === 'string' && key),
      'key takes text, a function or null',
    ),
    ...when(
      typeof partition !== 'function' && partition !== undefined && !(Number.isInteger(partition) && partition >= 0),
      'partition takes a whole number from 0, or a function',
    ),
    ...when(
      Object.keys(headers ?? {}).some((name) => name.startsWith('wardwire-')),
      'headers named wardwire-* are ours',
    ),
    ...Object.keys(others).flatMap((name) =>
      when(name !== 'kind' && name !== 'format', `use key, partition or headers, not ${name}`),
    ),
  ].map((fault) => `to ${topic}: ${fault}`);

const stepFaults = ({ topics, format, steps }: RouteDefinition): string[] => {
  const kinds = steps.map(({ kind }) => kind);
  const beforeStore = kinds.slice(0, Math.max(0, kinds.lastIndexOf('store')));
  return [
    ...when(!topics.length, 'name a topic to read'),
    ...when(!steps.length, 'it does nothing: add a step, such as .to(topic) or .run(function)'),
    ...steps.flatMap((step) =>
      when('call' in step && typeof step.call !== 'function', `${step.kind} takes a function`),
    ),
    // A stored bundle is identified by its record, so a second bundle from one record would be taken for a repeat.
    ...when(
      beforeStore.some((kind) => kind === 'store' || kind === 'flatMap') ||
        (beforeStore.length && format.kind === 'resourceMessage'),
      "store takes one bundle for each record. Send several with .to('bundles') instead",
    ),
  ];
};

export const routeFaults = (plan: RoutePlan): string[] => {
  const { definition } = plan;
  return [
    ...(definition.kind === 'route' ? stepFaults(definition) : []),
    ...formatsOf(definition).flatMap((format) => formatFaults(format, plan)),
    ...destinationsOf(definition).flatMap(destinationFaults),
  ];
};
