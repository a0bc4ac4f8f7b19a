import { inChunks, mapPooled } from '../../core/concurrency.ts';
import { UsageError } from '../../core/errors.ts';
import { type ErrorName, type ErrorSummary, summarizeErrors } from '../../pipeline/errors/archive.ts';
import { isWithin, type Period } from '../../runtime/kafka/span.ts';
import type { ApiClient, Output } from './client.ts';
import { allPages } from './client.ts';

export interface ErrorFilter extends Period {
  /** Whole ids, or their beginnings. */
  readonly ids?: readonly string[] | undefined;
  /** A code, such as `HL7_BAD_DATE`. */
  readonly cause?: string | undefined;
  readonly stage?: string | undefined;
}

export type DescribedError = Output<'read/describe-errors'>[number];

export interface ErrorGroup {
  readonly stage: string;
  readonly code: string;
  readonly count: number;
  readonly firstAt: string;
  readonly lastAt: string;
  readonly newest: DescribedError;
}

/** Every archived error, replayed ones too, oldest first. */
export const listErrors = async (client: ApiClient, { since, until }: Period = {}): Promise<ErrorSummary[]> => {
  const [names, replayed] = await Promise.all([
    allPages<ErrorName>((after) => client.call('read/errors', { since, until, after })),
    allPages<string>((after) => client.call('read/replayed-ids', { after })),
  ]);
  return summarizeErrors(names, replayed);
};

export const errorWithId = (errors: readonly ErrorSummary[], id: string): ErrorSummary => {
  const [only, ...others] = errors.filter((error) => error.id.startsWith(id.toLowerCase()));
  if (!only || !id) throw new UsageError(`there is no error ${id}. \`wardwire errors list --each\` gives their ids`);
  if (others.length) throw new UsageError(`${others.length + 1} errors' ids begin with ${id}: give more of it`);
  return only;
};

export const filterErrors = (errors: readonly ErrorSummary[], filter: ErrorFilter): ErrorSummary[] => {
  const { ids, cause, stage } = filter;
  const named = ids?.length ? new Set(ids.map((id) => errorWithId(errors, id))) : undefined;
  return errors.filter(
    (error) =>
      (named?.has(error) ?? true) &&
      (cause === undefined || error.code === cause.toUpperCase()) &&
      (stage === undefined || error.stage === stage) &&
      isWithin(Date.parse(error.failedAt), filter),
  );
};

export const describeErrors = async (client: ApiClient, errors: readonly ErrorSummary[]): Promise<DescribedError[]> =>
  (await mapPooled(inChunks(errors, 200), 4, (some) => client.call('read/describe-errors', { errors: some }))).flat();

/** By stage and code, the most frequent first, each with its newest error as an example. */
export const groupErrors = async (client: ApiClient, errors: readonly ErrorSummary[]): Promise<ErrorGroup[]> => {
  const groups = [...Map.groupBy(errors, ({ stage, code }) => `${stage} ${code}`).values()];
  const newestOfEach = groups.flatMap((group) => group.slice(-1));
  return (await describeErrors(client, newestOfEach))
    .map((newest, index) => ({
      stage: newest.stage,
      code: newest.code,
      count: groups[index]?.length ?? 1,
      firstAt: groups[index]?.[0]?.failedAt ?? newest.failedAt,
      lastAt: newest.failedAt,
      newest,
    }))
    .sort((a, b) => b.count - a.count);
};
