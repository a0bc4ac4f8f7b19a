import { progressOf } from '../../../lib/tools/console/actions/progress.ts';

const step = (stage, offset, rest) => ({ stage, topic: stage, partition: 0, offset, result: 'handled', ...rest });
const delivery = (offset, outcome) => step('deliver', offset, { note: { outcome } });
const stored = (...resources) => step('store', 0, { note: { resources } });

const STORED = [step('transform', 1, { outputs: 1 }), stored('Patient/a', 'Encounter/b'), step('match', 0, {})];
const MATCHED = [...STORED, step('match', 1, { outputs: 2 })];
const FAILED = step('transform', 0, { result: 'failed', errorId: 'open' });
const REPLAYED = { ...FAILED, errorId: 'replayed' };

test.each([
  ['no step', [], 'on its way'],
  ['a resource still to match', STORED, 'on its way'],
  ['no change to its chart', [STORED[0], stored()], 'nothing to deliver'],
  ['no match', [...STORED, step('match', 1, {})], 'nothing to deliver'],
  ['one of two deliveries', [...MATCHED, delivery(0, 'delivered')], 'on its way'],
  ['one delivery noted twice', [...MATCHED, delivery(0, 'delivered'), delivery(0, 'delivered')], 'on its way'],
  ['a parked delivery', [...MATCHED, delivery(0, 'delivered'), delivery(1, 'parked')], '1 parked'],
  ['a retry', [...MATCHED, delivery(0, 'parked'), delivery(0, 'delivered'), delivery(1, 'delivered')], '2 delivered'],
  [
    'a delivery given up',
    [...MATCHED, delivery(0, 'parked'), step('deliver', 0, { result: 'failed' })],
    'failed in deliver',
  ],
  ['an open error', [FAILED], 'failed in transform'],
  ['a replay that waits', [REPLAYED], 'on its way'],
  ['a replay that is done', [REPLAYED, ...MATCHED, delivery(0, 'delivered'), delivery(1, 'delivered')], '2 delivered'],
  ['an ignored type', [step('transform', 0, { note: { ignored: true } })], 'ignored'],
])('a message with %s', (_, steps, text) => {
  expect(progressOf(steps, new Set(['replayed'])).text).toBe(text);
});
