import type { Annotation } from 'fhir/r4.js';
import { runsOf } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import { codeKey } from '../datatypes/coded.ts';
import { joinPieces } from './document-content.ts';
import { converterFor, holdsQuantity } from './obx-value.ts';

/** One result: an OBX, or the several whose values are the lines of one text. */
export interface Result {
  readonly obx: Segment;
  readonly lines: Segment[];
  /** Its NTEs and PRTs. */
  readonly details: Segment[];
  /** OBX-2, or `NM` for a number with a unit. */
  type: string | undefined;
  /** OBX-2. */
  readonly sentType: string | undefined;
  /** What tells it from the other results of its order. */
  key: string;
  /** OBX-1 of its last line whose number skips some. */
  lineAfterGap: number | undefined;
}

export const OF_A_RESULT = ['NTE', 'PRT', 'TCD', 'SID', 'INV'];

export const isText = (type: string | undefined): boolean => type === 'TX' || type === 'FT' || type === 'ST';

export const setIdOf = (obx: Segment): number => (/^\d{1,9}$/.test(obx.raw(1)) ? Number(obx.raw(1)) : 0);

const isRetraction = (obx: Segment): boolean => obx.get(11) === 'W' || obx.get(11) === 'D';

export const isLine = (type: string | undefined): boolean => type === 'TX' || type === 'FT';

/** A line of a longer text can be a number too, so TX and FT are judged only once their lines are known. */
const valueTypeOf = (obx: Segment, type: string | undefined): string | undefined => {
  const mayBeNumber =
    !isLine(type) && type !== 'ED' && type !== 'RP' && (!converterFor(type) || type === 'CE' || type === 'CWE');
  return mayBeNumber && holdsQuantity(obx) ? 'NM' : type;
};

const groupingKeyOf = (obx: Segment): string => {
  const code = obx.field(3);
  // An alternate code is all that separates two local tests which share a LOINC code.
  return `${codeKey(code)}\x1E${code?.get(4) ?? ''}\x1E${obx.field(4)?.text() ?? ''}\x1E${obx.get(21) ?? ''}`;
};

/** A later line may leave these out. With other units, another range or another time it is another result. */
const SAME_IN_EACH_LINE = [6, 7, 14];

/** A number that was sent as a text can have more lines too, such as "haemolysed". They are remarks on it. */
const continues = (result: Result, obx: Segment, type: string | undefined, key: string): boolean =>
  key === result.key &&
  isText(result.sentType) &&
  (isText(type) || !type) &&
  SAME_IN_EACH_LINE.every((number) => !obx.raw(number) || obx.raw(number) === result.obx.raw(number)) &&
  obx.field(3)?.get(2) === result.obx.field(3)?.get(2) &&
  isRetraction(obx) === isRetraction(result.obx);

/** Results that share a code and a sub-id are told apart by their names, else their times, and last by their order. */
const separate = (twins: readonly Result[]): void => {
  for (const partOf of [(obx: Segment) => obx.field(3)?.get(2), (obx: Segment) => obx.get(14)])
    if (new Set(twins.map(({ obx }) => partOf(obx))).size > 1)
      for (const twin of twins) twin.key += `\x1E${partOf(twin.obx) ?? ''}`;
  for (const [, ...later] of Map.groupBy(twins, ({ key }) => key).values())
    for (const [index, twin] of later.entries()) {
      twin.key += `\x1E#${index + 2}`;
      twin.obx.warn(4, 'only its place tells this result from an earlier one, so a correction may not reach it');
    }
};

/** The OBXs that only carry the rest of a document which an earlier one begins. */
const laterPieces = (segments: readonly Segment[]): ReadonlySet<Segment> | undefined => {
  const files = segments.filter((segment) => segment.name === 'OBX' && segment.raw(2) === 'ED');
  return files.length > 1 ? new Set(files).difference(new Set(joinPieces(files))) : undefined;
};

/** The lines that follow a number. */
export const remarksOn = ({ type, lines }: Result): Annotation[] | undefined => {
  const text =
    type === 'NM' &&
    lines.length > 1 &&
    lines
      .slice(1)
      .flatMap((line) => line.text(5) ?? [])
      .join('\n');
  return text ? [{ text }] : undefined;
};

export const resultsIn = (segments: readonly Segment[]): Result[] => {
  const results: Result[] = [];
  const keys = new Set<string>();
  const pieces = laterPieces(segments);
  let setId = 0;
  for (const { head: obx, rest } of runsOf(segments, 'OBX', OF_A_RESULT)) {
    const sentType = obx.get(2)?.toUpperCase();
    const type = valueTypeOf(obx, sentType);
    const key = groupingKeyOf(obx);
    const previous = results.at(-1);
    const isPiece = pieces?.has(obx);
    const expected = setId + 1;
    setId = setIdOf(obx);
    const lineAfterGap = setId > expected ? setId : undefined;
    if (previous && (isPiece || continues(previous, obx, type, key))) {
      if (!isPiece) previous.lines.push(obx);
      previous.lineAfterGap = lineAfterGap ?? previous.lineAfterGap;
      for (const detail of rest) previous.details.push(detail);
    } else {
      results.push({ obx, lines: [obx], details: rest, type, sentType, key, lineAfterGap });
      keys.add(key);
    }
  }
  for (const result of results)
    if (isLine(result.type) && result.lines.length === 1 && holdsQuantity(result.obx)) result.type = 'NM';
  if (keys.size < results.length)
    for (const twins of Map.groupBy(results, ({ key }) => key).values()) if (twins.length > 1) separate(twins);
  return results;
};
