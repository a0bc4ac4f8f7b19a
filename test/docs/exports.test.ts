import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { publicModules } from '../../lib/core/paths.ts';

const DECLARATION =
  /^(\/\*\*(?:(?!\*\/)[\s\S])*\*\/\n)?export (?:async )?(?:const|class|interface|type|function\*?) (\w+)/gm;
const namesIn = (list) => list.match(/\w+(?=\s*(,|$))/g);

/** The comment above each thing that a file exports, by its name, following re-exports to the declaration. */
const commentsOf = (file) => {
  const source = readFileSync(file, 'utf8');
  const comments = new Map(source.matchAll(DECLARATION).map(([, comment = '', name]) => [name, comment]));
  for (const [, list, path] of source.matchAll(/^export (?:\*|(?:type )?{([^}]+)})(?: from '(.+)')?;/gm)) {
    const imported = (name) => source.match(new RegExp(`^import [^;]*\\b${name}\\b[^;]* from '(.+)';`, 'm'))[1];
    const read = (from) => commentsOf(join(dirname(file), from));
    if (!list) for (const [name, comment] of read(path)) comments.set(name, comment);
    else for (const name of namesIn(list)) comments.set(name, read(path ?? imported(name)).get(name));
  }
  return comments;
};

test.each(Object.entries(publicModules))('all that %s exports has a description and an example', (_, file) => {
  const comments = [...commentsOf(file)];
  expect(comments.length).toBeGreaterThan(2);
  expect(comments.filter(([, comment]) => !/\w.*@example\n.*\w/s.test(comment)).map(([name]) => name)).toEqual([]);
});
