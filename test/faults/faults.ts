// Each fault strikes while messages flow, and is over when it resolves.

import { setTimeout as sleep } from 'node:timers/promises';
import { BUILT_IN_STAGES, CONFIGURABLE_STAGES } from '../../lib/pipeline/topology/stages.ts';
import { localArn } from '../../lib/tools/local/offline.ts';
import { waitFor } from '../support/pipeline.ts';
import { replay } from './replay.ts';
import { IDLE_LIMIT_MS } from './rig.ts';

const OUTAGE_MS = 4000;

/** Resolves during an invocation of `target`. */
const whenBusy = async (target, random) => {
  for (const deadline = Date.now() + 180_000; Date.now() < deadline; await sleep(1)) {
    if (!target.isBusy) continue;
    await sleep(random() * 20);
    if (target.isBusy) return;
  }
  throw new Error(`${target.spec.name} never ran, so the fault could not strike`);
};

export const killFunction = (name) => ({
  name: `kill ${name} in mid-batch`,
  async strike({ pipeline }, random) {
    await whenBusy(pipeline.function(name), random);
    await pipeline.function(name).kill();
  },
});

const hangFunction = (name) => ({
  name: `hang ${name} until its timeout`,
  async strike({ pipeline }, random) {
    await whenBusy(pipeline.function(name), random);
    pipeline.function(name).freeze();
  },
});

const freezeFunctions = {
  name: 'freeze all functions until the brokers have closed their sockets',
  async strike({ pipeline }) {
    for (const { name } of BUILT_IN_STAGES) pipeline.poller(name).pause();
    await sleep(IDLE_LIMIT_MS + 2000);
    for (const { name } of BUILT_IN_STAGES) pipeline.poller(name).resume();
  },
};

const isReplicated = async ({ cluster }) => {
  const { topics } = await cluster.admin.fetchTopicMetadata();
  return topics.every(({ partitions }) => partitions.every(({ isr, replicas }) => isr.length === replicas.length));
};

const bounceBroker = (index, how) => ({
  name: `${how} broker ${index + 1}, and start it again`,
  async strike({ pipeline }, random) {
    const broker = pipeline.cluster.brokers[index];
    await whenBusy(pipeline.function('transform'), random);
    await broker[how]();
    await sleep(OUTAGE_MS + 2000);
    await broker.start();
    await waitFor('the replicas to catch up', () => isReplicated(pipeline));
  },
});

/** The function wakes with a wide batch and an outdated list of leaders, so its first send is only partly taken. */
export const moveLeaders = (index) => ({
  name: `move the leaders off broker ${index + 1} while transform is frozen`,
  async strike({ pipeline }) {
    const [poller, transform] = [pipeline.poller('transform'), pipeline.function('transform')];
    const broker = pipeline.cluster.brokers[index];
    const successes = () => transform.usage.invocations - transform.usage.failures;
    const succeed = (before = successes()) => waitFor('transform to succeed', () => successes() > before);
    await succeed();
    poller.pause();
    await waitFor('transform to be idle', () => !transform.isBusy);
    await broker.stop();
    // Back before the function wakes: a former leader that is down fails a send before any of it is written.
    await broker.start();
    await waitFor('the replicas to catch up', () => isReplicated(pipeline));
    await sleep(OUTAGE_MS);
    poller.resume();
    await succeed();
  },
});

const changePassword = (name) => ({
  name: `change the SCRAM password of ${name}`,
  async strike({ pipeline }, random) {
    await pipeline.changePassword(name, `changed${Math.floor(random() * 1e12)}`);
    // Open connections outlive a password, so the function is kept idle until it has none.
    pipeline.poller(name).pause();
    await sleep(IDLE_LIMIT_MS + 1000);
    pipeline.poller(name).resume();
  },
});

const outage = (name, setUp) => ({
  name: `take away ${name}`,
  async strike(rig, random) {
    await whenBusy(rig.pipeline.function('store'), random);
    setUp(rig, false, random);
    await sleep(OUTAGE_MS);
    setUp(rig, true, random);
  },
});

/** `find` gives a service's name or a resource's ARN. */
const awsOutage = (name, find) =>
  outage(name, ({ pipeline }, isUp) => pipeline.gateway.outages[isUp ? 'delete' : 'add'](find(pipeline.settings)));

const tableArn = (name) => localArn('dynamodb', `table/${name}`);

/** It lasts until the store has failed by it, so that neither a wrong ARN nor the SDK's retries can make it a sham. */
const chartTableOutage = {
  name: 'take away the chart table',
  async strike({ pipeline }, random) {
    const { gateway, logs, settings } = pipeline;
    await whenBusy(pipeline.function('store'), random);
    const from = logs.length;
    const hasFailed = () => logs.slice(from).some(({ line }) => line.includes('CHART_TABLE_UNAVAILABLE'));
    gateway.outages.add(tableArn(settings.chartTable));
    await Promise.all([sleep(OUTAGE_MS), waitFor('the store to miss the chart table', hasFailed)]);
    gateway.outages.delete(tableArn(settings.chartTable));
  },
};

const subscriberOutage = (index, manner, answer) =>
  outage(`subscriber ${index + 1}, which ${manner}`, ({ subscribers }, isUp, random) => {
    subscribers[index].outage = isUp ? undefined : () => answer(random);
  });

/** Slow enough to be cut off by a batch, and it does its work although nobody waits for the answer. */
const slowSubscriber = {
  name: 'slow subscriber 1 down, and kill deliver-slow while it delivers to it',
  async strike({ pipeline, subscribers: [subscriber] }, random) {
    const slow = pipeline.function('deliver-slow');
    let answered = 0;
    subscriber.outage = () => sleep(300 + random() * 1200, { status: 200 }).finally(() => answered++);
    await sleep(OUTAGE_MS);
    await waitFor('the slow subscriber to be sent to', () => answered >= 5);
    await whenBusy(slow, random);
    await slow.kill();
    subscriber.outage = undefined;
  },
};

/** It lasts until a notification has been rejected as often as would give it up, were others taken. */
const rejectingSubscriber = {
  name: 'have subscriber 2 reject everything',
  async strike({ subscribers: [, subscriber] }) {
    const from = subscriber.requests.length;
    const byId = () => Map.groupBy(subscriber.requests.slice(from), ({ headers }) => headers['webhook-id']);
    subscriber.outage = () => ({ status: 400 });
    await waitFor('five rejections of one notification', () =>
      byId()
        .values()
        .some(({ length }) => length >= 5),
    );
    subscriber.outage = undefined;
  },
};

export const FAULTS = [
  ...CONFIGURABLE_STAGES.map(killFunction),
  hangFunction('store'),
  hangFunction('deliver'),
  freezeFunctions,
  bounceBroker(0, 'kill'),
  bounceBroker(1, 'stop'),
  moveLeaders(2),
  changePassword('transform'),
  chartTableOutage,
  awsOutage('the table of subscriptions', ({ table }) => tableArn(table)),
  awsOutage('the bucket', () => 's3'),
  subscriberOutage(0, 'answers 503', () => ({ status: 503 })),
  subscriberOutage(1, 'hangs up on a third of its requests', (random) =>
    random() < 1 / 3 ? Promise.reject(new Error('hung up')) : undefined,
  ),
  slowSubscriber,
  rejectingSubscriber,
  replay,
];

const fhirOutage = outage('the FHIR server', ({ fhir }, isUp) => fhir.setUp(isUp));

/** Those that can come between a write to the FHIR server and the events that tell of it. */
export const STORE_FAULTS = [
  fhirOutage,
  fhirOutage,
  killFunction('store'),
  hangFunction('store'),
  bounceBroker(0, 'kill'),
  chartTableOutage,
  replay,
];
