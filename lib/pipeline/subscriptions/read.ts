import { isObject, type JsonObject } from '../../fhir/json.ts';
import { isId } from '../../fhir/resource.ts';
import { readChannel } from './channel.ts';
import { extensionReader, strayExtensions } from './extensions.ts';
import { type Rule, type Subscription, SubscriptionError } from './subscription.ts';

const STATUSES: readonly unknown[] = ['requested', 'active', 'error', 'off'];
const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

const ruleOf = (resource: JsonObject, problems: string[]): Rule => {
  const { resourceType, id, criteria, status = 'requested', end } = resource;
  if (resourceType !== 'Subscription') problems.push('resourceType must be "Subscription"');
  if (!isId(id)) problems.push('id must be made of letters, digits, "-" and "."');
  if (typeof criteria !== 'string') problems.push('criteria is required, such as "Observation?code=2339-0"');
  if (!STATUSES.includes(status)) problems.push(`status must be one of ${STATUSES.join(', ')}`);
  const endsAt = typeof end === 'string' && INSTANT.test(end) ? Date.parse(end) : Number.NaN;
  if (end !== undefined && Number.isNaN(endsAt)) problems.push('end must be an instant, such as 2030-01-31T00:00:00Z');
  return {
    id: id as string,
    criteria: criteria as string,
    isOff: status === 'off' || undefined,
    end: end === undefined ? undefined : endsAt,
    sendsDeletes: extensionReader(resource.channel, problems).one('sendDeletes'),
  };
};

/** As much as can be read, with what is wrong added to `problems`. */
export const subscriptionOf = (resource: JsonObject, problems: string[]): Subscription => {
  const extensions = extensionReader(resource.channel, problems);
  return {
    ...ruleOf(resource, problems),
    channel: readChannel(resource.channel, problems),
    stripsVersion: extensions.one('stripVersion') ?? false,
    sendsLatestVersion: extensions.one('latestVersion') ?? false,
    retryCount: extensions.one('retryCount'),
  };
};

const strictly =
  <Result>(read: (resource: JsonObject, problems: string[]) => Result) =>
  (resource: unknown): Result => {
    if (!isObject(resource)) throw new SubscriptionError(undefined, ['it must be a JSON object']);
    const problems = strayExtensions(resource);
    const result = read(resource, problems);
    if (problems.length) throw new SubscriptionError(resource.id, problems);
    return result;
  };

/** Reads what matching needs of an R4 Subscription, whatever its channel. The criteria are not parsed. */
export const readRule = strictly(ruleOf);

/** Reads an R4 Subscription. The criteria are not parsed, and the endpoint is not judged. */
export const readSubscription = strictly(subscriptionOf);
