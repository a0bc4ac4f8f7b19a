import { randomUUID } from 'node:crypto';
import type { Subscription } from 'fhir/r4.d.ts';
import { type Connected, connect } from '../../../api/client/connect.ts';
import { listSubscriptions } from '../../../api/client/status.ts';
import { PermanentError, UsageError } from '../../../core/errors.ts';
import { isId } from '../../../fhir/resource.ts';
import { readSubscriptionsFile } from '../../../search/subscriptions-file.ts';
import { formatBlock, formatCount, formatTable, printable, printJson, remark } from '../../text/terminal.ts';
import type { ExitCode, Values } from '../command.ts';
import { connectToChange } from '../operating/confirm.ts';
import { PIPELINE_OPTIONS, refuseOptions } from '../operating/options.ts';

export const operands = '[ACTION] [FILE|ID...]';

export const forms = [
  '[list] [options]',
  'add [FILE...] [options]',
  "add --criteria TEXT --endpoint URL [--id ID] [--header 'NAME: VALUE']... [options]",
  'test|pause|resume|remove ID... [options]',
];

export const description = `\
add      Stores FHIR R4 Subscriptions (JSON, NDJSON or a Bundle), or a rest-hook made from the options. One whose id
         is taken replaces the earlier one.
test     Sends a synthetic notification, and shows the answer.
pause    Parks its notifications until resume.
resume   Ends a pause, or a wait between retries.
remove   Deletes it. What is parked for it goes to the error archive.`;

export const OPTIONS = {
  criteria: { value: 'TEXT', help: 'For add: what to be told of, such as Observation?status=final' },
  endpoint: { value: 'URL', help: 'For add: where to send it' },
  id: { value: 'ID', help: "For add: the subscription's id (default: a random one)" },
  header: { value: 'TEXT', isRepeatable: true, help: "For add: a header to send, as 'NAME: VALUE'" },
  ...PIPELINE_OPTIONS,
} as const;

interface Done {
  readonly data: unknown;
  readonly text: string;
  readonly hasFailed?: boolean;
}

const pathOf = (id: string): string => {
  if (!isId(id)) throw new PermanentError('SUBSCRIPTION_REFUSED', 'an id has only letters, digits, "-" and "."');
  return `Subscription/${id}`;
};

const ACTIONS: Readonly<Record<string, (pipeline: Connected, id: string) => Promise<Done>>> = {
  async test(pipeline, id) {
    const data = await pipeline.call('change/test', { id });
    const { isDelivered, summary, ms, body } = data;
    const text = printable(`${id}: ${isDelivered ? 'delivered' : 'FAILED'}, ${summary} (${ms} ms)`);
    return { data: { id, ...data }, text: body ? `${text}\n${formatBlock(body)}` : text, hasFailed: !isDelivered };
  },
  async pause(pipeline, id) {
    return { data: await pipeline.call('change/pause', { id }), text: printable(`Paused ${id} on ${pipeline.name}.`) };
  },
  async resume(pipeline, id) {
    const data = await pipeline.call('change/resume', { id });
    const parked = data.parked ? ` Still to be delivered: ${formatCount(data.parked, 'parked notification')}.` : '';
    return { data, text: printable(`Resumed ${id} on ${pipeline.name}.${parked}`) };
  },
  async remove(pipeline, id) {
    return {
      data: await pipeline.call('change/remove', { id }),
      text: printable(`Removed ${id} from ${pipeline.name}.`),
    };
  },
};

/** Does each in turn. One that is refused does not stop the rest. */
const doEach = async (
  jobs: readonly (readonly [string, () => Promise<Done>])[],
  { json }: Values<typeof OPTIONS>,
): Promise<ExitCode> => {
  let exitCode: ExitCode = 0;
  for (const [where, job] of jobs) {
    try {
      const { data, text, hasFailed } = await job();
      if (json) printJson(data);
      else console.log(text);
      if (hasFailed) exitCode = 1;
    } catch (error) {
      if (!(error instanceof PermanentError)) throw error;
      remark(`wardwire: ${where}: ${error.message}`);
      exitCode = 1;
    }
  }
  return exitCode;
};

const toAdd = async (files: readonly string[], { criteria, endpoint, id, header }: Values<typeof OPTIONS>) => {
  if ((criteria ?? endpoint ?? id ?? header) === undefined)
    return (
      await Promise.all((files.length ? files : ['-']).map((file) => readSubscriptionsFile(file, () => randomUUID())))
    ).flat();
  if (files.length || !criteria || !endpoint)
    throw new UsageError('give either files, or both --criteria and --endpoint');
  const channel = { type: 'rest-hook', endpoint, payload: 'application/fhir+json', header };
  const resource = {
    resourceType: 'Subscription',
    id: id ?? randomUUID(),
    status: 'requested',
    reason: criteria,
    criteria,
    channel,
  };
  return [{ resource, where: 'add' }];
};

const add = async (files: readonly string[], values: Values<typeof OPTIONS>): Promise<ExitCode> => {
  const given = await toAdd(files, values);
  if (!given.length) throw new UsageError('the input holds no Subscription');
  const pipeline = await connectToChange(values);
  const store = async (resource: { id: string }): Promise<Done> => {
    const data = await pipeline.fhir<Subscription>('PUT', pathOf(resource.id), resource);
    return { data, text: `${data.meta?.versionId === '1' ? 'Added' : 'Replaced'} ${data.id} on ${pipeline.name}.` };
  };
  return doEach(
    given.map(({ resource, where }) => [where, () => store(resource)]),
    values,
  );
};

const list = async (values: Values<typeof OPTIONS>): Promise<ExitCode> => {
  const views = await listSubscriptions(await connect(values));
  const rows = views.map(({ resource: { id, status, criteria, channel }, isPaused, parked }) => [
    id,
    isPaused ? 'paused' : status,
    parked,
    criteria,
    channel.endpoint,
  ]);
  if (!views.length) remark('There are no subscriptions. `wardwire subscriptions add` makes one.');
  else if (values.json) views.forEach(printJson);
  else console.log(formatTable(['ID', 'STATUS', 'PARKED', 'CRITERIA', 'ENDPOINT'], rows));
  return 0;
};

export const run = async (values: Values<typeof OPTIONS>, [name = 'list', ...rest]: string[]): Promise<ExitCode> => {
  if (name === 'add') return add(rest, values);
  refuseOptions(name, values, ['criteria', 'endpoint', 'id', 'header']);
  if (name === 'list') {
    if (rest.length) throw new UsageError(`did not expect "${rest[0]}". --help gives the usage`);
    return list(values);
  }
  const action = Object.hasOwn(ACTIONS, name) ? ACTIONS[name] : undefined;
  if (!action) throw new UsageError(`there is no action "${name}": use add, list, test, pause, resume or remove`);
  if (!rest.length) throw new UsageError(`name a subscription, as in \`wardwire subscriptions ${name} lab-results\``);
  const pipeline = await connectToChange(values);
  return doEach(
    rest.map((id) => [id, () => action(pipeline, id)]),
    values,
  );
};
