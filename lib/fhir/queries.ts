import type { Bundle } from 'fhir/r4.d.ts';
import type { FhirClient, SendOptions } from './client.ts';
import { objectsIn } from './json.ts';
import { parseAnswer } from './read.ts';
import type { Resource } from './resource.ts';

const PAGE_SIZE = 100;

async function* resourcesAt(client: FhirClient, type: string, path: string, options: SendOptions) {
  for (let answer = await client.send(path, options); ; ) {
    const page = parseAnswer(answer.text, 'Bundle') as unknown as Bundle<Resource>;
    for (const { resource } of objectsIn(page.entry)) if (resource?.resourceType === type) yield resource;
    const next = objectsIn(page.link).find(({ relation }) => relation === 'next');
    if (!next || !page.entry?.length) return;
    answer = await client.send(new URL(next.url, 'http://relative'), { signal: options.signal });
  }
}

/** Searches by POST, which keeps record numbers out of access logs. `query` is URL-encoded. */
export const search = (
  client: FhirClient,
  type: string,
  query: string,
  signal?: AbortSignal,
): AsyncGenerator<Resource> =>
  resourcesAt(client, type, `${type}/_search`, {
    body: `${query}&_count=${PAGE_SIZE}`,
    contentType: 'application/x-www-form-urlencoded',
    signal,
  });
