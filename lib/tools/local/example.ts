import { join } from 'node:path';
import type { FhirResource } from 'fhir/r4.d.ts';
import { packageRoot } from '../../core/paths.ts';
import { readSubscriptionsFile } from '../../search/subscriptions-file.ts';
import { serve } from './http.ts';

export const EXAMPLE_FEED = join(packageRoot, 'examples', 'feed.hl7');
/** One message of the feed names no patient, to show what becomes of it. */
export const EXAMPLE_ERRORS = 1;

/** Starts a subscriber that keeps the last that it is sent of each resource, and gives the example's subscriptions, pointed at it. */
export const startExampleSubscriber = async (onRequest: (line: string) => void) => {
  const found = await readSubscriptionsFile(join(packageRoot, 'examples', 'subscriptions.json'));
  const held = new Map<string, FhirResource>();
  const server = await serve(({ method, url, body }) => {
    onRequest(`${method} ${url}`);
    const resource: FhirResource | undefined = body.length ? JSON.parse(body.toString()) : undefined;
    if (resource) held.set(`${resource.resourceType}/${resource.id}`, resource);
    return { status: 200 };
  });
  const subscriptions = found.map(({ resource }) => {
    const channel = resource.channel as { endpoint: string };
    return { ...resource, channel: { ...channel, endpoint: server.url + new URL(channel.endpoint).pathname } };
  });
  return { subscriptions, held, close: server.close };
};
