import { randomBytes } from 'node:crypto';
import { readValue } from '../../../lib/index.ts';
import { openBucket } from '../../../lib/runtime/aws/bucket.ts';
import { createProducer } from '../../../lib/runtime/kafka/producer.ts';
import { startCluster } from '../../../lib/tools/local/kafka/cluster.ts';
import { makeScratchDirectory } from '../../../lib/tools/local/processes.ts';
import { startAws } from '../../support/aws.ts';

let aws;
let scratch;
let cluster;
let bucket;
const producers = [];

beforeAll(async () => {
  scratch = await makeScratchDirectory();
  [aws, cluster] = await Promise.all([startAws(), startCluster(scratch.path)]);
  bucket = openBucket(await aws.createBucket());
});
afterAll(async () => {
  for (const producer of producers) producer.close();
  await Promise.all([aws.stop(), cluster.stop()]);
  await scratch.remove();
});

const producerWith = (options = {}) => {
  producers.push(createProducer({ access: async () => cluster.accessFor(), bucket, compression: 'gzip', ...options }));
  return producers.at(-1);
};
const newTopic = async (topic) =>
  cluster.admin.createTopics({ topics: [{ topic, numPartitions: 1 }] }).then(() => topic);

const consume = async (topic, count) => {
  const session = cluster.connect();
  const consumer = session.kafka.consumer({ groupId: topic, maxWaitTimeInMs: 100 });
  const [messages, all] = [[], Promise.withResolvers()];
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => messages.push(message) === count && all.resolve() });
  await all.promise;
  await consumer.disconnect();
  return messages;
};

test.each(['gzip', 'zstd', 'none'])(
  'with %s, more than one batch holds arrives whole and in order',
  async (compression) => {
    const topic = await newTopic(`many-${compression}`);
    const values = Array.from({ length: 300 }, () => randomBytes(10_000));
    await producerWith({ compression }).send(
      values.map((value) => ({ topic, key: 'one', value, headers: { unset: undefined } })),
    );
    const received = await consume(topic, values.length);
    expect(Buffer.concat(received.map(({ value }) => value)).equals(Buffer.concat(values))).toBe(true);
  },
);

test('an outside consumer reads large and small values alike', async () => {
  const topic = await newTopic('large');
  const values = [randomBytes(3_000_000), Buffer.from('small')];
  await producerWith().send(values.map((value) => ({ topic, value })));
  const received = await consume(topic, 2);
  expect(received[0].value).toHaveLength(0);
  for (const [index, message] of received.entries())
    expect((await readValue(message, { bucket: bucket.name })).equals(values[index])).toBe(true);
});

test('a topic or a partition that does not exist is an error that names it', async () => {
  const [producer, topic] = [producerWith({ producer: { attempts: 2 } }), await newTopic('one-partition')];
  await expect(producer.send([{ topic: 'absent', value: 'Vale' }])).rejects.toThrow(
    /writing to absent.*Create the topic$/,
  );
  await expect(producer.countPartitions('absent')).rejects.toMatchObject({ code: 'KAFKA_UNKNOWN_TOPIC_OR_PARTITION' });
  await expect(
    producer.send([
      { topic, value: '1' },
      { topic, partition: 7, value: '2' },
    ]),
  ).rejects.toThrow('Partition 7 of one-partition');
  expect(await producer.countPartitions(topic)).toBe(1);
});

test('after a refused password it reads the secret again', async () => {
  const topic = await newTopic('password');
  const logins = [cluster.superUser, { ...cluster.superUser, password: 'old' }];
  await producerWith({ access: async () => cluster.accessFor(logins.pop()) }).send([{ topic, value: 'sent' }]);
  expect([logins, `${(await consume(topic, 1))[0].value}`]).toEqual([[], 'sent']);
});
