// Imports point one way. Types are erased, so only imports that run are followed.
import { globSync } from 'node:fs';
import { build } from 'esbuild';

const RULES = [
  { from: /^lib\/hl7v2\//, never: /^lib\/(convert|fhir|search|chart)\//, because: 'the parser knows no FHIR' },
  {
    from: /^lib\/(hl7v2|convert|fhir|search|chart)\//,
    never: /^(lib\/(kafka|aws|store|stages|delivery|infra|local|cli)\/|kafkajs|@aws-|aws-cdk|@middy)/,
    because: 'HL7, FHIR and chart logic needs no Kafka, AWS or storage code',
  },
  {
    from: /^(functions\/|lib\/index\.ts)/,
    never: /^(lib\/(infra|local|cli)\/|aws-cdk|constructs$|esbuild$)/,
    because: 'it is bundled into functions',
  },
];

const sources = globSync('{lib,functions}/**/*.ts');
const { metafile } = await build({
  entryPoints: sources,
  outdir: 'unused',
  format: 'esm',
  platform: 'node',
  packages: 'external',
  bundle: true,
  splitting: true,
  metafile: true,
  write: false,
});

/** Everything that `source` loads, each with the chain that leads to it. */
const chainsFrom = (source: string): Map<string, string> => {
  const chains = new Map([[source, source]]);
  for (const [file, chain] of chains)
    for (const { path } of metafile.inputs[file]?.imports ?? [])
      if (!chains.has(path)) chains.set(path, `${chain} -> ${path}`);
  return chains;
};

const faults = RULES.flatMap(({ from, never, because }) =>
  sources
    .filter((source) => from.test(source))
    .flatMap((source) => [...chainsFrom(source)].find(([file]) => never.test(file))?.[1] ?? [])
    .map((chain) => `${chain}: not allowed, since ${because}`),
);
console.log(faults.join('\n') || `Imports point one way in ${sources.length} files.`);
process.exitCode = faults.length ? 1 : 0;
