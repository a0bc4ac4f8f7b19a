// The local table never throttles, so these clients stand in for one that does part of each batch.
import { expect, test } from '@jest/globals';
import { openChartTable } from '../../../lib/pipeline/store/chart-table.ts';
import { type Table, writeAll } from '../../../lib/runtime/aws/table.ts';

const KEYS = ['a', 'b', 'c'].map((sk) => ({ pk: 'p', sk }));

const tableThat = (answer: (requested) => object) =>
  ({ name: 't', client: { send: async ({ input }) => answer(input.RequestItems.t) } }) as Table;

test('writes again only what the table left unprocessed', async () => {
  const written: unknown[] = [];
  const table = tableThat(([first, ...rest]) => {
    written.push(first.PutRequest.Item);
    return { UnprocessedItems: { t: rest } };
  });
  await writeAll(table, { put: KEYS });
  expect(written).toEqual(KEYS);
});

test('reads again only what the table left unprocessed', async () => {
  const table = tableThat(({ Keys: [first, ...Keys] }) => ({
    Responses: { t: [first] },
    UnprocessedKeys: { t: { Keys } },
  }));
  expect(await openChartTable(table).get(KEYS)).toEqual(KEYS);
});

test('stops writing to a throttled table when it is aborted', async () => {
  const stop = new AbortController();
  const reason = new Error('stopped');
  const table = tableThat((requests) => {
    stop.abort(reason);
    return { UnprocessedItems: { t: requests } };
  });
  await expect(writeAll(table, { put: KEYS, signal: stop.signal })).rejects.toBe(reason);
});
