import { PermanentError, UsageError } from '../../core/errors.ts';
import { type ResourceEvent, resourceOf } from '../../fhir/event.ts';
import { formatReference, type Resource } from '../../fhir/resource.ts';
import { readRule } from '../../pipeline/subscriptions/read.ts';
import { matchingRules, type Rule, SubscriptionError, whyExcluded } from '../../pipeline/subscriptions/subscription.ts';
import { isDecidedByIdentity } from '../../search/criteria.ts';
import {
  type Criteria,
  type CriteriaOptions,
  explain,
  parseCriteria,
  type Reason,
  SubscriptionIndex,
} from '../../search/index.ts';
import { readSubscriptionsFile } from '../../search/subscriptions-file.ts';
import { printable } from '../text/terminal.ts';

interface ParsedRule {
  readonly rule: Rule;
  readonly criteria: Criteria;
}

/** Throws a `UsageError` that names every subscription at fault. */
export const loadRules = async (file: string, options: CriteriaOptions): Promise<ParsedRule[]> => {
  const faults: string[] = [];
  const rules = (await readSubscriptionsFile(file)).flatMap(({ resource, where }) => {
    try {
      const rule = readRule(resource);
      return { rule, criteria: parseCriteria(rule.criteria, options) };
    } catch (error) {
      if (!(error instanceof PermanentError)) throw error;
      faults.push(
        `${where}: ${error instanceof SubscriptionError ? '' : `Subscription ${resource.id}: `}${error.message}`,
      );
      return [];
    }
  });
  if (faults.length) throw new UsageError(faults.join('\n'));
  return rules;
};

const contentOf = (event: ResourceEvent): Resource | undefined => {
  const resource = resourceOf(event);
  if (resource || event.operation === 'delete') return resource;
  throw new PermanentError('EVENT_WITHOUT_RESOURCE', 'The message has no payload, and this command reads no server');
};

/** Gives an event's lines of output: one for each match. */
export const matcher = (rules: readonly ParsedRule[]) => {
  const index = new SubscriptionIndex<Rule>();
  for (const { rule, criteria } of rules) index.add(rule.id, criteria, rule);
  return (event: ResourceEvent): string => {
    // Ids and types hold nothing that JSON would escape.
    const ending = `","resource":"${formatReference(event)}"}\n`;
    let lines = '';
    for (const rule of matchingRules(index, event, contentOf(event))) lines += `{"subscription":"${rule.id}${ending}`;
    return lines;
  };
};

const reasonsFor = ({ rule, criteria }: ParsedRule, event: ResourceEvent, content?: Resource): readonly Reason[] => {
  const { resourceType, id } = event;
  const exclusion = whyExcluded(rule, event);
  const reasons =
    content || isDecidedByIdentity(criteria)
      ? explain(criteria, content ?? { resourceType, id }, { showValues: true }).reasons
      : [{ part: criteria.text, matches: false, reason: 'the deletion comes without the resource' }];
  return exclusion ? [{ part: 'Subscription', matches: false, reason: exclusion }, ...reasons] : reasons;
};

/** Gives an event's lines of output: one for each subscription. */
export const explainer =
  (rules: readonly ParsedRule[]) =>
  (event: ResourceEvent): string => {
    const content = contentOf(event);
    const lines = rules.map((parsed) => {
      const reasons = reasonsFor(parsed, event, content);
      const matches = reasons.every((reason) => reason.matches);
      return `${printable(JSON.stringify({ subscription: parsed.rule.id, resource: formatReference(event), matches, reasons }))}\n`;
    });
    return lines.join('');
  };
