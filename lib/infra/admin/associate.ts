import {
  BatchAssociateScramSecretCommand,
  BatchDisassociateScramSecretCommand,
  type KafkaClient,
  KafkaServiceException,
  paginateListScramSecrets,
} from '@aws-sdk/client-kafka';
import { OutageError } from '../../core/errors.ts';
import { logger } from '../../core/telemetry.ts';
import { secretNameOf } from '../../pipeline/topology/deployment.ts';

const SECRETS_PER_CALL = 10;
const REFUSED = 'SECRET_REFUSED';

/**
 * A refusal counts as an outage, since MSK can refuse a secret that is only seconds old. MSK's reason names only ARNs,
 * so it is safe to pass on.
 */
const refusal = (reason: string) => new OutageError(REFUSED, `MSK refused a secret. ${reason}`);

const explain = (error: unknown): never => {
  if (!(error instanceof KafkaServiceException)) throw error;
  throw error.name === 'BadRequestException'
    ? refusal(error.message)
    : new OutageError('AWS_CALL_FAILED', `MSK answered ${error.name}: ${error.message}`);
};

export const listAssociated = async (client: KafkaClient, ClusterArn: string): Promise<Set<string>> => {
  const pages = await Array.fromAsync(paginateListScramSecrets({ client }, { ClusterArn }));
  return new Set(pages.flatMap(({ SecretArnList = [] }) => SecretArnList));
};

const change =
  (shouldBeAssociated: boolean) =>
  async (client: KafkaClient, ClusterArn: string, secretArns: readonly string[]): Promise<void> => {
    if (!secretArns.length) return;
    const associated = await listAssociated(client, ClusterArn);
    const pending = secretArns.filter((arn) => associated.has(arn) !== shouldBeAssociated);
    while (pending.length) {
      const input = { ClusterArn, SecretArnList: pending.splice(0, SECRETS_PER_CALL) };
      // A secret that MSK refuses is reported inside a successful answer.
      const { UnprocessedScramSecrets = [] } = shouldBeAssociated
        ? await client.send(new BatchAssociateScramSecretCommand(input)).catch(explain)
        : await client.send(new BatchDisassociateScramSecretCommand(input)).catch(explain);
      const refusals = UnprocessedScramSecrets.map(({ SecretArn, ErrorMessage }) => `${SecretArn}: ${ErrorMessage}`);
      if (refusals.length) throw refusal(refusals.join('; '));
    }
  };

export const associate = change(true);
const disassociate = change(false);

export interface Leftover {
  readonly user: string;
  readonly secretArn: string;
}

/** Finds this deployment's secrets that are still associated but no longer wanted, such as those of a deleted stack. */
export const findLeftovers = async (
  client: KafkaClient,
  clusterArn: string,
  name: string,
  wanted: readonly string[],
): Promise<Leftover[]> => {
  const ours = new RegExp(`:secret:${secretNameOf({ name }, '([a-z0-9-]+)')}-\\w{6}$`);
  return [...(await listAssociated(client, clusterArn))].flatMap((secretArn) => {
    const user = ours.exec(secretArn)?.[1];
    return user && !wanted.includes(secretArn) ? { user, secretArn } : [];
  });
};

/**
 * Disassociates the secrets. If MSK refuses one, as it does a deleted secret, that is only logged: it must not block
 * every later deployment, and the user loses its ACLs anyway.
 */
export const dismiss = async (client: KafkaClient, clusterArn: string, leftovers: readonly Leftover[]) => {
  for (const { secretArn } of leftovers)
    await disassociate(client, clusterArn, [secretArn]).catch((error: unknown) => {
      if (!(error instanceof OutageError && error.code === REFUSED)) throw error;
      logger.warn(error.message);
    });
};
