import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readCodeMapFiles } from '../../lib/convert/code-maps.ts';
import { modulePath } from '../../lib/core/paths.ts';
import { Bundles } from '../../lib/infra/bundling/bundles.ts';
import { compileSearchParameters } from '../../lib/search/custom.ts';
import { newDirectory } from './support.ts';

const MESSAGE =
  'MSH|^~\\&|LAB|GENERAL|||20270102030405||ORU^R01|1|P|2.5\rPID|1||7^^^GENERAL^MR\rOBR|1|1|1|P\rOBX|1|NM|GLU||5||||||F';

test('a bundled function maps codes by a CSV file that is no longer there, and follows a change to it', () => {
  const directory = newDirectory();
  const [configFile, entry, csv] = ['wardwire.config.ts', 'entry.ts', 'codes.csv'].map((name) => join(directory, name));
  const config = { feeds: { GENERAL: { codeMaps: { 'OBX-3': 'codes.csv' } } } };
  writeFileSync(configFile, `export default ${JSON.stringify(config)};`);
  writeFileSync(
    entry,
    `import config from ${JSON.stringify(modulePath('lib/pipeline/config/bundled'))};
    import { createConverter } from ${JSON.stringify(modulePath('lib/convert/converter'))};
    console.log(createConverter({ config, timezone: 'UTC' }).convert(Buffer.from(${JSON.stringify(MESSAGE)})).json);`,
  );
  for (const code of ['2345-7', '2339-0']) {
    writeFileSync(csv, `\uFEFFFrom;Code;System;Display\r\nGLU;${code};LN;"Glycémie ""à jeun"" \\ \${x}"\r\n`);
    const bundles = new Bundles({ configFile, codeMapFiles: readCodeMapFiles(config, directory) }, newDirectory());
    rmSync(csv);
    const bundle = JSON.parse(execFileSync(process.execPath, [join(bundles.directoryOf(entry), 'index.mjs')]));
    const { resource } = bundle.entry.find(({ resource }) => resource.resourceType === 'Observation');
    expect(resource.code.coding).toContainEqual({
      system: 'http://loinc.org',
      code,
      display: `Glycémie "à jeun" \\ \${x}`,
    });
  }
});

test('a bundled function has its search parameters, and loads the library of units only to convert', () => {
  const entry = join(newDirectory(), 'entry.ts');
  writeFileSync(
    entry,
    `import { createRequire } from 'node:module';
    import { searchParameters } from ${JSON.stringify(modulePath('lib/pipeline/config/bundled-search'))};
    import { matches, parseCriteria } from ${JSON.stringify(modulePath('lib/search/index'))};
    const criteria = parseCriteria('Encounter?stay=gt36||h', { searchParameters });
    const find = (length) => [
      matches(criteria, { resourceType: 'Encounter', length }),
      Object.keys(createRequire(import.meta.url).cache).length,
    ];
    console.log(JSON.stringify([find({ value: 48, unit: 'h' }), find({ value: 2, unit: 'd' })]));`,
  );
  const searchParameters = compileSearchParameters([
    { code: 'stay', type: 'quantity', expression: 'Encounter.length' },
  ]);
  const index = join(new Bundles({ searchParameters }, newDirectory()).directoryOf(entry), 'index.mjs');
  expect(JSON.parse(execFileSync(process.execPath, [index]))).toEqual([
    [true, 0],
    [true, 1],
  ]);
  expect(readFileSync(index, 'utf8')).not.toMatch(/UcumJsonDefs|modifierExtension/);
});
