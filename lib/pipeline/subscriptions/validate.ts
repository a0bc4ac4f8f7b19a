import { PermanentError } from '../../core/errors.ts';
import type { JsonObject } from '../../fhir/json.ts';
import { parseCriteria } from '../../search/index.ts';
import { channelProblems, type Policy } from './channel.ts';
import { strayExtensions } from './extensions.ts';
import { subscriptionOf } from './read.ts';
import { HIDDEN, hideSecrets } from './secrets.ts';
import { type Subscription, SubscriptionError } from './subscription.ts';

const MAX_SUBSCRIPTION_BYTES = 100_000;

export const criteriaProblems = (criteria: unknown, { fhirServerUrl: baseUrl, searchParameters }: Policy): string[] => {
  try {
    if (typeof criteria === 'string') parseCriteria(criteria, { baseUrl, searchParameters });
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
  problems.push(...strayExtensions(resource), ...criteriaProblems(resource.criteria, policy));
  const subscription = subscriptionOf(resource, problems);
  const { channel, sendsLatestVersion, isOff } = subscription;
  if (sendsLatestVersion && !policy.fhirServerUrl) problems.push('deliver-latest-version needs a FHIR server');
  // A subscription can be turned off even when its destination is no longer allowed, or is gone.
  if (!isOff) problems.push(...(await channelProblems(channel, policy)));
  if (problems.length) throw new SubscriptionError(resource.id, problems);
  return subscription;
};
