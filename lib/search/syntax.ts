import type { Condition } from './condition.ts';
import type { CustomParameters } from './definitions.ts';
import type { Parameter } from './parameter.ts';

/**
 * How `parseCriteria` reads references and dates, and which parameters it knows beside R4's.
 *
 * @example
 * parseCriteria('Encounter?date=ge2026-03-14', { timezone: 'America/Chicago' });
 */
export interface CriteriaOptions {
  /** The FHIR server's base URL. A reference under it is the same as its relative form. */
  readonly baseUrl?: string | undefined;
  /** The IANA zone of dates and times that carry no offset. @default 'UTC' */
  readonly timezone?: string | undefined;
  /** What `compileSearchParameters` gives. Pass the same object for all criteria of one index. */
  readonly searchParameters?: CustomParameters | undefined;
}

/** What a value is being parsed for. */
export interface ValueContext extends CriteriaOptions {
  readonly parameter: Parameter;
  readonly modifier: string | undefined;
}

/** Parses one value between commas, its escapes still in place. */
export type ParseValue = (value: string, context: ValueContext) => Condition;

/** Why one part of the criteria is refused. It quotes no value, since that may name a patient. */
export class Refusal extends Error {}

export const refuse = (reason: string): never => {
  throw new Refusal(reason);
};

export const refuseModifier = ({ parameter, modifier }: ValueContext, ...known: string[]): never => {
  const choices = [...known, 'missing'].map((each) => `:${each}`).join(', ');
  return refuse(`:${modifier} is not a modifier of a ${parameter.definition.type} parameter, which takes ${choices}`);
};

/** Splits at each `separator` that no backslash escapes. */
export const split = (text: string, separator: ',' | '$' | '|'): string[] => {
  if (!text.includes('\\')) return text.split(separator);
  const pieces: string[] = [];
  let start = 0;
  for (let at = 0; at < text.length; at += text[at] === '\\' ? 2 : 1) {
    if (text[at] !== separator) continue;
    pieces.push(text.slice(start, at));
    start = at + 1;
  }
  return [...pieces, text.slice(start)];
};

export const unescaped = (text: string): string =>
  text.replace(/\\([,$|\\])?/g, (_, kept?: string) => kept ?? refuse('a backslash may only come before , $ | or \\'));

export const percentDecoded = (text: string): string => {
  try {
    return text.includes('%') ? decodeURIComponent(text) : text;
  } catch {
    return refuse('its percent-encoding is broken: write a percent sign as %25, and encode other text as UTF-8');
  }
};
