import { serve } from '../../lib/tools/local/http.ts';

/**
 * A rest-hook endpoint that records what it is sent. Set `answer` to make it fail, wait or, by throwing, hang up:
 * `requests` has every attempt, and `delivered` those that it answered with 2xx.
 */
export const startSubscriber = async () => {
  const server = await serve(async ({ method, url, headers, body }) => {
    const text = body.toString();
    const request = { method, path: url, headers, text, resource: text ? JSON.parse(text) : undefined, at: Date.now() };
    subscriber.requests.push(request);
    const answer = await subscriber.answer(request);
    if (answer.status < 300) subscriber.delivered.push(request);
    return answer;
  });
  const subscriber = {
    ...server,
    requests: [],
    delivered: [],
    answer: (_request) => ({ status: 200 }),
    /** A Subscription whose notifications come to `/<id>/<Type>/<resource id>`. */
    subscription: (id, criteria, channel = {}) => ({
      resourceType: 'Subscription',
      id,
      status: 'requested',
      reason: 'A test',
      criteria,
      channel: { type: 'rest-hook', endpoint: `${server.url}/${id}`, payload: 'application/fhir+json', ...channel },
    }),
    /** The resources that were delivered for one subscription, in order of arrival. */
    resourcesOf: (id) =>
      subscriber.delivered.filter(({ path }) => path.split('/')[1] === id).map(({ resource }) => resource),
  };
  return subscriber;
};
