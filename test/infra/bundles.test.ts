import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readCodeMapFiles } from '../../lib/convert/code-maps.ts';
import { modulePath } from '../../lib/core/paths.ts';
import { Bundles } from '../../lib/infra/bundling/bundles.ts';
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
