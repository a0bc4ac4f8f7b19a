import type { ResourceEvent } from '../../fhir/event.ts';
import type { Resource } from '../../fhir/resource.ts';
import type { SubscriptionIndex } from '../../search/index.ts';
import { type Rule, whyExcluded } from './subscription.ts';

/** Who is told of an event. `content` is unset for a deletion that came without its resource. */
export const matchingRules = (
  index: SubscriptionIndex<Rule>,
  event: ResourceEvent,
  content: Resource | undefined,
): Rule[] => {
  const now = Date.now();
  const candidates = content ? index.match(content) : index.matchIdentity(event.resourceType, event.id);
  return candidates.filter((rule) => !whyExcluded(rule, event, now));
};
