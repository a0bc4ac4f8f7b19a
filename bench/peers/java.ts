// A Java peer is a folder here with its sources and `artifacts.txt`, so that no two share a class path.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { installOnce, runTool } from '../../lib/tools/local/install.ts';
import { mavenClassPath } from '../../lib/tools/local/maven.ts';

export interface JavaPeer {
  /** A folder of `bench/peers/`. */
  readonly folder: string;
  readonly mainClass: string;
  readonly jvmOptions?: readonly string[];
}

const sourcesIn = (folder: string): string[] =>
  readdirSync(join(import.meta.dirname, folder))
    .filter((file) => file.endsWith('.java'))
    .map((file) => join(import.meta.dirname, folder, file));

/** Fetches and compiles a peer where its artifacts or sources have changed, and gives its class path. */
const build = async (folder: string): Promise<string> => {
  const artifacts = readFileSync(join(import.meta.dirname, folder, 'artifacts.txt'), 'utf8').match(/\S+/g) ?? [];
  const jars = await mavenClassPath(`${folder}-jars`, artifacts);
  const sources = [...sourcesIn('shared'), ...sourcesIn(folder)];
  const recipe = [artifacts, sources.map((file) => readFileSync(file, 'utf8'))];
  const classes = await installOnce(`${folder}-classes`, recipe, (target) =>
    runTool('javac', ['-encoding', 'UTF-8', '-proc:none', '-cp', jars, '-d', target, ...sources]),
  );
  return classes + delimiter + jars;
};

/** The arguments to `java` that run a peer. Its one collector thread makes CPU time the time on one core. */
export const javaArguments = async ({ folder, mainClass, jvmOptions = [] }: JavaPeer): Promise<string[]> => [
  '-XX:+UseSerialGC',
  '-Dfile.encoding=UTF-8',
  ...jvmOptions,
  '-cp',
  await build(folder),
  mainClass,
];

/** Runs a peer to its end with `input` as its stdin, and gives what it printed. */
export const runPeer = async (
  peer: JavaPeer,
  args: readonly string[],
  input: string | Buffer = '',
): Promise<string> => {
  const child = spawn('java', [...(await javaArguments(peer)), ...args], { stdio: ['pipe', 'pipe', 'inherit'] });
  // A peer that dies early breaks the pipe, and its exit code says more than that.
  child.stdin.on('error', () => {}).end(input);
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (code !== 0) throw new Error(`${peer.mainClass} exited with ${code}`);
  return output;
};
