import { UsageError } from '../../../core/errors.ts';
import { clientProperties, isDialect } from '../../../infra/admin/client-properties.ts';
import { loadTarget, TARGET_HELP, TARGET_OPTIONS } from '../../../pipeline/config/target.ts';
import { groupIdOf, secretNameOf, topicNamed } from '../../../pipeline/topology/deployment.ts';
import { findStack, outputOf } from '../../../runtime/aws/stacks.ts';
import { findKafka } from '../../../runtime/kafka/client.ts';
import { type ExitCode, parseOptions } from '../command.ts';

export const help = `Usage: wardwire connection NAME [--format java|librdkafka] [--stack NAME] [--config FILE]

Prints the properties with which the outside client NAME, declared under deployment.clients, connects to Kafka. They
hold its password.

  --format NAME  java (the default), or librdkafka for kcat and the Python, .NET and Go clients
${TARGET_HELP}`;

export const run = async (args: string[]): Promise<ExitCode> => {
  const { values, positionals } = parseOptions(args, {
    ...TARGET_OPTIONS,
    format: { type: 'string', default: 'java' },
  });
  if (!isDialect(values.format)) throw new UsageError('--format takes java or librdkafka');
  const deployment = await loadTarget(values);
  const clients = new Map(Object.entries(deployment.clients));
  const [name = ''] = positionals;
  const client = clients.get(name);
  if (!client || positionals.length > 1)
    throw new UsageError(
      `name one client that deployment.clients declares. There are: ${[...clients.keys()].join(', ') || 'none'}`,
    );

  const clusterArn = outputOf(await findStack(deployment.dataStackName), 'ClusterArn');
  if (!clusterArn) throw new UsageError(`${deployment.name} is not deployed in this account and Region`);
  const kafkaSecretArn = secretNameOf(deployment, name);
  const { brokers, sasl } = await findKafka({
    clusterArn,
    kafkaSecretArn,
    kafkaAuth: 'scram-sha-512',
    compression: 'none',
  });

  const { produces, consumes, groupId = groupIdOf(deployment, name) } = client;
  for (const [verb, topics] of Object.entries({ write: produces, read: consumes }))
    if (topics.length) console.log(`# May ${verb}: ${topics.map((topic) => topicNamed(deployment, topic)).join(', ')}`);
  const login = sasl as { username: string; password: string };
  console.log(
    clientProperties(
      { ...login, brokers, groupId: consumes.length ? groupId : undefined, isProducer: produces.length > 0 },
      values.format,
    ),
  );
  return 0;
};
