// On a thread of its own: a subscriber that takes its time, and a table that answers queries from prepared pages.
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import { subscriptionKeyOf } from '../../lib/pipeline/subscriptions/items.ts';
import { jsonAnswer, serve } from '../../lib/tools/local/http.ts';

const { delayMs, criteria }: { delayMs: number; criteria: string[] } = workerData;

const newest = new Map<string, number>();
const tally = { inOrder: 0, outOfOrder: 0 };
const subscriber = await serve(async ({ method, url, body }) => {
  if (method === 'GET') return jsonAnswer(200, tally);
  const { valueInteger } = JSON.parse(body.toString());
  await sleep(delayMs);
  tally[valueInteger === (newest.get(url) ?? -1) + 1 ? 'inOrder' : 'outOfOrder']++;
  newest.set(url, valueInteger);
  return { status: 200 };
});

const rules = criteria.map((text, index) => ({ id: `subscription-${index}`, criteria: text }));
const pages = new Map(
  Map.groupBy(rules, ({ id }) => subscriptionKeyOf(id).pk)
    .entries()
    .map(([pk, shard]) => {
      const Items = shard.map((rule) => ({ sk: { S: rule.id }, matching: { S: JSON.stringify(rule) } }));
      return [pk, jsonAnswer(200, { Items })];
    }),
);
const table = await serve(
  ({ body }) => pages.get(JSON.parse(body.toString()).ExpressionAttributeValues?.[':pk'].S) ?? jsonAnswer(200, {}),
);

parentPort?.postMessage({ subscriberUrl: subscriber.url, tableUrl: table.url });
