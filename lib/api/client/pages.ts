import type { Span } from '../../runtime/kafka/span.ts';

/** Asks again with each answer's cursor, until nothing is left to read. */
export const toEnd = async <Page extends { cursor: Span[] }>(
  ask: (cursor?: Span[]) => Promise<Page>,
): Promise<Page[]> => {
  const pages = [await ask()];
  for (let left = pages[0]?.cursor; left?.length; left = pages.at(-1)?.cursor) pages.push(await ask(left));
  return pages;
};

/** The items of a listing whose each page names the item to go on after. */
export const allPages = async <Item>(
  ask: (after: Item | undefined) => Promise<{ page: Item[]; next: Item | undefined }>,
): Promise<Item[]> => {
  const answers = [await ask(undefined)];
  for (let after = answers[0]?.next; after; after = answers.at(-1)?.next) answers.push(await ask(after));
  return answers.flatMap(({ page }) => page);
};
