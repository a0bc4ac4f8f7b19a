// Takes a hospital's day through the store by a rough road, and compares the charts with the truth.
import * as fc from 'fast-check';
import { Items } from '../../lib/pipeline/store/items.ts';
import { toRecord } from '../pipeline/store/messages.ts';
import { newCharts, storePipeline } from '../pipeline/store/pipeline.ts';
import { outage } from '../support/charts.ts';
import { describeCharts, KINDS, liveDay } from './hospital.ts';
import { danglingIn, mirrorOf } from './subscriber.ts';

const choices = (length) => fc.array(fc.nat(59), { minLength: length, maxLength: length });

export const days = fc.record({
  steps: fc.array(fc.tuple(fc.constantFrom(...KINDS), choices(4)), { maxLength: 40, size: 'max' }),
  road: choices(61),
  isShuffledWithinKeys: fc.boolean(),
  /** The writes and produces, by their count, that fail. At an odd one the failure comes after the effect. */
  crashes: fc.uniqueArray(fc.nat(250), { maxLength: 8 }),
});

/** The records in the order in which they reach the store, some of them more than once. */
const shuffled = (messages, next, isShuffledWithinKeys) => {
  const start = Date.now() - 60_000;
  const records = messages.map((hl7, index) => ({ ...toRecord(hl7), timestamp: start + index }));
  const queues = [...Map.groupBy(records, ({ key }, index) => (isShuffledWithinKeys ? index : key)).values()];
  const sent = [];
  for (let waiting = queues; waiting.length; waiting = waiting.filter(({ length }) => length)) {
    sent.push(waiting[next() % waiting.length].shift());
    const again = sent[next() % sent.length];
    const replayed = {
      ...again.headers,
      'wardwire-feed': 'EAST',
      'wardwire-arrived': `${again.timestamp}`,
      'wardwire-reprocess': 'tell',
    };
    const repeat = [again.headers, replayed][next() % 10];
    if (repeat) sent.push({ ...again, headers: repeat, timestamp: Date.now() });
  }
  return sent;
};

/** Makes the table and the producer fail where `crashes` says. Gives what Kafka has acknowledged. */
const unreliable = ({ table }, crashes) => {
  const log = [];
  let count = 0;
  const mayCrash = async (effect) => {
    const now = count++;
    if (crashes.includes(now) && now % 2 === 0) throw outage();
    const result = await effect();
    if (crashes.includes(now)) throw outage();
    return result;
  };
  for (const [name, write] of Object.entries({ put: table.put, remove: table.remove }))
    table[name] = (...args) => mayCrash(() => write(...args));
  const beforeSend = async (records) => {
    const events = records.filter(({ topic }) => topic === 'matching');
    if (events.length) await mayCrash(() => log.push(...events));
  };
  return { log, beforeSend };
};

const storedIn = async ({ table, bucket }) => {
  const resources = [];
  for (const group of table.partitions.keys())
    for await (const page of new Items(table, bucket).list(group, 'section#'))
      resources.push(...page.flatMap(({ value }) => value.resources).filter(({ isDeleted }) => !isDeleted));
  return resources.map(({ resource }) => resource);
};

/** `fhir` is a server to store on. */
export const checkDay = async ({ steps, road, isShuffledWithinKeys, crashes }, fhir) => {
  const { messages, truth } = liveDay(steps);
  let step = 0;
  const next = () => road[step++ % road.length];
  const charts = newCharts();
  const { log, beforeSend } = unreliable(charts, crashes);
  const records = shuffled(messages, next, isShuffledWithinKeys);
  const keys = [...new Set(records.map(({ key }) => key))];

  // Each partition has a process of its own, and they run side by side.
  const partitions = [...Map.groupBy(records, ({ key }) => keys.indexOf(key) % 2).values()];
  const consume = async (waiting) => {
    const pipeline = storePipeline(fhir?.url, { charts, beforeSend });
    while (waiting.length) {
      const batch = waiting.splice(0, 1 + (next() % 12));
      const retry = (error) => (error.code === 'TEST_OUTAGE' ? send() : Promise.reject(error));
      const send = () => pipeline.send(...batch).catch(retry);
      await send();
    }
    return pipeline.errors().map(({ code }) => code);
  };
  expect((await Promise.all(partitions.map(consume))).flat()).toEqual([]);

  const held = mirrorOf(log);
  expect(describeCharts(held)).toEqual(truth);
  // A server has the wards of earlier days already.
  if (!fhir) expect(danglingIn(held)).toEqual([]);
  const stored = await storedIn(charts);
  const read = ({ resourceType, id }) => fhir.send('GET', `${resourceType}/${id}`);
  expect(describeCharts(fhir ? await Promise.all(stored.map(read)) : stored)).toEqual(truth);
};
