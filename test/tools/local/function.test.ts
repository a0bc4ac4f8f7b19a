import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { modulePath } from '../../../lib/core/paths.ts';
import { isRunning } from '../../../lib/tools/local/install.ts';
import { LocalFunction } from '../../../lib/tools/local/lambda/function.ts';
import { makeScratchDirectory } from '../../../lib/tools/local/processes.ts';

const HANDLER = `export const handler = async ({ act }) => {
  if (act === 'throw') throw new RangeError('no');
  if (act === 'exit') process.exit(3);
  if (act === 'hang') await new Promise(() => {});
  if (act === 'grow') globalThis.kept = Buffer.alloc(300e6, 1);
  if (act === 'spin') for (globalThis.kept = Buffer.alloc(300e6, 1); ; );
  return { pid: process.pid, variable: process.env.VARIABLE, home: process.env.HOME };
};`;

let scratch;
let target;
const create = (spec) => {
  const files = { file: join(scratch.path, 'index.mjs'), runtimeFile: modulePath('lib/tools/local/lambda/runtime') };
  const defaults = { exported: 'handler', memoryMb: 256, timeoutSeconds: 120, environment: { VARIABLE: 'set' } };
  target = new LocalFunction({ ...files, ...defaults, ...spec }, () => {});
};
const invoke = (act) => target.invoke(JSON.stringify({ act }));

beforeAll(async () => {
  scratch = await makeScratchDirectory();
  await writeFile(join(scratch.path, 'index.mjs'), HANDLER);
});
afterEach(() => target.kill());
afterAll(() => scratch.remove());

test("keeps its process through a thrown error, and has only the template's environment", async () => {
  create();
  const { result } = await invoke();
  expect(result).toEqual({ pid: expect.any(Number), variable: 'set' });
  expect((await invoke('throw')).error).toBe('RangeError: no');
  expect((await invoke()).result.pid).toBe(result.pid);
});

test.each([
  ['exit', 'Runtime exited with status 3'],
  ['grow', 'Runtime.OutOfMemory'],
  ['spin', 'Runtime.OutOfMemory'],
])('starts a new process after %s', async (act, message) => {
  create();
  const { pid } = (await invoke()).result;
  expect((await invoke(act)).error).toContain(message);
  expect(isRunning(pid)).toBe(false);
  expect((await invoke()).result.pid).not.toBe(pid);
});

test('ends an invocation at its timeout', async () => {
  create({ timeoutSeconds: 1 });
  expect((await invoke('hang')).error).toBe('Task timed out after 1 seconds');
  expect(target.isBusy).toBe(false);
});
