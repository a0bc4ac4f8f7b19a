import type { Step } from '../../api/operations/trace.ts';
import type { RecordView } from '../../api/records.ts';
import type { MessageIdentity } from '../../pipeline/ingest/ingest.ts';
import { isFeedKey } from '../../pipeline/ingest/ingest.ts';
import { formatPosition } from '../../runtime/kafka/span.ts';
import { formatBlock, formatCount, printable } from './terminal.ts';
import { formatTime } from './time.ts';

const SHORT_LINES = 12;
const SHORT_WIDTH = 150;

/** A record about no patient is keyed by its feed. */
export const patientOf = (key: string | undefined): string | undefined => (isFeedKey(key) ? undefined : key);

export const describeMessage = ({ type, controlId, key, feed }: MessageIdentity): string =>
  [type, controlId && `control id ${controlId}`, patientOf(key) && `patient ${key}`, feed && `from ${feed}`]
    .filter(Boolean)
    .join('  ');

export const formatHeading = (record: RecordView): string => {
  const about = describeMessage(record.message ?? { key: record.key });
  return printable(`${formatTime(record.timestamp)}  ${formatPosition(record)}  ${about}`.trimEnd());
};

/** The value, whole or by its first lines. */
export const formatValue = ({ value, bytes, isTruncated }: RecordView, isFull: boolean | undefined): string => {
  const cut = isTruncated ? `\n    (cut: the whole is ${formatCount(bytes, 'byte')})` : '';
  if (isFull) return formatBlock(value) + cut;
  const lines = value.split(/[\r\n]+/).filter(Boolean);
  const shown = lines
    .slice(0, SHORT_LINES)
    .map((line) => (line.length > SHORT_WIDTH ? `${line.slice(0, SHORT_WIDTH)}…` : line));
  if (lines.length > SHORT_LINES) shown.push(`… and ${formatCount(lines.length - SHORT_LINES, 'more line')}`);
  return formatBlock(shown.join('\n'));
};

const formatNote = ([name, value]: [string, unknown]): string => {
  if (name === 'reason') return `${value}`;
  if (Array.isArray(value)) return `${name} ${value.join(', ') || 'none'}`;
  return `${name} ${typeof value === 'object' ? JSON.stringify(value) : value}`;
};

/** These fields of a note are already shown in the trace's heading, or in columns of their own. */
const SHOWN_ELSEWHERE = new Set(['controlId', 'type', 'feed', 'outcome', 'resource', 'resources']);

/** A step as its time, stage, result, resource and detail. A route's notes are its author's own, so any is shown. */
export const cellsOf = ({ at, stage, result, code, errorId, note = {} }: Step): (string | undefined)[] => {
  const details = Object.entries(note).filter(([name, value]) => value !== undefined && !SHOWN_ELSEWHERE.has(name));
  const detail = [
    code,
    errorId && `error ${errorId}`,
    Array.isArray(note.resources) && `${formatCount(note.resources.length, 'resource')} passed on`,
    ...details.map(formatNote),
  ];
  const outcome = result === 'failed' ? 'FAILED' : `${note.outcome ?? 'done'}`;
  return [formatTime(at), stage, outcome, note.resource?.toString(), detail.filter(Boolean).join('; ')];
};
