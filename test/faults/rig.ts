import { connect, createServer } from 'node:net';
import { pipeline as pipe } from 'node:stream';
import { LOOPBACK, listen } from '../../lib/tools/local/processes.ts';
import { startFhirServer } from '../support/fhir-server.ts';
import { forEachStage, startTestPipeline, waitFor } from '../support/pipeline.ts';
import { startSubscriber } from '../support/subscriber.ts';
import { check } from './checker.ts';
import { openDesk } from './desk.ts';

const PARTITIONS = 6;
const PATIENCE_MS = 900_000;
/** Brokers close a socket that is idle for this long, where MSK takes ten minutes. */
export const IDLE_LIMIT_MS = 5000;
const SUBSCRIPTIONS = { everything: ['Patient', 'Observation'], results: ['Observation'] };

/** HAPI, behind a link that can be cut in the middle of a request. */
const startFhirLink = async () => {
  const server = await startFhirServer();
  const { port, pathname } = new URL(server.url);
  const sockets = new Set();
  let isUp = true;
  const link = createServer({ noDelay: true }, (socket) => {
    if (!isUp) return socket.destroy();
    sockets.add(socket);
    pipe(socket, connect({ port, host: LOOPBACK, noDelay: true }), socket, () => sockets.delete(socket));
  });
  const setUp = (value) => {
    isUp = value;
    if (!isUp) for (const socket of sockets) socket.destroy();
  };
  return {
    url: `http://${LOOPBACK}:${await listen(link)}${pathname.replace(/\/$/, '')}`,
    setUp,
    stop: () => Promise.all([link.close(), server.stop()]),
  };
};

/** A fault sets `outage` to answer in its place, or `refuses` to pick the notifications that get a 422. */
const startFallibleSubscriber = async ([id, types]) => {
  const subscriber = Object.assign(await startSubscriber(), { id, types });
  subscriber.answer = (request) => subscriber.outage?.() ?? { status: subscriber.refuses?.(request) ? 422 : 200 };
  return subscriber;
};

/** The pipeline on three brokers, with two subscribers and, if asked for, a FHIR server. */
export const startRig = async ({ hasFhirServer = false } = {}) => {
  const fhir = hasFhirServer ? await startFhirLink() : undefined;
  const subscribers = await Promise.all(Object.entries(SUBSCRIPTIONS).map(startFallibleSubscriber));
  const desk = await openDesk();
  const pipeline = await startTestPipeline({
    configFile: desk.configFile,
    deployment: { partitions: PARTITIONS },
    // A killed function holds its partitions until its timeout.
    parameters: {
      ...forEachStage('TimeoutSeconds', 10),
      ...forEachStage('BatchSize', 200),
      DeliveryPatienceSeconds: 1,
      FhirServerUrl: fhir?.url,
    },
    kafka: { brokers: 3, properties: { 'connections.max.idle.ms': IDLE_LIMIT_MS, 'broker.session.timeout.ms': 4000 } },
    pollers: 2,
    subscriptions: subscribers.map(({ id, types, subscription }) => subscription(id, `[${types}]`)),
  });
  await desk.attach(pipeline);
  const sent = [];
  const drained = () => pipeline.drained({ timeoutMs: PATIENCE_MS });

  return {
    pipeline,
    subscribers,
    fhir,
    desk,
    sent,
    drained,

    /** As an outside producer with a partitioner of its own, so that each batch's outputs go to several brokers. */
    async send(messages) {
      const topic = pipeline.topics.hl7v2;
      const records = messages.map(({ patient, bytes }) => ({
        topic,
        partition: patient % PARTITIONS,
        key: `${patient}`,
        value: bytes,
      }));
      if (!records.length) return;
      await waitFor('Kafka to take the feed', () => pipeline.produce(records).then(() => true));
      sent.push(...messages);
    },

    async catchUp(mostLag) {
      const isNear = async () => Math.max(...(await pipeline.backlog()).lag.values()) <= mostLag;
      await waitFor('the pipeline to catch up', isNear, { timeoutMs: PATIENCE_MS });
    },

    async judge() {
      await drained();
      const subscriptions = subscribers.map(({ types, delivered }) => ({
        types,
        deliveries: delivered.map(({ headers, resource }) => ({ id: headers['webhook-id'], resource })),
      }));
      const archived = (await pipeline.errors()).map(({ code, value }) => ({
        code,
        bytes: Buffer.from(value, 'base64'),
      }));
      return check({ sent, subscriptions, archived });
    },

    stop: () => Promise.all([pipeline.stop(), fhir?.stop(), desk.close(), ...subscribers.map(({ close }) => close())]),
  };
};
