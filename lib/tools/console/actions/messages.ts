import { z } from 'zod';
import type { ApiClient } from '../../../api/client/client.ts';
import { findMessages, followMessages, traceMessages } from '../../../api/client/trace.ts';
import type { RecordView } from '../../../api/records.ts';
import { UsageError } from '../../../core/errors.ts';
import type { MessageIdentity } from '../../../pipeline/ingest/ingest.ts';
import { formatPosition, parsePosition } from '../../../runtime/kafka/span.ts';
import { showRecord } from '../documents/record.ts';
import { clip } from '../documents/text.ts';
import { action } from './action.ts';
import { sightingOf, watchNewest } from './newest.ts';
import { progressOf, replayedAmong } from './progress.ts';
import { showStep } from './steps.ts';

const MAX_LISTED = 50;
const MAX_STEPS = 500;

/** Shortens each value, since a sender may have put text of any length in these fields. */
export const showIdentity = ({ type, controlId, key, feed }: MessageIdentity) => {
  const short = (text: string | undefined) => text && clip(text, 200);
  return { type: short(type), controlId: short(controlId), key: short(key), feed: short(feed) };
};

const identityOf = (record: RecordView) => showIdentity(record.message ?? { key: record.key });

const readOrigins = async (client: ApiClient, origins: readonly string[]): Promise<RecordView[]> => {
  const positions = origins.flatMap((origin) => parsePosition(origin) ?? []);
  return (await client.call('read/records', { positions })).filter((record) => record !== null);
};

export const readOrigin = async (client: ApiClient, origin: string): Promise<RecordView> => {
  const [record] = await readOrigins(client, [origin]);
  if (!record) throw new UsageError(`There is no record at ${origin}. It may have left its topic`);
  return record;
};

const search = async (client: ApiClient, id: string) => {
  const found = await findMessages(client, { patient: id, controlId: id });
  const origins = found.slice(-MAX_LISTED).map(({ origin }) => origin);
  const records = await readOrigins(client, origins);
  const steps = await followMessages(client, records.map(sightingOf));
  return { records, steps, omitted: found.length - origins.length };
};

const listMessages = (client: ApiClient) => {
  const newest = watchNewest(client, MAX_LISTED);
  return action(z.object({ id: z.string().trim().max(1000) }), async ({ id }) => {
    const { records, steps, omitted } = id ? await search(client, id) : { ...(await newest()), omitted: 0 };
    const replayed = await replayedAmong(client, [...steps.values()].flat());
    const messages = records.map((record) => ({
      origin: record.origin,
      isCopy: record.origin !== formatPosition(record),
      time: record.timestamp,
      ...identityOf(record),
      progress: progressOf(steps.get(record.origin) ?? [], replayed),
    }));
    return { messages: messages.sort((a, b) => a.time - b.time).reverse(), omitted };
  });
};

export const messageActions = (client: ApiClient) => ({
  messages: listMessages(client),

  message: action(z.object({ origin: z.string().max(300) }), async ({ origin }) => {
    const record = await readOrigin(client, origin);
    const [trace] = await traceMessages(client, [{ origin, time: record.timestamp }]);
    const { bundle, steps = [] } = trace ?? {};
    return {
      time: record.timestamp,
      ...identityOf(record),
      progress: progressOf(steps, await replayedAmong(client, steps)),
      record: showRecord(record),
      bundle: bundle && showRecord(bundle),
      steps: steps.slice(0, MAX_STEPS).map(showStep),
      omittedSteps: Math.max(0, steps.length - MAX_STEPS),
    };
  }),
});
