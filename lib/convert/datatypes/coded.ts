import type { CodeableConcept, Coding } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { CodeTarget } from '../config.ts';
import type { Context } from '../context.ts';
import { feedNameOf } from '../feeds.ts';
import { list, table } from '../lists.ts';
import { BASE, terminology } from '../urls.ts';
import { codeSystemOf, isCodeSystem, systemOfCode } from './code-systems.ts';
import { disagrees, type Meanings } from './meanings.ts';

export interface Vocabulary {
  /** By the sender's code. */
  readonly codings: ReadonlyMap<string, Coding>;
  /** Set for a user-defined table. */
  readonly meanings?: Meanings | undefined;
}

export const conceptOf = (system: string, code: string, display?: string): CodeableConcept => ({
  coding: [{ system, code, display }],
});

/** Stands in where FHIR requires a concept and the message has none. */
export const UNKNOWN_CONCEPT = conceptOf(terminology('data-absent-reason'), 'unknown');

/** From lists of codes by HL7 code system. `SPO>SPS` gives the sender's code and then FHIR's, where they differ. `_` is a space. */
export const vocabulary = (codesBySystem: Readonly<Record<string, string>>, meanings?: Meanings): Vocabulary => ({
  meanings,
  codings: new Map(
    Object.entries(codesBySystem).flatMap(([name, codes]) =>
      codes.split(/\s+/).map((pair): [string, Coding] => {
        const arrow = pair.indexOf('>', 1);
        return [
          arrow < 0 ? pair : pair.slice(0, arrow).replaceAll('_', ' '),
          { system: name.includes(':') ? name : terminology(name), code: pair.slice(arrow + 1) },
        ];
      }),
    ),
  ),
});

/** What the feed's code map for this field says of its code. */
export const mappedCode = (field: Field, context: Context, code?: string): CodeTarget | undefined =>
  context.feed.codeMaps
    ?.get(field.segment.name)
    ?.[field.number]?.get(code ?? field.get() ?? '')
    ?.find(({ sender }) => !sender || sender === feedNameOf(context.message.header).toUpperCase())?.target;

/**
 * The value of a field that an HL7 table governs, after the feed's code map, in upper case. Give `meanings` for a
 * user-defined table: a code whose text says something else is then a warning, and gives no value.
 */
export const codeOf = (field: Field | undefined, context: Context, meanings?: Meanings): string | undefined => {
  if (!field) return undefined;
  const mapped = mappedCode(field, context);
  const code = (mapped?.code ?? field.get())?.toUpperCase();
  // The text and the name of the table say no more than the code does.
  field.skip(2);
  field.skip(3);
  if (mapped || !code || !disagrees(field, code, meanings)) return code;
  context.notebook?.noteLocalCode(field);
  return field.warn("the text says something else than HL7's table does for this code: add a code map");
};

/** Looks a table's value up, and passes over one that is not in the table. */
export const lookUp = <Value>(
  field: Field | undefined,
  values: ReadonlyMap<string, Value>,
  context: Context,
  meanings?: Meanings,
): Value | undefined => {
  const code = codeOf(field, context, meanings) ?? '';
  if (values.has(code)) context.notebook?.noteUnderstood(field);
  return values.get(code);
};

/** Looks a table's value up. One that is not in the table is a warning. */
export const translate = <Value>(
  field: Field | undefined,
  values: ReadonlyMap<string, Value>,
  context: Context,
  meanings?: Meanings,
): Value | undefined => {
  const code = codeOf(field, context, meanings);
  if (!field || code === undefined) return undefined;
  if (values.has(code)) {
    context.notebook?.noteUnderstood(field);
    return values.get(code);
  }
  if (!mappedCode(field, context)) context.notebook?.noteLocalCode(field);
  return field.warn("this code is not in the field's table: add a code map");
};

const YES_NO = table({ Y: true, YES: true, N: false, NO: false, U: undefined, UNK: undefined });

export const toBoolean = (field: Field | undefined, context: Context): boolean | undefined =>
  translate(field, YES_NO, context);

/** A FHIR code may hold only single spaces. */
export const toCode = (text: string): string => (/\s/.test(text) ? text.replace(/\s+/g, ' ') : text);

const codingAt = (cwe: Field, start: number, version: number, oid: number, context: Context): Coding | undefined => {
  const code = cwe.get(start);
  if (!code) return undefined;
  const system = systemOfCode(codeSystemOf(cwe.get(start + 2), cwe.get(oid), context), code, context);
  return { system, version: system && cwe.get(version), code: toCode(code), display: cwe.get(start + 1) };
};

/** What `standard` gives for a code that names an HL7 table, or that names no system and whose text agrees. */
const standardCoding = (cwe: Field, sent: Coding, { codings, meanings }: Vocabulary): Coding | undefined => {
  if (sent.system && !cwe.get(3)?.startsWith('HL7')) return undefined;
  const code = (sent.code as string).toUpperCase();
  return disagrees(cwe, code, meanings) ? undefined : (codings.get(sent.code as string) ?? codings.get(code));
};

/** Senders that miscount the components put the coding system's name where the alternate text belongs. */
const alternateText = (cwe: Field): string | undefined => {
  const text = cwe.get(4) ? undefined : cwe.get(5);
  return text && isCodeSystem(text) ? undefined : text;
};

/** Whether a subscriber can know the coding's system. */
const isShared = ({ system }: Coding): boolean => !!system && !system.startsWith(BASE);

/**
 * CE, CWE, CNE, IS or ID. What the feed's code map or else `standard` gives comes first, and then the codings as sent.
 * The sender's code is left out only where the standard coding repeats it.
 */
export const toCodeableConcept = (
  cwe: Field | undefined,
  context: Context,
  standard?: Vocabulary,
): CodeableConcept | undefined => {
  if (!cwe) return undefined;
  let sent = codingAt(cwe, 1, 7, 14, context);
  const mapped = mappedCode(cwe, context);
  let translated: Coding | undefined;
  if (mapped?.system)
    translated = {
      system: codeSystemOf(mapped.system, undefined, context),
      code: mapped.code,
      display: mapped.display,
    };
  else if (mapped) translated = standard?.codings.get(mapped.code) ?? { code: mapped.code, display: mapped.display };
  else if (standard && sent) {
    translated = standardCoding(cwe, sent, standard);
    const isRepeated = translated?.code?.toUpperCase() === sent.code?.toUpperCase();
    if (isRepeated && (!sent.system || sent.system === translated?.system)) sent = undefined;
    else if (translated && !sent.system) sent.display = undefined;
  }
  const coding =
    cwe.size > 3
      ? list(translated, sent, codingAt(cwe, 4, 8, 17, context), codingAt(cwe, 10, 13, 20, context))
      : list(translated, sent);
  if (context.notebook && !translated && !coding?.some(isShared)) context.notebook.noteLocalCode(cwe);
  const text =
    cwe.get(9) ?? (sent?.display ? undefined : cwe.get(2)) ?? (cwe.size > 4 ? alternateText(cwe) : undefined);
  return coding || text ? { coding, text } : undefined;
};

/** `toCodeableConcept` with a vocabulary, in the shape that `Segment.map` takes. */
export const conceptIn =
  (standard: Vocabulary) =>
  (cwe: Field | undefined, context: Context): CodeableConcept | undefined =>
    toCodeableConcept(cwe, context, standard);

/** What a coded field adds to a key: its code and system as sent, so that a new code map or wording changes no identity. */
export const codeKey = (cwe: Field | undefined): string => {
  if (!cwe) return '';
  const code = cwe.get(1);
  if (code) return `${code}\x1E${cwe.get(3) ?? ''}`;
  return cwe.get(4)
    ? `${cwe.get(4)}\x1E${cwe.get(6) ?? ''}`
    : `\x1E\x1E${cwe.get(2) ?? cwe.get(9) ?? cwe.get(5) ?? ''}`;
};

/** A coded field in words. */
export const textOf = (cwe: Field | undefined): string | undefined => cwe?.get(9) ?? cwe?.get(2) ?? cwe?.get(1);
