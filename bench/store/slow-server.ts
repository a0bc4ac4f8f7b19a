// Just enough of a FHIR server to admit patients, so that its time is a set delay and not a database's share of the CPU.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import type { Bundle, BundleEntry } from 'fhir/r4.d.ts';
import { tokenOf } from '../../lib/fhir/bundle.ts';
import { identifiersOf, type Resource } from '../../lib/fhir/resource.ts';
import { LOOPBACK, listen } from '../../lib/tools/local/processes.ts';

/** By `Type id` and by `Type system|value`. */
const index = new Map<string, Resource>();

const search = (type: string, query: string): Resource[] => {
  const parameters = new URLSearchParams(query);
  const values = (parameters.get('identifier') ?? parameters.get('_id') ?? '').split(',');
  return values.flatMap((value) => index.get(`${type} ${value}`) ?? []);
};

const write = ({ resource, request }: BundleEntry): Resource => {
  const { resourceType, id = crypto.randomUUID(), meta } = resource as Resource;
  const [existing] = search(resourceType, request?.ifNoneExist ?? '');
  if (existing) return existing;
  const versionId = String(Number(index.get(`${resourceType} ${id}`)?.meta?.versionId ?? 0) + 1);
  const stored = { ...(resource as Resource), id, meta: { ...meta, versionId } };
  for (const key of [id, ...identifiersOf(stored).map(tokenOf)]) index.set(`${resourceType} ${key}`, stored);
  return stored;
};

const server = createServer(async (request, response) => {
  const [body] = await Promise.all([text(request), sleep(workerData.delayMs)]);
  const [, type] = `${request.url}`.split('/');
  const resources = type ? search(type, body) : ((JSON.parse(body) as Bundle).entry ?? []).map(write);
  response.end(JSON.stringify({ resourceType: 'Bundle', entry: resources.map((resource) => ({ resource })) }));
});
parentPort?.postMessage(`http://${LOOPBACK}:${await listen(server)}`);
