import { createSecureContext } from 'node:tls';
import { PermanentError } from '../../core/errors.ts';
import type { JsonObject } from '../../fhir/json.ts';
import { createAddressGuard } from '../../runtime/http/address-guard.ts';
import { parseCriteria } from '../../search/index.ts';
import { strayExtensions } from './extensions.ts';
import { subscriptionOf } from './read.ts';
import { HIDDEN, hideSecrets } from './secrets.ts';
import { type RestHook, type Subscription, SubscriptionError } from './subscription.ts';

const MAX_SUBSCRIPTION_BYTES = 100_000;

/** What a deployment lets its subscriptions do. */
export interface Policy {
  readonly allowedEndpoints: readonly string[];
  /** The pipeline's own topics, by any names. */
  readonly topics: Readonly<Record<string, string>>;
  /** Unset where Kafka cannot be asked. Delivery checks again, and parks what has no topic. */
  readonly topicExists?: ((topic: string) => Promise<boolean>) | undefined;
  readonly fhirServerUrl?: string | undefined;
}

/** Why a `message` subscription cannot use the topic, if that is so. */
export const whyTopicRefused = async (
  topic: string,
  { topics, topicExists }: Pick<Policy, 'topics' | 'topicExists'>,
): Promise<string | undefined> => {
  if (topic.startsWith('__') || Object.values(topics).includes(topic))
    return `the topic ${topic} belongs to the pipeline or to Kafka`;
  if (topicExists && !(await topicExists(topic)))
    return `the topic ${topic} does not exist, or is not among the deployment's subscriber topics`;
  return undefined;
};

const restHookProblems = ({ endpoint, oauth, tls }: RestHook, { allowedEndpoints }: Policy): string[] => {
  const guard = createAddressGuard(allowedEndpoints);
  const problems = Object.entries({ 'channel.endpoint': endpoint, tokenUrl: oauth?.tokenUrl }).flatMap(
    ([name, url]) => {
      const refusal = url && guard(new URL(url));
      return refusal ? `${name} ${refusal}` : [];
    },
  );
  if (!tls) return problems;
  if (endpoint.startsWith('http:')) problems.push('TLS settings need an HTTPS endpoint');
  try {
    createSecureContext({ cert: tls.certificate, key: tls.privateKey, passphrase: tls.passphrase });
  } catch (error) {
    problems.push(`the certificate and privateKey cannot be used (${(error as NodeJS.ErrnoException).code})`);
  }
  return problems;
};

const criteriaProblems = (criteria: unknown, baseUrl: string | undefined): string[] => {
  try {
    if (typeof criteria === 'string') parseCriteria(criteria, { baseUrl });
    return [];
  } catch (error) {
    if (error instanceof PermanentError) return [error.message];
    throw error;
  }
};

/** Reads a Subscription that is to be stored, and refuses all that could not be honoured. */
export const validateSubscription = async (resource: JsonObject, policy: Policy): Promise<Subscription> => {
  if (Buffer.byteLength(JSON.stringify(resource)) > MAX_SUBSCRIPTION_BYTES)
    throw new SubscriptionError(resource.id, [`it is larger than ${MAX_SUBSCRIPTION_BYTES} bytes`]);
  const problems = Object.entries(hideSecrets(resource).secrets).flatMap(([place, value]) =>
    value === HIDDEN ? `${place} needs its real value: a hidden one is only kept while the URLs stay the same` : [],
  );
  problems.push(...strayExtensions(resource), ...criteriaProblems(resource.criteria, policy.fhirServerUrl));
  const subscription = subscriptionOf(resource, problems);
  const { channel, sendsLatestVersion, isOff } = subscription;
  if (sendsLatestVersion && !policy.fhirServerUrl) problems.push('deliver-latest-version needs a FHIR server');
  // A subscription can be turned off even when its destination is no longer allowed, or is gone.
  if (!isOff && channel.type === 'rest-hook') problems.push(...restHookProblems(channel, policy));
  const refusal =
    !isOff && channel.type === 'message' && channel.topic && (await whyTopicRefused(channel.topic, policy));
  if (refusal) problems.push(refusal);
  if (problems.length) throw new SubscriptionError(resource.id, problems);
  return subscription;
};
