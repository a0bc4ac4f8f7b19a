// The CSV that `convert --codes` writes and `codeMaps` reads. Its rows say which sender and field they are for.

export const WORKSHEET_COLUMNS = [
  'for_sender',
  'for_field',
  'count',
  'from',
  'text',
  'code',
  'system',
  'display',
] as const;

/** Where a spreadsheet's locale separates by semicolons, each one starts a cell, quoted or not. */
const AFTER_SEMICOLON = /;(?=\W)/g;

/** Keeps a spreadsheet from running a sender's text as a formula. Spreadsheets save the apostrophe as they found it. */
export const asTextCell = (text: string): string => {
  const line = text.replace(/\p{Cc}/gu, ' ').replace(AFTER_SEMICOLON, ";'");
  return /^(\p{L}|$)/u.test(line) ? line : `'${line}`;
};

/** A code must also come back as it was: a spreadsheet would make a number of `007`, and a date of `MAR1`. */
export const asCodeCell = (code: string): string =>
  /^\p{L}.*\d|^(true|false)$/iu.test(code) ? `'${asTextCell(code)}` : asTextCell(code);

export const fromCell = (cell: string): string => cell.replace(/(^|;)'/g, '$1');
