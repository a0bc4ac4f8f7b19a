import { relative } from 'node:path';
import type { FhirResource } from 'fhir/r4.d.ts';
import type { ApiClient } from '../../../api/client/client.ts';
import { sendMessages as sendThroughApi } from '../../../api/client/send.ts';
import { createConverter } from '../../../convert/converter.ts';
import { PermanentError, UsageError } from '../../../core/errors.ts';
import { loadConfig } from '../../../pipeline/config/load.ts';
import { compileSearchParameters } from '../../../search/custom.ts';
import { readSubscriptionsFile } from '../../../search/subscriptions-file.ts';
import { EXAMPLE_FEED, startExampleSubscriber } from '../../local/example.ts';
import { type Operator, operate } from '../../local/operator.ts';
import { type LocalPipeline, startPipeline } from '../../local/pipeline.ts';
import { sendMessages } from '../../local/sender.ts';
import { remark } from '../../text/terminal.ts';
import { messagesIn, sizeOf } from '../streams.ts';
import { createSecret, produceFile, readNamedFiles } from './extras.ts';
import { type LocalValues, toPipelineOptions } from './options.ts';

export interface Refusal {
  readonly where: string;
  readonly reason: string;
}

export interface Session {
  readonly pipeline: LocalPipeline;
  readonly operator: Operator;
  readonly subscriptionIds: readonly string[];
  /** What the example's subscriber has been sent, by reference. Empty without the example. */
  readonly held: ReadonlyMap<string, FhirResource>;
  /**
   * Sends the files. What cannot be cut into whole messages is refused. This process knows only the first configuration,
   * so give `api` if the pipeline may have been reloaded: it keys the messages by the configuration that is deployed.
   */
  send(api?: ApiClient): Promise<{ readonly sent: number; readonly refused: readonly Refusal[] }>;
}

const isMetric = (line: string) => line.startsWith('{"_aws"');

/** Starts a local pipeline with its subscriptions, and stops it when `use` is done. Wrong usage is found first. */
export const withSession = async <Result>(
  values: LocalValues,
  given: readonly string[],
  use: (session: Session) => Promise<Result>,
): Promise<Result> => {
  const options = toPipelineOptions(values);
  const files = values.example ? [relative('.', EXAMPLE_FEED), ...given] : given;
  if (values.subscriptions === '-' && files.includes('-'))
    throw new UsageError('the subscriptions and the messages cannot both come from stdin');
  await Promise.all(files.map(sizeOf));
  const { config } = await loadConfig(options.configFile);
  const converter = createConverter({ config, timezone: values.timezone });
  const searchParameters = compileSearchParameters(config.searchParameters);
  const own = values.subscriptions ? await readSubscriptionsFile(values.subscriptions) : [];
  const secrets = await readNamedFiles('--secret ARN=FILE', values.secret);
  const produced = await readNamedFiles('--produce TOPIC=FILE', values.produce);

  await using stack = new AsyncDisposableStack();
  const example = values.example
    ? await startExampleSubscriber((line) => remark(`  subscriber got ${line}`))
    : undefined;
  stack.defer(async () => example?.close());
  remark('Starting Kafka, and deploying the functions to it');
  const pipeline = await startPipeline({
    ...options,
    onProblem: (name, problem) => remark(`${name}: ${problem}`),
    onLog: (name, line) => values.logs && !isMetric(line) && remark(`${name}: ${line}`),
  });
  stack.defer(pipeline.stop);
  const operator = operate(pipeline, searchParameters);
  stack.defer(operator.close);
  await Promise.all(secrets.map(createSecret));
  const subscriptions = [...(example?.subscriptions ?? []), ...own.map(({ resource }) => resource)];
  await operator.subscriptions.seed(subscriptions).catch((error) => {
    throw error instanceof PermanentError ? new UsageError(error.message) : error;
  });

  return await use({
    pipeline,
    operator,
    subscriptionIds: subscriptions.map(({ id }) => id),
    held: example?.held ?? new Map(),
    async send(api) {
      for (const source of produced) await produceFile(operator, source);
      const refused: Refusal[] = [];
      const refuse = (where: string, reason: string) => refused.push({ where, reason });
      const messages = messagesIn(files, refuse);
      if (!api) return { sent: await sendMessages(operator, converter, messages), refused };
      let sent = 0;
      await sendThroughApi(api, messages, ({ where }, refusal) => (refusal ? refuse(where, refusal) : sent++));
      return { sent, refused };
    },
  });
};
