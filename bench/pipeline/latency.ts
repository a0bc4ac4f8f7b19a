import { setTimeout as sleep } from 'node:timers/promises';
import { MAIN_LINE } from '../../lib/pipeline/topology/stages.ts';
import { serve } from '../../lib/tools/local/http.ts';
import { waitFor } from '../../lib/tools/local/wait.ts';
import type { FeedMessage } from '../feed.ts';
import type { Rig } from './rig.ts';
import { mappingOf, startPoller } from './stages.ts';

const TICK_MS = 50;
export const CRITERIA = {
  reports: 'DiagnosticReport?status=final',
  discharges: 'Encounter?status=finished',
  potassium: 'Observation?code=http://loinc.org|2823-3&value-quantity=gt5',
};

/** A result's filler number, which both its message and its report hold. */
const fillerNumberIn = (bytes: Buffer): string | undefined => /["|](F\d+)["^]/.exec(bytes.toString('latin1'))?.[1];

export type Subscriber = Awaited<ReturnType<typeof subscribe>>;

/** A rest-hook subscriber, which notes when each report arrives. */
export const subscribe = async ({ operator }: Rig) => {
  const arrivals = new Map<string | undefined, number>();
  const server = await serve(({ url, body }) => {
    if (url.startsWith('/reports/')) arrivals.set(fillerNumberIn(body), performance.now());
    return { status: 200 };
  });
  await operator.subscriptions.seed(
    Object.entries(CRITERIA).map(([id, criteria]) => ({
      resourceType: 'Subscription',
      id,
      status: 'requested',
      reason: 'A benchmark',
      criteria,
      channel: { type: 'rest-hook', endpoint: `${server.url}/${id}`, payload: 'application/fhir+json' },
    })),
  );
  return {
    close: server.close,
    /** When each result among `messages` arrived, by its place. Throws where one did not. */
    arrivalsOf: (messages: readonly FeedMessage[]): [index: number, at: number][] =>
      messages.flatMap(({ type, bytes, controlId }, index) => {
        if (!type.startsWith('ORU')) return [];
        const at = arrivals.get(fillerNumberIn(bytes));
        if (at === undefined) throw new Error(`The report of ${controlId} was not delivered`);
        return [[index, at]];
      }),
  };
};

/**
 * Sends at a steady rate with all stages running, and gives each report's milliseconds to the subscriber in order of
 * size. They count from when the message was due, so that a slow send hides nothing.
 */
export const measureLatency = async (
  rig: Rig,
  subscriber: Subscriber,
  messages: readonly FeedMessage[],
  perSecond: number,
): Promise<number[]> => {
  const mappings = MAIN_LINE.map((name) => mappingOf(rig, name));
  const pollers = mappings.map(startPoller);
  await waitFor('the mappings to poll', () => pollers.every(({ isConnected }) => isConnected));
  const tickMs = Math.max(TICK_MS, 1000 / perSecond);
  const perTick = (perSecond * tickMs) / 1000;
  const start = performance.now();
  const dueAt = (index: number) => start + Math.floor(index / perTick) * tickMs;
  for (let sent = 0; sent < messages.length; ) {
    await sleep(Math.max(0, dueAt(sent) - performance.now()));
    const due = Math.max(sent + perTick, (Math.floor((performance.now() - start) / tickMs) + 1) * perTick);
    await rig.send(rig.operator.settings.topics.hl7v2, messages.slice(sent, due));
    sent = due;
  }
  for (const { groupId, topic } of mappings) await rig.caughtUp(groupId, topic);
  await Promise.all(pollers.map((poller) => poller.stop()));
  return subscriber
    .arrivalsOf(messages)
    .map(([index, at]) => at - dueAt(index))
    .sort((a, b) => a - b);
};
