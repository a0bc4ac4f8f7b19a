// What release 0.1.0 stored, as `record.ts` found it.
import { readFileSync } from 'node:fs';
import { DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';

export const RELEASE = JSON.parse(readFileSync(new URL('0.1.0.generated.json', import.meta.url), 'utf8'));

const bytesOf = (base64) => (base64 === undefined ? undefined : Buffer.from(base64, 'base64'));
const MILLISECONDS = /^\d{13}$/;

/** Puts it into a pipeline whose stages are off. Times move on as if it had been recorded now, since some of it expires. */
export const restorePipeline = async (pipeline, endpoint) => {
  const age = Date.now() - RELEASE.at - 600_000;
  const items = JSON.parse(JSON.stringify(RELEASE.items).replaceAll(RELEASE.endpoint, endpoint), (name, value) => {
    if (name === 'B') return bytesOf(value);
    return name === 'N' && MILLISECONDS.test(value) ? `${Number(value) + age}` : value;
  });
  for (const [index, item] of items.entries()) {
    // The time inside a parked record cannot be moved, and its subscription must still be the older of the two.
    const { createdAt } = RELEASE.items[index];
    const Item = createdAt ? { ...item, createdAt } : item;
    await new DynamoDBClient().send(new PutItemCommand({ TableName: pipeline.settings.table, Item }));
  }
  for (const [key, body] of Object.entries(RELEASE.objects)) await pipeline.bucket.put(key, bytesOf(body));

  const { kafka, destroy } = await pipeline.cluster.connect();
  const [producer, admin] = [kafka.producer(), kafka.admin()];
  await Promise.all([producer.connect(), admin.connect()]);
  for (const { topic, key, value, timestamp, ...rest } of RELEASE.records)
    await producer.send({
      topic,
      messages: [{ ...rest, key: bytesOf(key), value: bytesOf(value), timestamp: `${timestamp + age}` }],
    });
  for (const { partitions, ...group } of RELEASE.groups.filter(({ topic }) => topic !== pipeline.topics.errors))
    await admin.setOffsets({ ...group, partitions: partitions.filter(({ offset }) => offset >= 0) });
  destroy();
};

/** HAPI keeps the ids that are numbers for itself, so each gets a letter. */
export const restoreServer = (fhir) => {
  const resources = JSON.parse(JSON.stringify(RELEASE.server).replace(/("id":"|"reference":"\w+\/)(\d+")/g, '$1r$2'));
  const entry = resources.map((resource) => ({
    resource,
    request: { method: 'PUT', url: `${resource.resourceType}/${resource.id}` },
  }));
  return fhir.send('POST', '', { resourceType: 'Bundle', type: 'transaction', entry });
};
