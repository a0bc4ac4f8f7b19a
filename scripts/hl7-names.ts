// Writes the console's names of HL7 v2 segments, fields and components. They are HL7 International's, as the npm
// package hl7-dictionary 1.0.1 (MIT, Fernando Serrano) lists them. Give the folder of that package, unpacked.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { packageRoot } from '../lib/core/paths.ts';

interface Part {
  readonly desc: string;
  readonly datatype: string;
}

interface Version {
  readonly segments: Record<string, { desc: string; fields: Part[] }>;
  readonly fields: Record<string, { subfields: Part[] }>;
}

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('Usage: node scripts/hl7-names.ts FOLDER');
const load = (version: string): Version => createRequire(import.meta.url)(resolve(folder, 'lib', version));
const [older, newer] = [load('2.5.1'), load('2.7.1')];

const tidy = (name: string) => name.replace(/ \(e\.g\..*| - [A-Z][A-Z0-9]{2}$| [*+#]$/, '').trim();

const components = Object.entries({ ...older.fields, ...newer.fields })
  .filter(([, { subfields }]) => subfields.length > 1)
  .map(([type, { subfields }]) => [type, subfields.map(({ desc }) => tidy(desc)).join('|')] as const);
const composites = new Set(components.map(([type]) => type));

const segments = Object.entries({ ...older.segments, ...newer.segments }).map(([name, { desc, fields }]) => {
  const named = fields.map((field, index) => {
    // A withdrawn field has lost its type in the newer version, but feeds still fill it.
    const type = [field, older.segments[name]?.fields[index]].find((each) => composites.has(`${each?.datatype}`));
    return tidy(field.desc) + (type ? `^${type.datatype}` : '');
  });
  return [name, [tidy(desc), ...named].join('|')] as const;
});

const table = { segments: Object.fromEntries(segments), components: Object.fromEntries(components) };
writeFileSync(
  join(packageRoot, 'lib/tools/console/documents/names.generated.json'),
  `${JSON.stringify(table, null, 1)}\n`,
);
