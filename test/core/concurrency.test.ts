import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { limitByKey, mapPooled } from '../../lib/core/concurrency.ts';

test('a pool gives results in the order of the items, and runs no more than its width', async () => {
  let [running, most] = [0, 0];
  const results = await mapPooled([3, 1, 2, 0], 2, async (turns, index) => {
    most = Math.max(most, ++running);
    for (let turn = 0; turn < turns; turn++) await nextTurn();
    running--;
    return `${index}:${turns}`;
  });
  expect({ results, most }).toEqual({ results: ['0:3', '1:1', '2:2', '3:0'], most: 2 });
});

test('after a failure a pool starts nothing, and throws that failure once nothing is running', async () => {
  const seen: string[] = [];
  const mapping = mapPooled(['slow', 'bad', 'waiting'], 2, async (item) => {
    if (item === 'slow') await nextTurn();
    seen.push(item);
    throw new Error(item);
  });
  await expect(mapping).rejects.toThrow('bad');
  expect(seen).toEqual(['bad', 'slow']);
});

test('a key that is at its limit holds up no other key, and goes on after a failure', async () => {
  const limit = limitByKey(1);
  const gate = Promise.withResolvers<void>();
  const seen: string[] = [];
  const first = limit('a', () => gate.promise);
  const second = limit('a', async () => seen.push('a'));
  await limit('b', async () => seen.push('b'));
  expect(seen).toEqual(['b']);
  gate.reject(new Error('failed'));
  await expect(first).rejects.toThrow('failed');
  await second;
  expect(seen).toEqual(['b', 'a']);
});
