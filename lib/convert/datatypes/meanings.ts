// HL7 only suggests the values of a user-defined table, and each site may give the same letters its own meaning. In
// Britain the ethnic group `H` is Indian, and in France the marital status `C` is single. So a code that names no coding
// system is read by HL7's table only where its text agrees.
import type { Field } from '../../hl7v2/field.ts';

/** For each code, what a text must look like to agree with it. A code that is not listed agrees with any text. */
export type Meanings = ReadonlyMap<string, RegExp>;

const startOfWord = (stems: string): string => String.raw`(?<!\p{L})(?:${stems})`;
export const noneOf = (stems: string): string => `^(?!.*${startOfWord(stems)})`;

/**
 * Each value lists how the words for a meaning begin. One that starts with `!` lists words that disagree instead. That
 * is for meanings which have too many names to list, and which would be missed.
 */
export const meanings = (stemsByCodes: Readonly<Record<string, string>>): Meanings =>
  new Map(
    Object.entries(stemsByCodes).flatMap(([codes, stems]) => {
      const source = stems.startsWith('!') ? noneOf(stems.slice(1)) : startOfWord(stems);
      const pattern = new RegExp(source, 'iu');
      return codes.split(' ').map((code) => [code, pattern] as const);
    }),
  );

/** Whether the field's text says something else than HL7's table does. A text in another alphabet cannot be judged. */
export const disagrees = (field: Field, code: string, table: Meanings | undefined): boolean => {
  const text = table && field.size > 1 ? (field.get(2) ?? field.get(9)) : undefined;
  if (!text || text.toUpperCase() === code || !/[a-z]/i.test(text) || /^HL7\d{4}$/i.test(field.get(3) ?? ''))
    return false;
  return table?.get(code)?.test(text.slice(0, 200)) === false;
};
