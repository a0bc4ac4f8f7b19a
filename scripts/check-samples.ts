// `check-samples.ts DIRECTORY...` converts every `.hl7` file below the directories and has HAPI FHIR's validator judge
// each bundle. A message that has a real fault is declared as `--refused FILE=CODE`, and must then be refused so.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { runPeer } from '../bench/peers/java.ts';
import { createConverter } from '../lib/convert/index.ts';
import { PermanentError } from '../lib/core/errors.ts';
import { splitBytes } from '../lib/hl7v2/splitter.ts';
import { danglingReferences, type Issue, isSendersFault } from './samples/judge.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    refused: { type: 'string', multiple: true, default: [] },
    timezone: { type: 'string', default: 'America/New_York' },
  },
});
const files = positionals.flatMap((directory) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.hl7'))
    .sort()
    .map((file) => join(directory, file)),
);
if (!files.length) {
  console.error('Usage: check-samples.ts [--refused FILE=CODE]... [--timezone ZONE] DIRECTORY...');
  process.exit(2);
}

const converter = createConverter({ timezone: values.timezone });
const failures: string[] = [];
const refusals = new Set<string>();
const bundles: { file: string; source: string; json: string }[] = [];

for (const file of files)
  for (const { bytes, error: framingError } of splitBytes(readFileSync(file)))
    try {
      if (framingError) throw framingError;
      const result = converter.convert(bytes);
      if (result.status === 'converted') bundles.push({ file, source: bytes.toString(), json: result.json });
    } catch (error) {
      if (!(error instanceof PermanentError)) throw error;
      const refusal = `${basename(file)}=${error.code}`;
      refusals.add(refusal);
      if (values.refused.includes(refusal)) console.log(`refused as declared, ${file}: ${error.message}`);
      else failures.push(`${file}: refused with ${error.code}, ${error.message}`);
    }
for (const declared of values.refused) if (!refusals.has(declared)) failures.push(`${declared}: not refused so`);

const validator = { folder: 'validator', mainClass: 'Validator', jvmOptions: ['-Xmx2g'] };
const verdicts = (await runPeer(validator, [], bundles.map(({ json }) => `${json}\n`).join(''))).split('\n');
let sendersFaults = 0;
for (const [index, { file, source, json }] of bundles.entries()) {
  for (const reference of danglingReferences(json)) failures.push(`${file}: ${reference} dangles`);
  for (const issue of JSON.parse(verdicts[index] ?? '') as Issue[])
    if (isSendersFault(issue, source)) sendersFaults++;
    else failures.push(`${file}: ${issue.location}: ${issue.message} [${issue.id}]`);
}

for (const failure of failures) console.log(failure);
console.log(
  `${bundles.length} bundles from ${files.length} files: ${failures.length} faults of ours, ${sendersFaults} wrong codes or identifiers of the senders`,
);
process.exitCode = failures.length ? 1 : 0;
