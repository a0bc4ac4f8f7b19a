import type { ApiClient } from '../../../api/client/client.ts';
import { listErrors } from '../../../api/client/errors.ts';
import type { Step } from '../../../api/operations/trace.ts';
import type { StageName } from '../../../pipeline/topology/stages.ts';

export interface Progress {
  readonly state: 'moving' | 'ignored' | 'failed' | 'parked' | 'delivered' | 'unmatched';
  readonly text: string;
}

const outputsOf = (steps: readonly Step[]) => steps.reduce((sum, { outputs = 0 }) => sum + outputs, 0);

/** `store` produces its events itself, so they are in its note and not among its outputs. */
const eventsOf = (steps: readonly Step[]) => steps.flatMap(({ note }) => note?.resources ?? []).length;

/** A repeated batch or a parked delivery gives a record several steps, of which the last one stands. */
export const latestOf = (steps: readonly Step[]): Step[] => [
  ...new Map(steps.map((step) => [`${step.topic}:${step.partition}:${step.offset}`, step])).values(),
];

/** How far a message has come. An error that was replayed no longer counts against it. */
export const progressOf = (steps: readonly Step[], replayed: ReadonlySet<string>): Progress => {
  const latest = latestOf(steps);
  const failed = latest.find(({ result, errorId = '' }) => result === 'failed' && !replayed.has(errorId));
  if (failed) return { state: 'failed', text: `failed in ${failed.stage}` };
  const handledBy = (name: StageName) => latest.filter(({ stage, result }) => stage === name && result === 'handled');
  const transform = handledBy('transform');
  const store = handledBy('store');
  const match = handledBy('match');
  const deliver = handledBy('deliver');
  if (transform.at(-1)?.note?.ignored) return { state: 'ignored', text: 'ignored' };
  const countOf = (outcome: string) => deliver.filter(({ note }) => note?.outcome === outcome).length;
  const [parked, delivered] = [countOf('parked'), countOf('delivered')];
  if (parked) return { state: 'parked', text: `${parked} parked` };
  const isMoving =
    !(store.length || match.length) ||
    outputsOf(transform) > store.length ||
    eventsOf(store) > match.length ||
    outputsOf(match) > deliver.length;
  if (isMoving) return { state: 'moving', text: 'on its way' };
  return delivered
    ? { state: 'delivered', text: `${delivered} delivered` }
    : { state: 'unmatched', text: 'nothing to deliver' };
};

/** The archive is read only where some step failed. */
export const replayedAmong = async (client: ApiClient, steps: readonly Step[]): Promise<Set<string>> => {
  const errors = steps.some(({ errorId }) => errorId) ? await listErrors(client) : [];
  return new Set(errors.filter(({ isReplayed }) => isReplayed).map(({ id }) => id));
};
