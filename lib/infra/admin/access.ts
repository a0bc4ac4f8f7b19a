import { KafkaClient } from '@aws-sdk/client-kafka';
import { LambdaClient } from '@aws-sdk/client-lambda';
import type { Admin } from 'kafkajs';
import { z } from 'zod';
import { zoneNamed } from '../../convert/datatypes/zone.ts';
import { readSettings, toEnvironment } from '../../core/settings.ts';
import { usernameOf } from '../../pipeline/topology/deployment.ts';
import { readSecret } from '../../runtime/aws/secrets.ts';
import { createAddressGuard } from '../../runtime/http/address-guard.ts';
import { type KafkaSettings, KeyPair } from '../../runtime/kafka/client.ts';
import { aclSchema } from './acl.ts';
import { applyAcls } from './apply-acls.ts';
import { associate, dismiss, findLeftovers, type Leftover } from './associate.ts';
import { checkClientKey } from './client-key.ts';
import type { Reconcile } from './custom-resource.ts';
import { asUser, type Identity, proveWrite } from './logins.ts';
import { persist } from './persist.ts';
import { provideTopics, requireTopics } from './topics.ts';
import { refuseChangedTriggers, triggerSchema } from './triggers.ts';

// CloudFormation hands every number over as text.
const count = z.coerce.number();

const propertiesSchema = z.object({
  Deployment: z.string(),
  ClusterKind: z.enum(['new', 'msk', 'self-managed']),
  Users: z.array(z.object({ name: z.string(), secretArn: z.string() })),
  Acls: z.array(aclSchema),
  OwnTopics: z.array(z.object({ name: z.string(), partitions: count })).default([]),
  ForeignTopics: z.array(z.string()).default([]),
  AuditTopic: z.string().optional(),
  Triggers: z.array(triggerSchema).default([]),
  ReplicationFactor: count,
  RetentionDays: count,
  Timezone: z.string().optional(),
  AllowedEndpoints: z.string().optional(),
});
export type AccessProperties = z.input<typeof propertiesSchema>;
type Properties = z.output<typeof propertiesSchema>;

// This much time is kept for the last attempt, so that the deployment reports its cause and not a bare timeout.
const LAST_ATTEMPT_MS = 45_000;
// Self-managed Kafka knows a new user at once, so a longer wait would only delay the error.
const SELF_MANAGED_PATIENCE_MS = 60_000;
// How long a call to AWS is retried. It is short, since the brokers may need ten minutes of the remaining time.
const CALL_PATIENCE_MS = 150_000;

/**
 * Checks the parameters' values. A template can check only their form, and a wrong one would stop a stage at its first
 * record.
 */
const checkParameters = ({ Timezone, AllowedEndpoints }: Properties): void => {
  if (Timezone) zoneNamed(Timezone);
  const environment = toEnvironment({ allowedEndpoints: AllowedEndpoints });
  createAddressGuard(readSettings(['allowedEndpoints'], environment).allowedEndpoints);
};

const checkKeys = async ({ Users, Triggers }: Properties): Promise<void> => {
  for (const { name, secretArn } of Users) {
    const hasTrigger = Triggers.some(({ stage }) => stage === name);
    checkClientKey(name, await readSecret(secretArn, KeyPair), hasTrigger);
  }
};

const formerPrincipalsOf = (
  { Deployment: name }: Properties,
  previous: Properties | undefined,
  leftovers: readonly Leftover[],
): string[] => [
  ...(previous?.Acls.map(({ principal }) => principal) ?? []),
  // A former admin keeps its ACLs, since MSK opens a topic to everyone once it has none.
  ...leftovers.flatMap(({ user }) => (user === 'admin' ? [] : `User:${usernameOf({ name }, user)}`)),
];

const configure =
  (goal: Properties, formerPrincipals: readonly string[]) =>
  async (admin: Admin, { principal, brokers }: Identity) => {
    const ownTopics = goal.OwnTopics.map(({ name }) => name);
    if (goal.ClusterKind === 'self-managed')
      await provideTopics(admin, goal.OwnTopics, {
        replicationFactor: goal.ReplicationFactor,
        retentionDays: goal.RetentionDays,
      });
    else
      await applyAcls(admin, {
        acls: goal.Acls,
        admin: principal,
        brokers,
        formerPrincipals,
        shared: goal.ClusterKind === 'msk' ? { ownTopics, foreignTopics: goal.ForeignTopics } : undefined,
      });
    await requireTopics(admin, ownTopics, goal.ForeignTopics);
  };

/** Makes the cluster ready for the triggers: users associated and able to log in, ACLs in force, topics writable. */
export const reconcileAccess =
  (settings: KafkaSettings, msk = new KafkaClient(), lambda = new LambdaClient()): Reconcile =>
  async (properties, oldProperties, deadline) => {
    const goal = propertiesSchema.parse(properties);
    const previous = propertiesSchema.safeParse(oldProperties).data;
    checkParameters(goal);
    const { clusterArn } = settings;
    const giveUpAt = Math.min(
      deadline - LAST_ATTEMPT_MS,
      clusterArn ? deadline : Date.now() + SELF_MANAGED_PATIENCE_MS,
    );
    const soon = () => Math.min(giveUpAt, Date.now() + CALL_PATIENCE_MS);
    const secretArns = goal.Users.map(({ secretArn }) => secretArn);

    if (previous)
      await persist('reading the triggers', soon(), () =>
        refuseChangedTriggers(lambda, goal.Deployment, goal.Triggers, previous.Triggers),
      );
    if (settings.kafkaAuth === 'mutual-tls') await persist('reading the private keys', soon(), () => checkKeys(goal));

    let leftovers: Leftover[] = [];
    if (clusterArn)
      await persist('associating secrets', soon(), async () => {
        leftovers = await findLeftovers(msk, clusterArn, goal.Deployment, secretArns);
        // A user that was created again has a new secret. The old secret has the same user name, so it must go first.
        const replaced = leftovers.filter(({ user }) => goal.Users.some(({ name }) => name === user));
        await dismiss(msk, clusterArn, replaced);
        await associate(msk, clusterArn, secretArns);
      });
    const formerPrincipals = formerPrincipalsOf(goal, previous, leftovers);
    await persist('setting up topics and ACLs as admin', giveUpAt, () =>
      asUser(settings, configure(goal, formerPrincipals)),
    );
    await Promise.all(
      goal.Users.map(({ name, secretArn }) =>
        persist(`logging in as ${name}`, giveUpAt, () => asUser({ ...settings, kafkaSecretArn: secretArn })),
      ),
    );
    if (!clusterArn) return;
    const { AuditTopic } = goal;
    const writer = goal.Users.find(({ name }) => name === 'transform');
    if (AuditTopic && writer)
      await persist(`writing to every copy of ${AuditTopic}`, giveUpAt, () =>
        proveWrite({ ...settings, kafkaSecretArn: writer.secretArn }, AuditTopic),
      );
    await dismiss(msk, clusterArn, leftovers);
  };
