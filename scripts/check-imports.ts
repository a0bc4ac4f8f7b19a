// Holds the layout that CONTRIBUTING.md describes.
import { globSync } from 'node:fs';
import { chainsFrom, findCycles, type Graph, readAllImports, readValueImports } from './imports/graph.ts';

/** A folder may import only those before it. */
const LAYERS = ['core', 'hl7v2', 'fhir', 'convert', 'search', 'chart', 'runtime', 'pipeline', 'api', 'infra', 'tools'];

/** What a file must never load, however indirectly. */
const RULES = [
  {
    from: /^lib\/(hl7v2|convert|fhir|search|chart)\//,
    never: /^(kafkajs|@aws-|aws-cdk|@middy)/,
    because: 'HL7, FHIR and chart logic needs no Kafka or AWS code',
  },
  {
    from: /^lib\/tools\/cli\/(main|commands\/(convert|match))\.ts/,
    never: /^(kafkajs|@aws-|aws-cdk|@middy)/,
    because: '`convert` and `match` must start quickly',
  },
  {
    from: /^(functions\/|lib\/index\.ts)/,
    never: /^(lib\/(infra\/(?!admin\/)|tools\/)|aws-cdk|constructs$|esbuild$)/,
    because: 'it is bundled into functions',
  },
];

const sources = globSync('{lib,functions}/**/*.ts');
const valueImports = await readValueImports(sources);
const allImports = [...readAllImports(sources)].flatMap(([from, targets]) => targets.map((to) => ({ from, to })));

const layerOf = (file: string): string | undefined => file.match(/^lib\/([^/]+)\//)?.[1];

const strayFolders = [...new Set(sources.map(layerOf))]
  .filter((layer) => layer && !LAYERS.includes(layer))
  .map((layer) => `lib/${layer}/ has no place in the list of layers`);

const wrongWay = allImports.flatMap(({ from, to }) => {
  const [importer, imported] = [layerOf(from), layerOf(to)];
  const isWrong = importer && imported && LAYERS.indexOf(imported) > LAYERS.indexOf(importer);
  return isWrong ? `${from} -> ${to}: ${importer} may not import ${imported}` : [];
});

const forbidden = RULES.flatMap(({ from, never, because }) =>
  sources
    .filter((source) => from.test(source))
    .flatMap((source) => [...chainsFrom(valueImports, source)].find(([file]) => never.test(file))?.[1] ?? [])
    .map((chain) => `${chain}: not allowed, since ${because}`),
);

/** An import between two folders counts for the pair of sibling folders where their paths part. */
const siblingImports: Graph = new Map();
for (const { from, to } of allImports) {
  const [importer, imported] = [from.split('/').slice(0, -1), to.split('/').slice(0, -1)];
  const depth = importer.findIndex((name, index) => name !== imported[index]) + 1;
  if (depth === 0 || depth > imported.length) continue;
  const folder = importer.slice(0, depth).join('/');
  siblingImports.set(folder, [...(siblingImports.get(folder) ?? []), imported.slice(0, depth).join('/')]);
}

const faults = [
  ...strayFolders,
  ...wrongWay,
  ...forbidden,
  ...findCycles(siblingImports).map((cycle) => `${cycle}: these folders import each other`),
  ...findCycles(valueImports).map((cycle) => `${cycle}: these files load each other`),
];
console.log(faults.join('\n') || `Imports point one way in ${sources.length} files.`);
process.exitCode = faults.length ? 1 : 0;
