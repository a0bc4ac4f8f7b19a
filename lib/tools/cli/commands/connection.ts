import { UsageError } from '../../../core/errors.ts';
import { clientProperties, isDialect } from '../../../infra/admin/client-properties.ts';
import { loadTarget } from '../../../pipeline/config/target.ts';
import { groupIdOf, secretNameOf, topicNamed } from '../../../pipeline/topology/deployment.ts';
import { findStack, outputOf } from '../../../runtime/aws/stacks.ts';
import { findKafka } from '../../../runtime/kafka/client.ts';
import type { ExitCode, Values } from '../command.ts';
import { TARGET_OPTIONS } from '../operating/options.ts';

export const operands = '[NAME]';

export const forms = ['NAME [options]'];

export const description = `\
Prints the properties with which the outside client NAME, declared under deployment.clients, connects to Kafka. They
hold its password.`;

export const OPTIONS = {
  format: { value: 'NAME', default: 'java', help: 'java, or librdkafka for kcat and the Python, .NET and Go clients' },
  ...TARGET_OPTIONS,
} as const;

export const run = async (values: Values<typeof OPTIONS>, [name = '']: string[]): Promise<ExitCode> => {
  if (!isDialect(values.format)) throw new UsageError('--format takes java or librdkafka');
  const deployment = await loadTarget(values);
  const clients = new Map(Object.entries(deployment.clients));
  const client = clients.get(name);
  if (!client)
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
