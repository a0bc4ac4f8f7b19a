import { createStoreStage } from '../../../lib/pipeline/store/stage.ts';
import { memoryBucket } from '../../../lib/tools/testing/storage.ts';
import { meteredChartTable } from '../../support/charts.ts';
import { stageHarness } from '../../support/stage.ts';
import { toRecord, unique } from './messages.ts';

const toEvent = ({ key, value, headers }) => {
  const address = headers['wardwire-resource'];
  const resource = value ? JSON.parse(value) : undefined;
  const [type] = address.split('/');
  return { key, json: value, resource, address, type, operation: headers['wardwire-operation'], headers };
};

export const newCharts = (options = {}) => ({ table: meteredChartTable(), bucket: memoryBucket(), ...options });

/** Pipelines that write to one server share its charts, as the partitions of one deployment do. */
const chartsOfServers = new Map();
const chartsFor = (url) => {
  if (!url) return newCharts();
  if (!chartsOfServers.has(url)) chartsOfServers.set(url, newCharts());
  return chartsOfServers.get(url);
};

/** The store stage under the real runner, as a process and on a partition of its own. */
export const storePipeline = (fhirServerUrl, { charts = chartsFor(fhirServerUrl), ...options } = {}) => {
  const late = new Map();
  const feedLog = {
    countLate: async (counts) => counts.forEach((count, feed) => void late.set(feed, (late.get(feed) ?? 0) + count)),
  };
  const producer = { send: (records) => harness.producer.send(records) };
  const stage = createStoreStage({ topics: { matching: 'matching' }, fhirServerUrl, charts, producer, feedLog });
  const harness = stageHarness(stage, options);
  const topic = `bundles-${unique()}`;
  /** The events from the `from`th record on, but for those about the messages themselves. */
  const events = (from) =>
    harness
      .outputs(from)
      .map(toEvent)
      .filter(({ type }) => type !== 'MessageHeader' && type !== 'Provenance');
  return {
    ...harness,
    events,
    charts,
    late,
    /** Stores HL7 messages or records as one batch, and gives its events. */
    async send(...inputs) {
      const before = harness.sent.length;
      await harness.run(inputs.map((input) => ({ topic, ...(typeof input === 'string' ? toRecord(input) : input) })));
      return events(before);
    },
  };
};

export const ofType = (events, wanted) => events.filter(({ type }) => type === wanted);

export const bundleRecord = (entry, fields = {}) => ({
  key: 'key',
  value: JSON.stringify({ resourceType: 'Bundle', type: 'transaction', ...fields, entry }),
  timestamp: Date.now(),
});
