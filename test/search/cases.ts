import { explain, matches, parseCriteria, SubscriptionIndex } from '../../lib/search/index.ts';

/** One test a row of `[query, matches]`, through plain evaluation, the index and the explanation. */
const cases = (resource, rows, options = {}) =>
  test.each(rows)(`${resource.resourceType}?%s: %s`, (query, expected) => {
    const criteria = parseCriteria(`${resource.resourceType}?${query}`, options);
    const index = new SubscriptionIndex();
    index.add('s', criteria, 's');
    expect(matches(criteria, resource)).toBe(expected);
    expect(index.match(resource)).toEqual(expected ? ['s'] : []);
    expect(explain(criteria, resource).matches).toBe(expected);
  });

/** Queries that match, then queries that do not. */
export const table = (resource, matching, others, options = {}) =>
  cases(resource, [...matching.map((query) => [query, true]), ...others.map((query) => [query, false])], options);

export const observation = (fields) => ({ resourceType: 'Observation', ...fields });
export const patient = (fields) => ({ resourceType: 'Patient', ...fields });
export const concept = (system, code, display = undefined) => ({ coding: [{ system, code, display }] });

const nested = (before, after) => `${before.repeat(5000)}1${after.repeat(5000)}`;
const DEEP_LIST = nested('[', ']');

/** JSON that is nested 5,000 deep, in each way that it can come. */
export const TOO_DEEP = [
  nested('{"resourceType":"Bundle","type":"collection","entry":[{"resource":', '}]}'),
  `{"resourceType":"Patient","id":"deep","name":[{"given":${DEEP_LIST}}]}`,
  `{"payload":{"operationType":"UPDATE","payloadId":"Patient/deep","payloadVersion":${DEEP_LIST}}}`,
  JSON.stringify({
    payload: { operationType: 'UPDATE', payload: `{"resourceType":"Patient","id":"deep","name":${DEEP_LIST}}` },
  }),
];
