import { randomUUID } from 'node:crypto';
import { inChunks, mapPooled } from '../../core/concurrency.ts';
import { PermanentError } from '../../core/errors.ts';
import { pausing, retryUntil } from '../../core/retry.ts';
import { MAIN_LINE, sourceTopicOf } from '../../pipeline/topology/stages.ts';
import { parsePosition } from '../../runtime/kafka/span.ts';
import type { ResendPage } from '../resend/partition.ts';
import type { ApiClient, Input } from './client.ts';
import { type DescribedError, describeErrors, type ErrorFilter, filterErrors, listErrors } from './errors.ts';

const PARTITIONS_AT_ONCE = 4;
const CLAIM_LOST = 'API_412';

export interface Counts {
  readonly chosen: number;
  /** How many later events from another system are resent too, so that each resource's newest state arrives last. */
  readonly later: number;
}

export interface Resent extends Counts {
  /** The errors that stay open. */
  readonly refused: readonly { readonly id: string; readonly reason: string }[];
  /** How many of the counted errors someone else had replayed by then, if any. They were not sent again. */
  readonly replayedMeanwhile?: number | undefined;
}

/** What a replay or a reprocess would send. Nothing is sent until `run` is called. */
export interface Plan extends Counts {
  /** How many of the chosen are only in the archive by now. */
  readonly expired: number;
  /** `onWait` is called if another replay must finish first. */
  run(onWait?: () => void): Promise<Resent>;
}

interface PartitionResend {
  next(isCounting: boolean, cursor: ResendPage['cursor']): Promise<ResendPage>;
}

const resendToEnd = async (
  resend: PartitionResend,
  isCounting: boolean,
  open: ReadonlySet<string>,
): Promise<ResendPage[]> => {
  const pages: ResendPage[] = [];
  do {
    const page = await resend.next(isCounting, pages.at(-1)?.cursor);
    pages.push({ ...page, errorIds: page.errorIds.filter((id) => open.has(id)) });
  } while (pages.at(-1)?.cursor);
  return pages;
};

/**
 * Counts or resends on all partitions. `covered` are the open errors whose records were among them. They are marked as
 * replayed only at the end, so that an interrupted replay can be run again.
 */
const resendAll = async (
  client: ApiClient,
  resends: readonly PartitionResend[],
  isCounting: boolean,
  open: ReadonlySet<string>,
  claim?: string,
) => {
  const pages = (
    await mapPooled(resends, PARTITIONS_AT_ONCE, (resend) => resendToEnd(resend, isCounting, open))
  ).flat();
  const sum = (name: keyof Counts) => pages.reduce((count, page) => count + page[name], 0);
  const total = {
    chosen: sum('chosen'),
    later: sum('later'),
    covered: new Set(pages.flatMap(({ errorIds }) => errorIds)),
  };
  if (!isCounting)
    for (const ids of inChunks([...total.covered], 500)) await client.call('change/mark-replayed', { ids, claim });
  return total;
};

const replayOfPartition = (client: ApiClient, errors: readonly DescribedError[], claim?: string): PartitionResend => {
  const [{ stage, original }] = errors as [DescribedError];
  const failed = errors.map((error) => ({ offset: error.source.offset, originalOffset: error.original.offset }));
  const input = { stage, topic: original.topic, partition: original.partition, failed, claim };
  return {
    next: (isCounting, cursor) => client.call(isCounting ? 'read/count-replay' : 'change/replay', { ...input, cursor }),
  };
};

const RETRY_MS = 1000;

/** Takes the claim, runs `replay` and releases the claim. `onWait` is called once if another replay holds it. */
const withClaim = async <Result>(
  client: ApiClient,
  replay: (claim: string) => Promise<Result>,
  onWait?: () => void,
): Promise<Result> => {
  const claim = randomUUID();
  const take = async (attempt: number) => {
    const { isHeld } = await client.call('change/claim', { claim });
    if (!isHeld && attempt === 1) onWait?.();
    return isHeld;
  };
  await retryUntil(take, pausing(RETRY_MS));
  try {
    return await replay(claim);
  } finally {
    // If the release fails, the claim expires by itself.
    await client.call('change/release', { claim }).catch(() => {});
  }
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
  const byPartition = Map.groupBy(
    described,
    ({ stage, original }) => `${stage} ${original.topic} ${original.partition}`,
  );
  const resends = [...byPartition.values()].map((errors) => replayOfPartition(client, errors));
  const { later, covered } = await resendAll(client, resends, true, open);
  const expired = described.filter(({ id }) => !covered.has(id));

  const replay = async (claim: string): Promise<Resent> => {
    const stillOpen = new Set((await listOpen(client)).map(({ id }) => id));
    const isOpen = ({ id }: { id: string }) => stillOpen.has(id);
    const refused: { id: string; reason: string }[] = [];
    // Expired errors go first, since they are older than anything that is still in a topic.
    for (const error of expired.filter(isOpen).toSorted((a, b) => a.original.offset - b.original.offset)) {
      const { id, failedAt, stage, code } = error;
      await client
        .call('change/replay-archived', { error: { id, failedAt, stage, code }, outOfOrder, claim })
        .catch((fault) => {
          if (!(fault instanceof PermanentError) || fault.code === CLAIM_LOST) throw fault;
          refused.push({ id, reason: fault.message });
        });
    }
    const live = [...byPartition.values()].map((errors) =>
      errors.filter((error) => covered.has(error.id) && isOpen(error)),
    );
    const liveResends = live.filter(({ length }) => length).map((errors) => replayOfPartition(client, errors, claim));
    const sent = await resendAll(client, liveResends, false, stillOpen, claim);
    for (const { id } of live.flat())
      if (!sent.covered.has(id)) refused.push({ id, reason: 'It left its topic after the count' });
    const taken = chosen.filter(isOpen).length;
    const replayedMeanwhile = chosen.length - taken || undefined;
    return { chosen: taken - refused.length, later: sent.later, refused, replayedMeanwhile };
  };
  return { chosen: chosen.length, later, expired: expired.length, run: (onWait) => withClaim(client, replay, onWait) };
};

export type ReprocessOptions = Omit<Input<'change/reprocess'>, 'partition' | 'before' | 'except' | 'cursor'>;

/**
 * The positions of messages that failed before they reached a chart. Subscribers never had them, so a quiet reprocess
 * must leave them out.
 */
const failedMessages = async (client: ApiClient) => {
  const beforeCharts: readonly string[] = MAIN_LINE.filter((stage) => !sourceTopicOf(stage)?.carriesEvents);
  const failed = (await listOpen(client)).filter(({ stage }) => beforeCharts.includes(stage));
  return (await describeErrors(client, failed)).flatMap(({ origin }) => parsePosition(origin) ?? []);
};

export const planReprocess = async (client: ApiClient, options: ReprocessOptions): Promise<Plan> => {
  const partitions = await client.call('read/partitions', {});
  const failed = options.quiet ? await failedMessages(client) : [];
  const resends = partitions.map(({ topic, partition, to: before }): PartitionResend => {
    const except = failed
      .filter((each) => each.topic === topic && each.partition === partition)
      .map(({ offset }) => offset);
    const input = { ...options, partition, before, except };
    return {
      next: (isCounting, cursor) =>
        client.call(isCounting ? 'read/count-reprocess' : 'change/reprocess', { ...input, cursor }),
    };
  });
  const { chosen, later } = await resendAll(client, resends, true, new Set());
  const run = async (): Promise<Resent> => {
    const open = (await listOpen(client)).map(({ id }) => id);
    const sent = await resendAll(client, resends, false, new Set(open));
    return { chosen: sent.chosen, later: sent.later, refused: [] };
  };
  return { chosen, later, expired: 0, run };
};
