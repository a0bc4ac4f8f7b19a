import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'csv-parse/sync';
import { UsageError } from '../core/errors.ts';
import { CONTROL_CHARACTERS } from '../hl7v2/lines.ts';
import type { CodeMap, CodeTarget, ConversionConfig } from './config.ts';
import { isCodeSystem } from './datatypes/code-systems.ts';
import { fromCell } from './worksheet.ts';

/** One line of a code map. A worksheet's lines may be for one field, and for one sender, in upper case. */
interface Mapping {
  readonly from: string;
  readonly target: CodeTarget;
  readonly field?: string | undefined;
  readonly sender?: string | undefined;
}

/** By segment name, field number and the sender's code. The first mapping that is for the sender applies. */
export type CodeMaps = ReadonlyMap<string, readonly (ReadonlyMap<string, readonly Mapping[]> | undefined)[]>;

const FIELD = /^[A-Z][A-Z0-9]{2}-[1-9]\d*$/;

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

const parseCsv = (text: string): Mapping[] => {
  const header = HEADER.exec(text);
  if (!header) throw new Error('it needs a header row with the columns from and code, and may have system and display');
  const rows = parse<{ record: Record<string, string | undefined>; info: { lines: number } }>(
    text.slice(header.index),
    {
      bom: true,
      delimiter: header[1],
      record_delimiter: ['\r\n', '\n', '\r'],
      columns: (names: string[]) => names.map((name) => name.trim().toLowerCase().replace(/[ -]/, '_')),
      info: true,
      trim: true,
      relax_quotes: true,
      relax_column_count_less: true,
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
    },
  );
  const linesAbove = text.slice(0, header.index).split(/\r\n?|\n/).length - 1;
  const isWorksheet = /^.*\bfor[ _-]field\b/i.test(text.slice(header.index));
  const mappings = new Map<string, Mapping>();
  for (const { record, info } of rows) {
    const line = `line ${info.lines + linesAbove}`;
    const cell = (name: string): string | undefined => {
      const written = record[name]?.replace(CONTROL_CHARACTERS, '').trim() ?? '';
      if (name !== 'display' && SPREADSHEET_NUMBER.test(written))
        throw new Error(
          `${line}: the spreadsheet has rounded a long code: format the column as text and enter it again`,
        );
      return (isWorksheet ? fromCell(written) : written) || undefined;
    };
    const code = cell('code');
    // A worksheet is in use long before it is full.
    if (!code && isWorksheet) continue;
    const [from, system, display] = ['from', 'system', 'display'].map(cell);
    const [field, sender] = ['for_field', 'for_sender'].map((name) => cell(name)?.toUpperCase());
    if (!from || !code) throw new Error(`${line} needs both from and code`);
    if (isWorksheet && !FIELD.test(field ?? '')) throw new Error(`${line}: for_field must be a field such as OBX-3`);
    checkSystem(system, line);
    const key = JSON.stringify([sender, field, from]);
    const known = mappings.get(key)?.target;
    if (known && (known.code !== code || known.system !== system))
      throw new Error(`${line} maps ${from} a second time, to another code`);
    mappings.set(key, { from, target: { code, system, display }, field, sender });
  }
  return [...mappings.values()];
};

const readInline = (map: Exclude<CodeMap, string>): Mapping[] =>
  Object.entries(map).map(([from, to]) => {
    const target = typeof to === 'string' ? { code: to } : to;
    checkSystem(target.system, from);
    return { from, target };
  });

/** The mappings that a map gives under `position`, which is a field or `*`. Each names its field. */
const mappingsAt = (position: string, map: CodeMap, files: Readonly<Record<string, string>>): Mapping[] => {
  try {
    const mappings = typeof map === 'string' ? parseCsv(files[map] ?? '') : readInline(map);
    if (position !== '*')
      return mappings
        .map((each) => ({ ...each, field: each.field ?? position }))
        .filter(({ field }) => field === position);
    if (mappings.some(({ field }) => !field))
      throw new Error('a map under * must be a CSV file with the column for_field');
    return mappings;
  } catch (error) {
    throw new UsageError(`code map ${typeof map === 'string' ? map : position}: ${(error as Error).message}`);
  }
};

/** A field's own map comes before the one under `*`, and within a map a sender's own line comes first. */
export const compileCodeMaps = (
  maps: Readonly<Record<string, CodeMap>>,
  files: Readonly<Record<string, string>>,
): CodeMaps | undefined => {
  const mappings = Object.entries(maps)
    .sort(([one], [other]) => Number(one === '*') - Number(other === '*'))
    .flatMap(([position, map]) => mappingsAt(position, map, files).sort((one, other) => +!one.sender - +!other.sender));
  const bySegment = new Map<string, Map<string, Mapping[]>[]>();
  for (const [position, ofField] of Map.groupBy(mappings, ({ field }) => `${field}`)) {
    const fields = bySegment.get(position.slice(0, 3)) ?? [];
    fields[Number(position.slice(4))] = Map.groupBy(ofField, ({ from }) => from);
    bySegment.set(position.slice(0, 3), fields);
  }
  return bySegment.size ? bySegment : undefined;
};
