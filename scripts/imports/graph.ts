import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';

/** What each file or folder imports. */
export type Graph = Map<string, string[]>;

/** The imports that run, packages included. Types are erased, so they are left out. */
export const readValueImports = async (sources: string[]): Promise<Graph> => {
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
  return new Map(Object.entries(metafile.inputs).map(([file, { imports }]) => [file, imports.map(({ path }) => path)]));
};

const RELATIVE_IMPORT = /(?<=(?:from |import |import\()')\.[^']+/g;

/** The imports of our own files, those of types too. */
export const readAllImports = (sources: string[]): Graph =>
  new Map(
    sources.map((file) => {
      const paths = readFileSync(file, 'utf8').match(RELATIVE_IMPORT) ?? [];
      return [file, paths.map((path) => join(dirname(file), path))];
    }),
  );

/** Everything that `start` reaches, each with the shortest chain that leads to it. */
export const chainsFrom = (graph: Graph, start: string): Map<string, string> => {
  const chains = new Map([[start, start]]);
  for (const [node, chain] of chains)
    for (const next of graph.get(node) ?? []) if (!chains.has(next)) chains.set(next, `${chain} -> ${next}`);
  return chains;
};

/** The shortest cycle through each node that lies on one. */
export const findCycles = (graph: Graph): string[] =>
  [...graph.keys()].flatMap((start) => {
    const chain = [...chainsFrom(graph, start)].find(([node]) => graph.get(node)?.includes(start))?.[1];
    return chain ? `${chain} -> ${start}` : [];
  });
