import { PermanentError } from '../../core/errors.ts';
import type { ResourceEvent } from '../../fhir/event.ts';
import type { Resource } from '../../fhir/resource.ts';
import type { SubscriptionIndex } from '../../search/index.ts';
import type { Channel } from './channel.ts';

/** The part of a subscription that matching needs. It holds no secret. */
export interface Rule {
  readonly id: string;
  readonly criteria: string;
  readonly isOff?: boolean | undefined;
  /** In milliseconds since 1970. */
  readonly end?: number | undefined;
  readonly sendsDeletes?: boolean | undefined;
}

export interface Subscription extends Rule {
  readonly channel: Channel;
  readonly stripsVersion: boolean;
  readonly sendsLatestVersion: boolean;
  /** Unset where only time limits the retries. */
  readonly retryCount: number | undefined;
}

/** Names every problem, and quotes no secret. */
export class SubscriptionError extends PermanentError {
  override readonly name = 'SubscriptionError';
  readonly problems: readonly string[];

  constructor(id: unknown, problems: readonly string[]) {
    const subject = typeof id === 'string' ? `Subscription ${id.slice(0, 64)}` : 'The subscription';
    super('SUBSCRIPTION_REFUSED', `${subject} is refused: ${problems.join('; ')}`);
    this.problems = problems;
  }
}

/** Why the subscription gets nothing any more, if that is so. */
export const whyStopped = ({ isOff, end }: Rule, now = Date.now()): string | undefined => {
  if (isOff) return 'the subscription is off';
  return end !== undefined && end <= now ? 'the subscription has ended' : undefined;
};

/** Why the event is not for this subscription whatever its criteria say, if that is so. */
export const whyExcluded = (
  rule: Rule,
  { operation, subscriptionId }: Pick<ResourceEvent, 'operation' | 'subscriptionId'>,
  now = Date.now(),
): string | undefined => {
  if (subscriptionId !== undefined && subscriptionId !== rule.id) return 'the event is meant for another subscription';
  if (operation === 'delete' && !rule.sendsDeletes) return 'the subscription does not ask for deletes';
  return whyStopped(rule, now);
};

/**
 * The subscriptions that are notified of an event. `content` is unset for a deletion that came without its resource.
 */
export const matchingRules = (
  index: SubscriptionIndex<Rule>,
  event: ResourceEvent,
  content: Resource | undefined,
): Rule[] => {
  const now = Date.now();
  const candidates = content ? index.match(content) : index.matchIdentity(event.resourceType, event.id);
  return candidates.filter((rule) => !whyExcluded(rule, event, now));
};
