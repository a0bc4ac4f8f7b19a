import { resolve } from 'node:path';
import { PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { createConverter } from '../../lib/convert/converter.ts';
import { environmentOf } from '../../lib/tools/local/lambda/specs.ts';
import { operate } from '../../lib/tools/local/operator.ts';
import { startPipeline } from '../../lib/tools/local/pipeline.ts';
import { sendMessages } from '../../lib/tools/local/sender.ts';
import { waitFor } from '../../lib/tools/local/wait.ts';

export { waitFor };

/** The same parameter for each built-in stage, such as `forEachStage('TimeoutSeconds', 10)`. */
export const forEachStage = (name, value) =>
  Object.fromEntries(['Transform', 'Store', 'Match', 'Deliver', 'ForwardErrors'].map((stage) => [stage + name, value]));

/**
 * The deployed app on real Kafka. It takes the options of `startPipeline`, and `subscriptions`. Unless told otherwise
 * it has three partitions and the zone UTC. Set WARDWIRE_TEST_LOGS=1 to see what functions print.
 */
export const startTestPipeline = async ({ subscriptions = [], ...options } = {}) => {
  const logs = [];
  const problems = [];
  const keep = (list) => (name, line) => {
    list.push({ name, line });
    if (process.env.WARDWIRE_TEST_LOGS && !line.startsWith('{"_aws"')) process.stderr.write(`${name}: ${line}\n`);
  };
  const local = await startPipeline({
    ...options,
    deployment: { partitions: 3, ...options.deployment },
    // On a busy machine any answer can take a second, and one that is not waited for is sent twice.
    parameters: { Timezone: 'UTC', DeliveryPatienceSeconds: 25, ...options.parameters },
    onLog: keep(logs),
    onProblem: keep(problems),
  });
  const operator = operate(local);
  const { cluster, gateway } = local;
  const secretOf = (user) => [...local.logins].find(([, { username }]) => username.replace(/^.*?-/, '') === user);

  const pipeline = {
    ...operator,
    local,
    cluster,
    gateway,
    api: local.api,
    reload: local.reload,
    topics: operator.settings.topics,
    /** `{name, line}` for all that functions print, metrics included. */
    logs,
    /** `{name, line}` for each new reason why a function's batches fail. */
    problems,
    alerts: gateway.alerts,

    function: (name) => local.fleet.functions.get(name),
    poller: (name) => local.fleet.pollers.find(({ spec }) => spec.target.spec.name === name),
    /** The SCRAM login that a stage or an outside client, such as `transform`, was made with. */
    login: (user) => secretOf(user)[1],

    /** Changes a user's secret and, unless `secretOnly`, its password on the brokers. */
    async changePassword(user, password, { secretOnly = false } = {}) {
      const [SecretId, { username }] = secretOf(user);
      const SecretString = JSON.stringify({ username, password });
      await new SecretsManagerClient().send(new PutSecretValueCommand({ SecretId, SecretString }));
      if (!secretOnly) await cluster.setPassword({ username, password });
    },

    /** What the template's container would start with, held to its task role. */
    task() {
      const { site } = local.fleet;
      const [{ properties, stackName }] = site.deployment.ofType('AWS::ECS::TaskDefinition');
      const [{ Environment, Image }] = properties.ContainerDefinitions;
      const variables = Object.fromEntries(Environment.map(({ Name, Value }) => [Name, Value]));
      const env = environmentOf({ name: `${stackName}-task`, roleArn: properties.TaskRoleArn, variables }, site);
      return { env, directory: resolve(site.assembly.directory, `asset.${Image.split(':').at(-1)}`) };
    },

    /** Sends HL7 messages (text or bytes, one each), keyed as our own senders key them. */
    async send(messages) {
      // Not `loadConfig`, whose hooks Jest refuses.
      const converter = createConverter({ config: options.configFile && (await import(options.configFile)).default });
      await sendMessages(
        operator,
        converter,
        [messages].flat().map((message) => ({ bytes: Buffer.from(message) })),
      );
    },
    /** Writes `{topic, key, value, headers, partition}` records as they are. */
    produce: (records) => operator.producer.send([records].flat()),

    async read(topic) {
      const records = [];
      await operator.scan(topic, (record) => records.push(record));
      return records.sort((one, other) => one.partition - other.partition || one.offset - other.offset);
    },

    /** The archive's errors, oldest first. `value` is base64. */
    // One at a time: moto serves no more, and a request's wait for a socket counts against its timeout.
    errors: async () => Array.fromAsync(await operator.archive.list(), (summary) => operator.archive.read(summary)),

    /** Waits until no function lags and, unless `ignoreParked`, nothing is parked. */
    async drained({ ignoreParked = false, timeoutMs = 240_000 } = {}) {
      const isDrained = async () => {
        const { isIdle, lag, parked } = await operator.backlog();
        if (isIdle && (ignoreParked || !parked)) return true;
        throw new Error(JSON.stringify({ lag: Object.fromEntries(lag), parked, problems: problems.slice(-3) }));
      };
      await waitFor('the pipeline to drain', isDrained, { timeoutMs });
    },

    /** Fails where a function made an AWS call that its role does not allow. */
    async stop() {
      operator.close();
      await local.stop();
      const denied = new Set(
        local.denials.map(({ caller, action, resource }) => `${caller}: ${action} on ${resource}`),
      );
      if (denied.size) throw new Error(`IAM would deny:\n${[...denied].join('\n')}`);
    },
  };
  if (subscriptions.length) await operator.subscriptions.seed(subscriptions);
  return pipeline;
};
