import { settle } from '../../../lib/tools/cli/local/settle.ts';

const backlog = (lag, parked) => ({
  lag: new Map([['deliver', lag]]),
  parked,
  subscriptions: new Map([['lab', { parked, error: 'it answered 503' }]]),
  isIdle: lag === 0,
});

test('waits as long as things move, however little patience it has', async () => {
  const states = [backlog(3, 0), backlog(0, 3), backlog(0, 1), backlog(0, 0)];
  expect(await settle({ backlog: async () => states.shift() }, 25)).toBeUndefined();
});

test('gives up on a subscriber that stays down, though retries keep stirring the topic', async () => {
  let round = 0;
  const left = await settle({ backlog: async () => backlog(round++ % 2, 2) }, 200);
  expect(left).toContain('2 parked for lab (it answered 503)');
});
