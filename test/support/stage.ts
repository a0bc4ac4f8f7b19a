// Runs a stage through the real runner, with Kafka, S3 and the progress item in memory.
import { decodeRecord } from '../../lib/runtime/kafka/event.ts';
import { createRunner } from '../../lib/runtime/runner/runner.ts';
import { memoryBucket } from '../../lib/tools/testing/storage.ts';

export const newProgress = () => ({ attempts: 0, finished: new Set(), suspects: new Map(), hasDied: false });

/** With `hasSucceeded`, the stage has run before. */
const memoryProgress = ({ hasSucceeded = false } = {}) => {
  const [saved, histories] = [new Map(), new Map()];
  return {
    async claim({ topic, partition, offset }) {
      const [place, id] = [`${topic} ${partition}`, `${topic} ${partition} ${offset}`];
      const progress = saved.get(id) ?? newProgress();
      const history = histories.get(place) ?? { streaks: {}, successes: {} };
      histories.set(place, history);
      const save = async () => void saved.set(id, progress);
      const clear = async () => void saved.delete(id);
      const readOtherPartitions = async () => ({ hasSucceeded: false, successes: [], givenUpAt: 0 });
      return { progress, history, followsCrash: false, hasSucceeded, save, release: save, clear, readOtherPartitions };
    },
  };
};

const base64 = (data) => (data === undefined || data === null ? undefined : Buffer.from(data).toString('base64'));

/** An event as Lambda sends it, from `{ key, value, headers, topic, partition, offset, timestamp }`, all optional. */
export const lambdaEvent = (records, firstOffset = 0) => {
  const sent = records.map(({ key, value, headers = {}, ...position }, index) => ({
    topic: 'in',
    partition: 0,
    offset: firstOffset + index,
    timestamp: Date.now(),
    ...position,
    key: base64(key),
    value: base64(value),
    headers: Object.entries(headers).flatMap(([name, values]) =>
      [values ?? []].flat().map((header) => ({ [name]: [...new Int8Array(Buffer.from(header))] })),
    ),
  }));
  return { records: Object.groupBy(sent, ({ topic, partition }) => `${topic}-${partition}`) };
};

export const stageRecord = (record) => decodeRecord(Object.values(lambdaEvent([record]).records)[0][0]);

/**
 * `run(records)` is one invocation, at offsets that follow the last successful one's. `sent` has every acknowledged
 * record as the stage gave it; `outputs()`, `errors()` and `audit()` are views of it, with text for bytes.
 */
export const stageHarness = (stage, { beforeSend = async () => {}, ...options } = {}) => {
  const sent = [];
  const bucket = options.bucket ?? memoryBucket();
  const send = async (records, signal) => {
    await beforeSend(records, signal);
    sent.push(...records);
  };
  const destinations = { producer: { send }, errorTopic: 'errors', auditTopic: 'audit' };
  const runner = createRunner(stage, {
    name: 'stage',
    concurrency: 16,
    progress: memoryProgress(),
    bucket,
    reader: { page: async ({ to }) => ({ records: [], next: to }), close() {} },
    destinations,
    ...options,
  });
  const readable = ({ key, value, headers = {}, ...rest }) => ({
    ...rest,
    key: key?.toString(),
    value: value.toString(),
    headers: Object.fromEntries(Object.entries(headers).map(([name, header]) => [name, header?.toString()])),
  });
  const on = (wanted, from = 0) =>
    sent
      .slice(from)
      .filter(({ topic }) => wanted(topic))
      .map(readable);
  let nextOffset = 0;
  return {
    sent,
    bucket,
    producer: destinations.producer,
    async run(records, { timeoutMs = 600_000 } = {}) {
      await runner(lambdaEvent(records, nextOffset), Date.now() + timeoutMs);
      nextOffset += records.length;
    },
    outputs: (from = 0) => on((topic) => topic !== 'errors' && topic !== 'audit', from),
    errors: () =>
      on((topic) => topic === 'errors').map((record) => ({
        ...record,
        ...JSON.parse(record.headers['wardwire-error']),
      })),
    audit: () => on((topic) => topic === 'audit').flatMap(({ value }) => JSON.parse(value).entries),
  };
};
