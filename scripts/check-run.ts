// node scripts/check-run.ts FOLDER: runs the ADT A01 and ORU files under FOLDER through `wardwire run`, and checks that
// a subscriber gets each Patient, Encounter and Observation that `wardwire convert` writes or mentions for them.
import { deepStrictEqual, ok } from 'node:assert';
import { execFile } from 'node:child_process';
import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bundle, FhirResource } from 'fhir/r4.d.ts';
import { packageRoot } from '../lib/core/paths.ts';
import { serve } from '../lib/tools/local/http.ts';
import { makeScratchDirectory } from '../lib/tools/local/processes.ts';

const TYPES = ['Patient', 'Encounter', 'Observation'];

const wardwire = (...args: string[]) =>
  new Promise<{ stdout: string; stderr: string }>((resolve) => {
    const command = [join(packageRoot, 'bin/wardwire.js'), ...args];
    execFile(process.execPath, command, { maxBuffer: 2 ** 29 }, (_, stdout, stderr) => resolve({ stdout, stderr }));
  });

const files = globSync(`${process.argv[2]}/**/*.hl7`)
  .filter((file) => /ADT\^A01|ORU\^/.test(readFileSync(file, 'latin1')))
  .sort();
ok(files.length, 'Name a folder that holds ADT A01 or ORU files');

/** What a result says, and of whom. Unset for any other resource. */
const contentOf = (resource: FhirResource | undefined): string | undefined => {
  if (resource?.resourceType !== 'Observation') return undefined;
  const values = Object.entries(resource).filter(([name]) => /^(code|value|effective|extension)/.test(name));
  return JSON.stringify([resource.subject?.identifier?.value, values.sort(([a], [b]) => a.localeCompare(b))]);
};

const delivered = new Set<string>();
const results = new Set<string | undefined>();
const subscriber = await serve(({ url, body }) => {
  results.add(contentOf(JSON.parse(`${body}`)) ?? '');
  delivered.add(url.slice(1));
  return { status: 200 };
});
const scratch = await makeScratchDirectory();
const subscriptionsFile = join(scratch.path, 'subscriptions.json');
const channel = { type: 'rest-hook', endpoint: subscriber.url, payload: 'application/fhir+json' };
writeFileSync(
  subscriptionsFile,
  JSON.stringify(TYPES.map((id) => ({ resourceType: 'Subscription', id, criteria: `${id}?`, channel }))),
);

const [run, convert] = await Promise.all([
  wardwire('run', '--timezone', 'UTC', '--subscriptions', subscriptionsFile, ...files),
  wardwire('convert', '--timezone', 'UTC', ...files),
]);
await Promise.all([subscriber.close(), scratch.remove()]);
console.log(run.stdout || run.stderr);

const bundles: Bundle<FhirResource>[] = convert.stdout
  .split('\n')
  .filter(Boolean)
  .map((line) => JSON.parse(line));
const expected = bundles
  .flatMap(({ entry = [] }) => entry)
  .filter(({ resource }) => TYPES.includes(`${resource?.resourceType}`))
  .map(({ resource, fullUrl }) => ({
    resource,
    path: `${resource?.resourceType}/${fullUrl?.replace('urn:uuid:', '')}`,
  }))
  // A result that comes again with a sub-id added arrives under the id that it had.
  .filter(({ resource, path }) => delivered.has(path) || !results.has(contentOf(resource)))
  .map(({ path }) => path);
deepStrictEqual(delivered, new Set(expected));
ok(
  run.stdout.replaceAll(',', '').includes(`: ${bundles.length} converted`),
  'run and convert differ in what they convert',
);
ok(!run.stdout.includes('unfinished'), 'A message is not accounted for');
console.log(`${files.length} files: all ${delivered.size} resources arrived, and each message is accounted for.`);
