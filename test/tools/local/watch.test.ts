import { unwatchFile, watchFile } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { makeScratchDirectory } from '../../../lib/tools/local/processes.ts';
import { waitFor } from '../../../lib/tools/local/wait.ts';
import { watchModule } from '../../../lib/tools/local/watch.ts';

let scratch;
let watcher;
let changes;
const onChange = async () => void changes++;

/** Saves until a poll has seen it. Node polls a file once for all its listeners, so the watcher has then seen it too. */
const save = async (name) => {
  const file = join(scratch.path, name);
  let isSeen = false;
  const see = () => (isSeen = true);
  watchFile(file, see);
  await waitFor('the save to be seen', () => isSeen || writeFile(file, 'export default {};'));
  unwatchFile(file, see);
};

beforeEach(async () => {
  scratch = await makeScratchDirectory();
  await writeFile(join(scratch.path, 'config.ts'), "export { default } from './feeds.ts';");
  await writeFile(join(scratch.path, 'feeds.ts'), "export default { codeMaps: { 'OBX-3': 'tests.csv' } };");
  await writeFile(join(scratch.path, 'tests.csv'), 'from,code');
  watcher = await watchModule(join(scratch.path, 'config.ts'));
  changes = 0;
});
afterEach(async () => {
  watcher[Symbol.dispose]();
  await scratch.remove();
});

test.each(['config.ts', 'feeds.ts', 'tests.csv'])(
  'a save of %s before anyone follows is caught up with',
  async (name) => {
    await save(name);
    await watcher.follow(onChange);
    expect(changes).toBe(1);
  },
);

test('nothing is reported until there is a save', async () => {
  await watcher.follow(onChange);
  expect(changes).toBe(0);
  await save('feeds.ts');
  expect(await waitFor('the change', () => changes)).toBeGreaterThan(0);
});
