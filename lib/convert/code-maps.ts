import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'csv-parse/sync';
import { UsageError } from '../core/errors.ts';
import { CONTROL_CHARACTERS } from '../hl7v2/lines.ts';
import type { CodeMap, CodeTarget, ConversionConfig } from './config.ts';
import { isCodeSystem } from './datatypes/code-systems.ts';

export type CodeTargets = ReadonlyMap<string, CodeTarget>;

const readText = (path: string, directory: string): string => {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(resolve(directory, path)));
  } catch (error) {
    const cause = error instanceof TypeError ? 'it is not UTF-8: save it as "CSV UTF-8"' : (error as Error).message;
    throw new UsageError(`code map ${path}: ${cause}`);
  }
};

/** The value for `codeMapFiles`. `directory` holds the configuration file. */
export const readCodeMapFiles = (config: ConversionConfig, directory: string): Record<string, string> => {
  const maps = Object.values(config.feeds ?? {}).flatMap((feed) => Object.values(feed?.codeMaps ?? {}));
  const paths = maps.filter((map) => typeof map === 'string');
  return Object.fromEntries(paths.map((path) => [path, config.codeMapFiles?.[path] ?? readText(path, directory)]));
};

/** The header row shows both where the table starts and which separator the spreadsheet's locale uses. */
const HEADER = /^(?=.*\bfrom\b)(?=.*\bcode\b)[^,;\t|\r\n]*([,;\t|])/im;
const SPREADSHEET_NUMBER = /^\d([.,]\d+)?E\+\d+$/i;

const checkSystem = (system: string | undefined, where: string): void => {
  if (system && !isCodeSystem(system))
    throw new Error(`${where}: the system "${system}" is not known: use its URL, or a name such as LN`);
};

const parseCsv = (text: string): CodeTargets => {
  const header = HEADER.exec(text);
  if (!header) throw new Error('it needs a header row with the columns from and code, and may have system and display');
  const rows = parse<{ record: Record<string, string | undefined>; info: { lines: number } }>(
    text.slice(header.index),
    {
      bom: true,
      delimiter: header[1],
      record_delimiter: ['\r\n', '\n', '\r'],
      columns: (names: string[]) => names.map((name) => name.trim().toLowerCase()),
      info: true,
      trim: true,
      relax_quotes: true,
      relax_column_count_less: true,
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
    },
  );
  const linesAbove = text.slice(0, header.index).split(/\r\n?|\n/).length - 1;
  const targets = new Map<string, CodeTarget>();
  for (const { record, info } of rows) {
    const [from, code, system, display] = ['from', 'code', 'system', 'display'].map((name) =>
      record[name]?.replace(CONTROL_CHARACTERS, '').trim(),
    );
    const line = `line ${info.lines + linesAbove}`;
    if (!from || !code) throw new Error(`${line} needs both from and code`);
    if (SPREADSHEET_NUMBER.test(from) || SPREADSHEET_NUMBER.test(code))
      throw new Error(`${line}: the spreadsheet has rounded a long code: format the column as text and enter it again`);
    checkSystem(system, line);
    const known = targets.get(from);
    if (known && (known.code !== code || known.system !== (system || undefined)))
      throw new Error(`${line} maps ${from} a second time, to another code`);
    targets.set(from, { code, system: system || undefined, display: display || undefined });
  }
  return targets;
};

const readInline = (map: Exclude<CodeMap, string>): CodeTargets => {
  const targets = new Map(
    Object.entries(map).map(([from, to]): [string, CodeTarget] => [from, typeof to === 'string' ? { code: to } : to]),
  );
  for (const [from, { system }] of targets) checkSystem(system, from);
  return targets;
};

export const compileCodeMap = (
  position: string,
  map: CodeMap,
  files: Readonly<Record<string, string>>,
): CodeTargets => {
  try {
    return typeof map === 'string' ? parseCsv(files[map] ?? '') : readInline(map);
  } catch (error) {
    throw new UsageError(`code map ${typeof map === 'string' ? map : position}: ${(error as Error).message}`);
  }
};
