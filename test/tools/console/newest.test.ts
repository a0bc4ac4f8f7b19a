import { watchNewest } from '../../../lib/tools/console/actions/newest.ts';

// Years from this computer's clock.
const NOW = Date.UTC(2020, 0, 1);
const HOUR = 3_600_000;

const message = (offset, timestamp, origin = `in:0:${offset}`) => ({
  topic: 'in',
  partition: 0,
  offset,
  timestamp,
  origin,
});
const step = (origin, stage, at) => ({
  origin,
  stage,
  topic: `${stage}${origin}`,
  partition: 0,
  offset: 0,
  timestamp: at,
  at,
});

test('each refresh reads only the new audit, and forgets no step', async () => {
  const records = [message(1, NOW - HOUR), message(2, NOW)];
  const audit = [step('in:0:0', 'transform', NOW - HOUR), step('in:0:1', 'transform', NOW - HOUR)];
  audit.push(step('in:0:2', 'transform', NOW));
  const asked = [];
  const call = async (name, { since, origins }) => {
    if (name === 'read/tail') return { records };
    asked.push(since);
    return { steps: audit.filter(({ at, origin }) => at >= since && origins.includes(origin)) };
  };
  const newest = watchNewest({ call }, 50);
  const stages = async () =>
    [...(await newest()).steps.values()].map((steps) => steps.map(({ stage }) => stage).join());

  expect(await stages()).toEqual(['transform', 'transform']);
  records.push(message(3, NOW + 1));
  audit.push(step('in:0:1', 'store', NOW + 1), step('in:0:3', 'transform', NOW + 1));
  expect(await stages()).toEqual(['transform,store', 'transform', 'transform']);
  expect(asked[1]).toBeGreaterThan(NOW - 60_000);

  records.push(message(4, NOW + 2, 'in:0:0'));
  expect(await stages()).toEqual(['transform,store', 'transform', 'transform', 'transform']);
});
