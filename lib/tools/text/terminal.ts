// Text from a message is escaped here before it is printed, so that it cannot control the terminal or fake a line.

/** Control characters, line separators and the marks that reorder text. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const printable = (text: string): string => text.replace(UNPRINTABLE, escaped);

/** `printable`, for a text of our own that has several lines. */
export const printableLines = (text: string): string => text.split('\n').map(printable).join('\n');

type Cell = string | number | undefined;

/** Numbers are set flush right, and an unset cell is a dash. */
export const formatTable = (headings: readonly string[], rows: readonly (readonly Cell[])[]): string => {
  const toText = (cell: Cell) => (typeof cell === 'number' ? cell.toLocaleString('en-US') : printable(cell || '-'));
  const lines = [headings, ...rows.map((row) => row.map(toText))];
  const columns = headings.map((_, column) => ({
    width: lines.reduce((widest, line) => Math.max(widest, line[column]?.length ?? 0), 0),
    isNumeric: rows.some((row) => typeof row[column] === 'number'),
  }));
  const pad = (text: string, column: number) => {
    const { width = 0, isNumeric } = columns[column] ?? {};
    return isNumeric ? text.padStart(width) : text.padEnd(width);
  };
  return lines.map((line) => line.map(pad).join('  ').trimEnd()).join('\n');
};

export const formatFields = (fields: Readonly<Record<string, Cell>>): string => {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  const width = Math.max(...given.map(([name]) => name.length));
  return given.map(([name, value]) => `${printable(name).padEnd(width)}  ${printable(`${value}`)}`).join('\n');
};

/** A message's segments or a document's lines, indented so that none can pass for a line of ours. */
export const formatBlock = (text: string): string =>
  text
    .split(/[\r\n]+/)
    .filter(Boolean)
    .map((line) => `    ${printable(line)}`)
    .join('\n');

export const formatCount = (count: number, noun: string): string =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

/** One line. The escapes are JSON's own, so a parser gets the text back unchanged. */
export const printJson = (value: unknown): void => console.log(printable(JSON.stringify(value)));

export const remark = (text: string): void => console.error(printable(text));
