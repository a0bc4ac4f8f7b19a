// Takes examples from the manual's own pages.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { blocksOf } from '../../scripts/manual/blocks.ts';

export const scratch = mkdtempSync(join(tmpdir(), 'wardwire-manual-'));
afterAll(() => rmSync(scratch, { recursive: true }));

export const readPage = (page) => readFileSync(`docs/${page}.md`, 'utf8');

const cellsOf = (row) =>
  row
    .split(/(?<!\\)\|/)
    .slice(1, -1)
    .map((cell) =>
      cell
        .trim()
        .replaceAll('\\|', '|')
        .replace(/^`([^`]*)`$/, '$1'),
    );

/** The part of a page under a heading of the second level. */
export const section = (page, heading) => {
  const text = readPage(page)
    .split(/^## /m)
    .find((part) => part.startsWith(heading));
  const blocks = blocksOf(text);
  const code = (wanted) => blocks.find(({ language }) => language === wanted).code;
  return {
    code,
    /** The cells of its first table, without the head. */
    rows: () =>
      text
        .match(/(^\|.*\n)+/m)[0]
        .trim()
        .split('\n')
        .slice(2)
        .map(cellsOf),
    /** Its configuration, with the files that it has the reader save. */
    async config() {
      const file = join(mkdtempSync(join(scratch, 'config-')), 'wardwire.config.ts');
      writeFileSync(file, code('ts'));
      const codeMapFiles = Object.fromEntries(blocks.flatMap(({ file, code }) => (file ? [[file, code]] : [])));
      return { ...(await import(file)).default, codeMapFiles };
    },
  };
};
