// Known ways to lose messages or spoil a chart, done to a running pipeline from outside. The checker must notice each.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { killFunction, moveLeaders } from './faults.ts';

/** Rewrites a function's bundle before its first invocation. */
const rewrite = async (target, pattern, replacement) => {
  const directory = dirname(target.spec.file);
  for (const name of await readdir(directory)) {
    const code = await readFile(join(directory, name), 'utf8');
    if (name.endsWith('.mjs') && pattern.test(code))
      return writeFile(join(directory, name), code.replace(pattern, replacement));
  }
  throw new Error(`The bundle of ${target.spec.name} no longer has ${pattern}, so the sabotage needs mending`);
};

/** `shows` is the count that must not stay at zero. */
export const SABOTAGES = [
  {
    name: 'a commit made before the produce',
    shows: 'lost',
    messages: 500,
    faults: [killFunction('transform')],
    async apply({ pipeline }) {
      const target = pipeline.function('transform');
      const invoke = target.invoke.bind(target);
      // Whatever becomes of a batch, the poller takes it for done, as it would had it committed first.
      target.invoke = (event) => invoke(event).then(() => ({}));
    },
  },
  {
    name: "kafkajs's own retry loop",
    shows: 'lost',
    messages: 1500,
    faults: [moveLeaders(0), moveLeaders(1)],
    async apply({ pipeline }) {
      const target = pipeline.function('transform');
      await rewrite(target, /retry:\s*\{\s*retries:\s*0\s*\}/, 'retry:{retries:8}');
      await rewrite(target, /\.partition\s*===\s*\w+\)\);?\s*if\s*\(/, '$&false&&');
    },
  },
];

export const CHART_SABOTAGES = [
  {
    name: "a merge that leaves the patient's results behind",
    shows: 'wrongCharts',
    messages: 300,
    faults: [],
    apply: ({ pipeline }) => rewrite(pipeline.function('store'), /get needsSweep\(\)\s*\{/, '$&return false;'),
  },
];
