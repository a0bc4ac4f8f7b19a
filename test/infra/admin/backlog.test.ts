import { jest } from '@jest/globals';

const count = jest.fn();
jest.unstable_mockModule('../../../lib/core/telemetry.ts', () => ({ count }));
const { measureBacklog } = await import('../../../lib/infra/admin/backlog.ts');

const DAY_MS = 86_400_000;
/** The age in days of each record, by partition, and where the group stands. */
const AGES = [
  [13, 9, 8, 6, 1],
  [12, 11, 2],
];
const COMMITTED = [1, 3];

const reader = {
  async pending(_, topic) {
    if (topic === 'gone') throw new Error('There is no topic');
    return AGES.map(({ length }, partition) => ({ partition, from: COMMITTED[partition], to: length }));
  },
  spans: async (_, { until }) =>
    AGES.map((ages) => ({ from: 0, to: ages.filter((age) => Date.now() - age * DAY_MS < until).length })),
};

test("what waits and is past half of its retention is counted, although another trigger's topic is gone", async () => {
  const consumers = ['gone', 'in'].map((topic) => ({ stage: `reads-${topic}`, topic }));
  await expect(measureBacklog({ reader, consumers, retentionDays: 14 })).rejects.toThrow('no topic');
  expect(count.mock.calls).toEqual([
    ['RecordsWaiting', 4, { stage: 'reads-in', topic: 'in' }],
    ['RecordsNearExpiry', 2, { stage: 'reads-in' }],
  ]);
});
