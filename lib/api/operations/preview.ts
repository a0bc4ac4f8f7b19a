import { z } from 'zod';
import { PermanentError } from '../../core/errors.ts';
import { eventsOfJson } from '../../fhir/decode.ts';
import { type ResourceEvent, resourceOf } from '../../fhir/event.ts';
import { formatReference } from '../../fhir/resource.ts';
import { splitBytes } from '../../hl7v2/splitter.ts';
import { identifyMessage } from '../../pipeline/ingest/ingest.ts';
import { readRule } from '../../pipeline/subscriptions/read.ts';
import { matchingRules, type Rule, whyExcluded } from '../../pipeline/subscriptions/subscription.ts';
import { CriteriaError, explain, parseCriteria, SubscriptionIndex } from '../../search/index.ts';
import { MAX_PREVIEW_LENGTH } from '../http.ts';
import { type Context, operation } from '../operation.ts';

const MAX_MESSAGES = 20;
const MAX_MISSES = 100;

const createMatcher = async ({ registry, settings }: Context) => {
  const { fhirServerUrl: baseUrl, timezone, searchParameters } = settings;
  const rules = (await registry.list()).flatMap(({ resource }) => {
    const rule = readRule({ ...resource });
    try {
      return { rule, criteria: parseCriteria(rule.criteria, { baseUrl, timezone, searchParameters }) };
    } catch (error) {
      // As in the match stage, criteria that name a removed parameter match nothing. The subscription's status says so.
      if (error instanceof CriteriaError) return [];
      throw error;
    }
  });
  const index = new SubscriptionIndex<Rule>();
  for (const { rule, criteria } of rules) index.add(rule.id, criteria, rule);

  return (events: readonly ResourceEvent[]) => {
    const matches: { subscription: string; resource: string }[] = [];
    const misses: { subscription: string; resource: string; reason: string }[] = [];
    for (const event of events) {
      const body = resourceOf(event);
      const resource = formatReference(event);
      const taken = new Set(matchingRules(index, event, body));
      for (const { id } of taken) matches.push({ subscription: id, resource });
      for (const each of rules) {
        if (misses.length === MAX_MISSES) break;
        if (!body || taken.has(each.rule) || each.criteria.types?.includes(event.resourceType) === false) continue;
        const unmet = explain(each.criteria, body).reasons.filter((part) => !part.matches);
        const reason = whyExcluded(each.rule, event) ?? unmet.map((part) => `${part.part}: ${part.reason}`).join('; ');
        misses.push({ subscription: each.rule.id, resource, reason });
      }
    }
    return { matches, misses };
  };
};

/**
 * Converts and matches messages as the pipeline would, but stores and sends nothing. With `latin1`, each character of
 * the text stands for one byte of a file.
 */
export const preview = operation({
  input: z.object({ text: z.string().max(MAX_PREVIEW_LENGTH), encoding: z.enum(['utf8', 'latin1']).default('utf8') }),
  async run({ text, encoding }, context) {
    const { converter } = context;
    const matchEvents = await createMatcher(context);
    const pieces = splitBytes(Buffer.from(text, encoding));
    const messages = pieces.slice(0, MAX_MESSAGES).map(({ bytes, error }) => {
      const message = encoding === 'utf8' ? bytes.toString() : bytes;
      const { key, controlId, type, feed, charset } = identifyMessage(converter, message);
      const identity = { key, controlId, type, feed, charset };
      try {
        if (error) throw error;
        const result = converter.convert(message);
        if (result.status === 'ignored') return { ...identity, outcome: 'ignored' } as const;
        const { json: bundle, warnings } = result;
        return { ...identity, outcome: 'converted', bundle, warnings, ...matchEvents(eventsOfJson(bundle)) } as const;
      } catch (fault) {
        if (!(fault instanceof PermanentError)) throw fault;
        const { code, message: reason, position } = fault;
        return { ...identity, outcome: 'refused', code, reason, position } as const;
      }
    });
    return { messages, omitted: pieces.length - messages.length };
  },
});
