import { stringify } from 'csv-stringify/sync';
import type { LocalCode } from '../../../convert/findings.ts';
import { asCodeCell, asTextCell, WORKSHEET_COLUMNS } from '../../../convert/worksheet.ts';
import { quoted, underFeed } from './settings.ts';
import { counted, detached, indented, section } from './tally.ts';

const MAX_CODES = 100_000;
const MAX_SHOWN = 25;
/** What is longer is a sentence in a code's place, which no map could foresee. */
const MAX_LENGTH = 200;

/** The fields that name a test. Any other can hold a specimen's bar code, or by a sender's slip a person's number. */
const TEST_FIELDS = ['OBR-4', 'OBX-3'];
const SOCIAL_SECURITY_NUMBER = /\b\d{3}-\d\d-\d{4}\b/;

/** A long number without a text is more likely a person's number, a phone or a date than a code. */
const mayIdentify = ({ field, code, text }: LocalCode): boolean =>
  !TEST_FIELDS.includes(field) &&
  (SOCIAL_SECURITY_NUMBER.test(`${code} ${text}`) || (!text && code.replace(/\D/g, '').length >= 7));

interface Row extends LocalCode {
  readonly sender: string;
  count: number;
}

/** The codes that have no map, by how often they came. */
export class LocalCodes {
  readonly #rows = new Map<string, Row>();

  /** `sender` is a message's `feed`. */
  add(local: LocalCode, sender: string): void {
    const { field, code, text } = local;
    if (code.length > MAX_LENGTH || mayIdentify(local)) return;
    const key = `${sender}\r${field}\r${code}`;
    if (!this.#rows.has(key) && this.#rows.size < MAX_CODES)
      this.#rows.set(detached(key), detached({ sender, field, code, text: text?.slice(0, MAX_LENGTH), count: 0 }));
    const row = this.#rows.get(key);
    if (row) row.count++;
  }

  /** `file` is the worksheet's path from the configuration, if it was written. */
  lines(file: string | undefined): string[] {
    const rows = this.#byFrequency();
    if (!rows.length) return [];
    const shown = rows
      .slice(0, MAX_SHOWN)
      .map(({ count, sender, field, code, text }) =>
        counted(count, `${sender}: ${field} ${code}${text ? ` (${text})` : ''}`),
      );
    const setting = underFeed('*', `codeMaps: { '*': ${quoted(file ?? 'codes.csv')} }`);
    return section('Local codes with no map', [
      ...shown,
      ...(rows.length > MAX_SHOWN ? [indented(`There are ${rows.length - MAX_SHOWN} more.`)] : []),
      ...(rows.length < MAX_CODES ? [] : [indented(`Only the first ${MAX_CODES} codes were counted.`)]),
      indented(`${file ? 'Fill in the file' : 'Write them with --codes codes.csv, and fill it in'}. Then: ${setting}`),
    ]);
  }

  /** The byte order mark makes Excel read it as UTF-8. */
  toCsv(): string {
    const records = this.#byFrequency().map(({ sender, field, count, code, text = '' }) => ({
      for_sender: asCodeCell(sender),
      for_field: field,
      count,
      from: asCodeCell(code),
      text: asTextCell(text),
    }));
    return stringify(records, { columns: WORKSHEET_COLUMNS, header: true, bom: true, record_delimiter: 'windows' });
  }

  #byFrequency(): Row[] {
    return [...this.#rows.values()].sort((one, other) => other.count - one.count);
  }
}
