import { type Child, element, tag } from './dom.ts';
import { count } from './format.ts';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

export const badge = (tone: Tone, text: string) => tag(`span.badge.${tone}`, text);

export const pathOf = (...parts: string[]): string => `#/${parts.map(encodeURIComponent).join('/')}`;

export const link = (path: string[], ...text: Child[]) => element('a', { href: pathOf(...path) }, text);

export const button = (text: string, onclick: () => unknown, kind = '') =>
  element(`button.${kind}`, { type: 'button', onclick }, text);

/** Sets what is between backticks as code, as the CLI's messages write commands. */
const prose = (text: string): Child => text.split('`').map((part, index) => (index % 2 ? tag('code', part) : part));

export const heading = (title: Child, ...beside: Child[]) =>
  tag('div.heading', element('h1', { tabIndex: -1 }, title), tag('div.tools', beside));

export const empty = (title: string, advice: string) => tag('div.empty', tag('strong', title), tag('p', prose(advice)));

export const notice = (tone: Tone, ...content: Child[]) =>
  element(`div.notice.${tone}`, { role: tone === 'bad' ? 'alert' : 'status' }, content);

export const failure = (error: unknown, ...beside: Child[]) =>
  notice('bad', tag('span', prose((error as Error).message)), beside);

export const loading = (text = 'Loading…') => element('p.loading', { role: 'status' }, text);

export const leftOut = (omitted: number, noun: string, advice = ''): Child =>
  omitted > 0 && tag('p.aside', `Not shown: ${count(omitted, `more ${noun}`)}. `, prose(advice));

export const facts = (entries: Readonly<Record<string, Child>>) =>
  tag(
    'dl.facts',
    Object.entries(entries).map(([name, value]) => value && tag('div', tag('dt', name), tag('dd', value))),
  );

/** A column is its heading, and may name a class for its cells after a dot. */
export const table = (columns: readonly string[], rows: readonly (readonly Child[])[]) => {
  const split = columns.map((column) => column.split('.'));
  const head = split.map(([title, kind = '']) => tag(`th.${kind}`, title));
  const cell = (content: Child, index: number) => tag(`td.${split[index]?.[1] ?? ''}`, content);
  const body = rows.map((row) => tag('tr', row.map(cell)));
  return tag('div.card.scroll', tag('table', tag('thead', tag('tr', head)), tag('tbody', body)));
};

export const searchBox = (label: string, value: string, search: (text: string) => void) => {
  const input = element('input', { type: 'search', ariaLabel: label, placeholder: label, autocomplete: 'off', value });
  input.oninput = () => input.value || search('');
  const onsubmit = (event: Event) => {
    event.preventDefault();
    search(input.value.trim());
  };
  return element('form', { role: 'search', onsubmit }, input, tag('button', 'Search'));
};
