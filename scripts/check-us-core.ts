// `check-us-core.ts PACKAGE DIRECTORY...` converts the `.hl7` files below the directories, and a part of the benchmark
// feed, with the profile `us-core`. HAPI FHIR's validator then judges each claim against US Core's package, both in the
// bundles and in the charts that they lead to. Wardwire looks no codes up, so one that a sample puts in a system which
// does not have it is declared as `--wrong-code SYSTEM#CODE`, and must then be found.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { Bundle } from 'fhir/r4.js';
import { generateFeed } from '../bench/feed.ts';
import { runPeer } from '../bench/peers/java.ts';
import { createConverter } from '../lib/convert/index.ts';
import { claimsUsCore, judge } from '../lib/convert/us-core/judge.ts';
import { ignorePermanent } from '../lib/core/errors.ts';
import { parseExactJson } from '../lib/fhir/json.ts';
import type { Resource } from '../lib/fhir/resource.ts';
import { splitBytes } from '../lib/hl7v2/splitter.ts';
import { createMemoryPipeline } from '../lib/testing.ts';
import type { Issue } from './samples/judge.ts';
import { FALSE_CLAIMS, lackingTerminologyOf, likenessOf } from './samples/us-core.ts';

const FEED_MESSAGES = 100;
const LEAST_SHARE = 0.9;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { 'wrong-code': { type: 'string', multiple: true, default: [] } },
});
const [guide, ...directories] = positionals;
if (!guide || !directories.length) {
  console.error('Usage: check-us-core.ts [--wrong-code SYSTEM#CODE]... PACKAGE DIRECTORY...');
  process.exit(2);
}

const messagesIn = (directory: string): Uint8Array[] =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.hl7'))
    .sort()
    .flatMap((file) => [...splitBytes(readFileSync(join(directory, file)))].map(({ bytes }) => bytes));

const sources = {
  samples: directories.flatMap(messagesIn),
  'benchmark feed': [...generateFeed(FEED_MESSAGES)].map(({ bytes }) => bytes),
  'sparse messages and vital signs': messagesIn(join(import.meta.dirname, 'samples')),
};

const options = { config: { feeds: { '*': { profile: 'us-core' as const } } }, timezone: 'America/New_York' };
const converter = createConverter(options);

const entriesOf = (message: Uint8Array) => {
  try {
    const result = converter.convert(message);
    return result.status === 'converted' ? ((parseExactJson(result.json) as Bundle<Resource>).entry ?? []) : [];
  } catch (error) {
    // check-samples.ts says which refusals are right.
    return ignorePermanent(error) ?? [];
  }
};

const failures: string[] = [];
/** One claim of each likeness, since the validator takes some 30 ms for a resource. */
const claims = new Map<string, { where: string; resource: Resource }>();
let claimCount = 0;

const collect = (where: string, resources: readonly Resource[]): void => {
  for (const resource of resources.filter(claimsUsCore)) {
    claimCount++;
    claims.set(likenessOf(resource), { where, resource });
  }
};

for (const [name, messages] of Object.entries(sources)) {
  const entries = messages.flatMap(entriesOf);
  collect(
    `${name}, in a bundle`,
    entries.flatMap(({ resource }) => resource ?? []),
  );
  const pipeline = await createMemoryPipeline(options);
  for (const message of messages)
    collect(
      `${name}, in a chart`,
      (await pipeline.send(message)).events.map(({ resource }) => resource as Resource),
    );

  const stated = entries.flatMap(({ request, resource }) =>
    request?.method === 'PUT' && resource && judge(resource) ? resource : [],
  );
  const share = stated.filter(claimsUsCore).length / stated.length;
  console.log(
    `${name}: ${(share * 100).toFixed(1)}% of the ${stated.length} resources that ${messages.length} messages state claim their profile`,
  );
  if (!(share >= LEAST_SHARE)) failures.push(`${name}: too few claims`);
}

const judged = [...claims.values(), ...FALSE_CLAIMS.map((resource) => ({ where: undefined, resource }))];
const validator = { folder: 'validator', mainClass: 'Validator', jvmOptions: ['-Xmx2g', '-XX:TieredStopAtLevel=1'] };
const verdicts = (
  await runPeer(validator, [guide], judged.map(({ resource }) => `${JSON.stringify(resource)}\n`).join(''))
).split('\n');

const allowed = new Set<string>();
const wrongCodes = new Set<string>();
const wrongCodeOf = ({ message }: Issue) => values['wrong-code'].find((code) => message.endsWith(`/${code}'`));
for (const [index, { where, resource }] of judged.entries()) {
  const errors: Issue[] = [];
  for (const issue of JSON.parse(verdicts[index] ?? '') as Issue[]) {
    const [lacking, wrongCode] = [lackingTerminologyOf(issue), wrongCodeOf(issue)];
    if (lacking) allowed.add(lacking);
    else if (wrongCode) wrongCodes.add(wrongCode);
    else errors.push(issue);
  }
  if (where) for (const { location, message, id } of errors) failures.push(`${where}: ${location}: ${message} [${id}]`);
  else if (!errors.length) failures.push(`the validator passed a false claim to ${resource.meta?.profile}`);
}

for (const code of values['wrong-code']) if (!wrongCodes.has(code)) failures.push(`${code}: not found wrong`);

for (const [failure, same] of Map.groupBy(failures, String)) console.log(`${same.length} × ${failure}`);
console.log(`Not judged, since the validator lacks it: ${[...allowed].sort().join(', ') || 'nothing'}`);
console.log(`${claimCount} claims, of which ${claims.size} differ: ${failures.length} faults`);
process.exitCode = failures.length ? 1 : 0;
