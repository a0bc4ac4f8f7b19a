import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const proseOf = (file) => readFileSync(file, 'utf8').replace(/^```.*?^```$/gms, '');

/** As GitHub makes them from headings. */
const anchorsOf = (file) =>
  [...proseOf(file).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(globSync('{.,docs}/*.md'))('the links of %s lead somewhere', (page) => {
  const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
