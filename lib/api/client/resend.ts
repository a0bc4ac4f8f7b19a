import { inChunks, mapPooled } from '../../core/concurrency.ts';
import { PermanentError } from '../../core/errors.ts';
import { MAIN_LINE, sourceTopicOf } from '../../pipeline/topology/stages.ts';
import { parsePosition } from '../../runtime/kafka/span.ts';
import type { Swept } from '../resend/sweep.ts';
import { withClaim } from './claim.ts';
import type { ApiClient, Input } from './client.ts';
import { type DescribedError, describeErrors, type ErrorFilter, filterErrors, listErrors } from './errors.ts';

const PARTITIONS_AT_ONCE = 4;
const CLAIM_LOST = 'API_412';

export interface Counts {
  readonly chosen: number;
  /** Later events of another system's that go again too, so that each resource's newest state arrives last. */
  readonly later: number;
}

export interface Resent extends Counts {
  /** The errors that stay open. */
  readonly refused: readonly { readonly id: string; readonly reason: string }[];
  /** How many of the counted errors someone else had replayed by then, if any. They were not sent again. */
  readonly replayedMeanwhile?: number | undefined;
}

/** What would be sent. Nothing is, until `run`. */
export interface Plan extends Counts {
  /** How many of the chosen are only in the archive by now. */
  readonly expired: number;
  /** `onWait` is told if another replay must end first. */
  run(onWait?: () => void): Promise<Resent>;
}

interface Sweep {
  next(isCounting: boolean, cursor: Swept['cursor']): Promise<Swept>;
}

const sweepToEnd = async (sweep: Sweep, isCounting: boolean, open: ReadonlySet<string>): Promise<Swept[]> => {
  const pages: Swept[] = [];
  do {
    const page = await sweep.next(isCounting, pages.at(-1)?.cursor);
    pages.push({ ...page, errorIds: page.errorIds.filter((id) => open.has(id)) });
  } while (pages.at(-1)?.cursor);
  return pages;
};

/** Gives the open errors that were met. They are marked only at the end, so what is cut short can be run again. */
const sweepAll = async (
  client: ApiClient,
  sweeps: readonly Sweep[],
  isCounting: boolean,
  open: ReadonlySet<string>,
  claim?: string,
) => {
  const pages = (await mapPooled(sweeps, PARTITIONS_AT_ONCE, (sweep) => sweepToEnd(sweep, isCounting, open))).flat();
  const sum = (name: keyof Counts) => pages.reduce((count, page) => count + page[name], 0);
  const total = { chosen: sum('chosen'), later: sum('later'), met: new Set(pages.flatMap(({ errorIds }) => errorIds)) };
  if (!isCounting)
    for (const ids of inChunks([...total.met], 500)) await client.call('change/mark-replayed', { ids, claim });
  return total;
};

const sweepOf = (client: ApiClient, errors: readonly DescribedError[], claim?: string): Sweep => {
  const [{ stage, original }] = errors as [DescribedError];
  const failed = errors.map((error) => ({ offset: error.source.offset, originalOffset: error.original.offset }));
  const input = { stage, topic: original.topic, partition: original.partition, failed, claim };
  return {
    next: (isCounting, cursor) => client.call(isCounting ? 'read/count-replay' : 'change/replay', { ...input, cursor }),
  };
};

const listOpen = async (client: ApiClient) => (await listErrors(client)).filter(({ isReplayed }) => !isReplayed);

export interface ReplayOptions extends ErrorFilter {
  /** Also replays errors that have left their topic, although a later state may then be overwritten. */
  readonly outOfOrder?: boolean | undefined;
}

export const planReplay = async (client: ApiClient, { outOfOrder, ...filter }: ReplayOptions): Promise<Plan> => {
  const all = await listErrors(client);
  const open = new Set(all.filter(({ isReplayed }) => !isReplayed).map(({ id }) => id));
  const chosen = filterErrors(all, filter).filter(({ id }) => open.has(id));
  const described = await describeErrors(client, chosen);
  const byPlace = Map.groupBy(described, ({ stage, original }) => `${stage} ${original.topic} ${original.partition}`);
  const sweeps = [...byPlace.values()].map((errors) => sweepOf(client, errors));
  const { later, met } = await sweepAll(client, sweeps, true, open);
  const expired = described.filter(({ id }) => !met.has(id));

  const replay = async (claim: string): Promise<Resent> => {
    const stillOpen = new Set((await listOpen(client)).map(({ id }) => id));
    const isOpen = ({ id }: { id: string }) => stillOpen.has(id);
    const refused: { id: string; reason: string }[] = [];
    // First, since they are older than anything that is still in a topic.
    for (const error of expired.filter(isOpen).toSorted((a, b) => a.original.offset - b.original.offset)) {
      const { id, failedAt, stage, code } = error;
      await client
        .call('change/replay-archived', { error: { id, failedAt, stage, code }, outOfOrder, claim })
        .catch((fault) => {
          if (!(fault instanceof PermanentError) || fault.code === CLAIM_LOST) throw fault;
          refused.push({ id, reason: fault.message });
        });
    }
    const live = [...byPlace.values()].map((errors) => errors.filter((error) => met.has(error.id) && isOpen(error)));
    const liveSweeps = live.filter(({ length }) => length).map((errors) => sweepOf(client, errors, claim));
    const sent = await sweepAll(client, liveSweeps, false, stillOpen, claim);
    for (const { id } of live.flat())
      if (!sent.met.has(id)) refused.push({ id, reason: 'It left its topic after the count' });
    const taken = chosen.filter(isOpen).length;
    const replayedMeanwhile = chosen.length - taken || undefined;
    return { chosen: taken - refused.length, later: sent.later, refused, replayedMeanwhile };
  };
  return { chosen: chosen.length, later, expired: expired.length, run: (onWait) => withClaim(client, replay, onWait) };
};

export type ReprocessOptions = Omit<Input<'change/reprocess'>, 'partition' | 'before' | 'except' | 'cursor'>;

/** Subscribers have never had these messages, so they must not go into the charts quietly. */
const failedMessages = async (client: ApiClient) => {
  const beforeCharts: readonly string[] = MAIN_LINE.filter((stage) => !sourceTopicOf(stage)?.carriesEvents);
  const failed = (await listOpen(client)).filter(({ stage }) => beforeCharts.includes(stage));
  return (await describeErrors(client, failed)).flatMap(({ origin }) => parsePosition(origin) ?? []);
};

export const planReprocess = async (client: ApiClient, options: ReprocessOptions): Promise<Plan> => {
  const partitions = await client.call('read/partitions', {});
  const failed = options.quiet ? await failedMessages(client) : [];
  const sweeps = partitions.map(({ topic, partition, to: before }): Sweep => {
    const except = failed
      .filter((each) => each.topic === topic && each.partition === partition)
      .map(({ offset }) => offset);
    const input = { ...options, partition, before, except };
    return {
      next: (isCounting, cursor) =>
        client.call(isCounting ? 'read/count-reprocess' : 'change/reprocess', { ...input, cursor }),
    };
  });
  const { chosen, later } = await sweepAll(client, sweeps, true, new Set());
  const run = async (): Promise<Resent> => {
    const open = (await listOpen(client)).map(({ id }) => id);
    const sent = await sweepAll(client, sweeps, false, new Set(open));
    return { chosen: sent.chosen, later: sent.later, refused: [] };
  };
  return { chosen, later, expired: 0, run };
};
