// The API on topics and a bucket that are kept in memory.
import { gunzipSync } from 'node:zlib';
import { createApi } from '../../lib/api/router.ts';
import { createConverter } from '../../lib/convert/converter.ts';
import { PermanentError } from '../../lib/core/errors.ts';
import { openArchive } from '../../lib/pipeline/errors/archive.ts';
import { errorIdOf, readErrorRecord, toErrorRecord } from '../../lib/runtime/kafka/error-record.ts';
import { memoryBucket } from '../../lib/tools/testing/storage.ts';
import { stageRecord } from '../support/stage.ts';

const topics = {
  hl7v2: 'hl7',
  bundles: 'bundles',
  matching: 'matching',
  delivery: 'delivery',
  errors: 'errors',
  audit: 'audit',
};
const consumers = Object.entries({ transform: 'hl7', store: 'bundles', match: 'matching', deliver: 'delivery' }).map(
  ([stage, topic]) => ({ stage, topic, groupId: stage }),
);
const PARTITIONS = [0, 1];
const PAGE_RECORDS = 3;
const converter = createConverter({ config: {}, timezone: 'UTC' });

const memoryKafka = (onPending) => {
  const logs = new Map();
  const logOf = (topic, partition) => {
    const name = `${topic}:${partition}`;
    if (!logs.has(name)) logs.set(name, { records: [], start: 0, committed: 0 });
    return logs.get(name);
  };
  let clock = Date.now() - 3_600_000;
  const append = ({ choosePartition, partition = choosePartition?.(PARTITIONS.length) ?? 0, ...given }) => {
    const { records } = logOf(given.topic, partition);
    records.push(stageRecord({ ...given, partition, offset: records.length, timestamp: given.timestamp ?? ++clock }));
    return records.at(-1);
  };
  const spans = async (topic, { since = 0, until = Infinity } = {}) =>
    PARTITIONS.map((partition) => {
      const { records, start } = logOf(topic, partition);
      const at = (time) => records.slice(start).find(({ timestamp }) => timestamp >= time)?.offset ?? records.length;
      return { topic, partition, from: at(since), to: at(until) };
    });
  const reader = {
    spans,
    async page({ topic, partition, from, to }) {
      const { records, start } = logOf(topic, partition);
      const next = Math.min(to, Math.max(from, start) + PAGE_RECORDS);
      return { records: records.slice(Math.max(from, start), next), next };
    },
    async pending(_, topic) {
      onPending(topic);
      return (await spans(topic)).map((span) => ({ ...span, from: logOf(topic, span.partition).committed }));
    },
  };
  return { logOf, append, reader };
};

/** With a `timeoutMs` below zero, every call is out of time from its start, and so does the least that it may. */
export const memoryApi = ({
  fhirServerUrl,
  timeoutMs = 600_000,
  beforeSend = () => {},
  onPending = () => {},
  ...services
} = {}) => {
  const kafka = memoryKafka(onPending);
  const bucket = memoryBucket();
  const archive = openArchive(bucket);
  const producer = {
    async send(records) {
      beforeSend(records);
      for (const record of records) kafka.append(record);
    },
  };
  const logs = [];
  const keep = (message, fields) => logs.push({ message, ...fields });
  const handler = createApi(
    {
      settings: {
        environment: 'test',
        topics,
        consumers,
        timezone: 'UTC',
        fhirServerUrl,
      },
      reader: kafka.reader,
      producer,
      bucket,
      archive,
      converter,
      replayClaim: { take: async () => true, renew: async () => true, release: async () => true },
      registry: { list: async () => [] },
      listFeeds: async () => [],
      ...services,
    },
    { info: keep, error: keep },
  );

  const request = async (
    method,
    url,
    body = '',
    { headers = {}, caller = 'arn:aws:iam::1:user/test', ...more } = {},
  ) => {
    const [rawPath, rawQueryString] = url.split(/\?(.*)/);
    const bytes = Buffer.from(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
    const requestContext = { domainName: 'api.test', http: { method }, authorizer: { iam: { userArn: caller } } };
    const event = {
      rawPath,
      rawQueryString,
      headers,
      requestContext,
      body: bytes.toString('base64'),
      isBase64Encoded: true,
      ...more,
    };
    const answer = await handler(event, { getRemainingTimeInMillis: () => timeoutMs });
    const text = answer.isBase64Encoded ? gunzipSync(Buffer.from(answer.body, 'base64')).toString() : answer.body;
    return { ...answer, json: text ? JSON.parse(text) : undefined };
  };

  const call = async (name, input) => {
    const { statusCode, json } = await request('POST', `/${name}`, input, { headers: { 'accept-encoding': 'gzip' } });
    if (statusCode !== 200) throw new PermanentError(`API_${statusCode}`, json.issue[0].diagnostics);
    return json;
  };

  /** Does with a record what a stage and `forward-errors` do when it fails, and gives the error's id. */
  const fail = async (stage, record, code = 'TEST_FAULT') => {
    const fault = new PermanentError(code, 'It is refused');
    const failed = kafka.append(await toErrorRecord(record, fault, { stage, errorTopic: topics.errors, bucket }));
    await archive.write(await readErrorRecord(failed, bucket), record.value);
    return errorIdOf(stage, record);
  };

  const openErrors = async () => (await archive.list()).filter(({ isReplayed }) => !isReplayed).map(({ id }) => id);
  return { ...kafka, bucket, logs, request, client: { call }, fail, openErrors };
};
