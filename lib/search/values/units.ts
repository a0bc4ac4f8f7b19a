// Converts between UCUM units of one dimension, with the library of the US National Library of Medicine.
import { createRequire } from 'node:module';

/** Loaded at the first conversion, because it takes tens of milliseconds. The bundler puts it beside each function. */
export const UCUM_LIBRARY = '@lhncbc/ucum-lhc';

interface Unit {
  readonly dim_: { readonly dimVec_: readonly number[] | null };
  readonly moleExp_: number;
  readonly equivalentExp_: number;
  readonly isArbitrary_: boolean;
  /** The name of the function that defines a special unit. */
  readonly cnv_: string | null;
  convertFrom(value: number, from: Unit): number;
}

interface Parser {
  parseString(code: string, mode: 'validate', suggests: false): [unit: Unit | null, codeAsUnderstood: string | null];
}

export type Convert = (value: number) => number;

/** The other special units, such as [pH] and the bel, are logarithms or tangents. */
const TEMPERATURE_SCALES = ['Cel', 'degF', 'degRe'];
const MAX_CODE_LENGTH = 100;
const MAX_REMEMBERED = 1000;
/** A float has almost 16 digits, and a conversion spoils the last two. */
const DIGITS = 13;
/** A temperature passes through kelvins, which leaves an error of a fixed size, even at zero. */
const TEMPERATURE_DECIMALS = 9;

let parser: Parser | undefined;

const parseUnit = (code: string): Unit | undefined => {
  // The library's own wrapper around its parser would print a malformed unit to the log.
  parser ??= createRequire(import.meta.url)(UCUM_LIBRARY).UcumLhcUtils.getInstance().uStrParser_ as Parser;
  try {
    // The parser guesses at what a wrong code means, and then gives back another code.
    const [unit, understood] = parser.parseString(code, 'validate', false);
    return unit?.dim_ && understood === code ? unit : undefined;
  } catch {
    return undefined;
  }
};

/**
 * Unset for a unit that converts to no other. UCUM takes a mole for a plain number, which would equate mmol/L with
 * meq/L and with cells per litre. Ratios have no dimension, and an HbA1c of 53 mmol/mol is 7%, not 5.3%.
 */
const dimensionOf = ({ dim_, moleExp_, equivalentExp_, isArbitrary_, cnv_ }: Unit): string | undefined => {
  if (isArbitrary_ || (cnv_ && !TEMPERATURE_SCALES.includes(cnv_))) return undefined;
  const exponents = [...(dim_.dimVec_ ?? []), moleExp_, equivalentExp_];
  return exponents.some(Boolean) ? exponents.join() : undefined;
};

const ANNOTATION = /\{.*?\}/g;
/** The numbers that mean what they seem to: `10*9`, the power in `m2`, `1/min`, and a factor as in `mg/(24.h)`. */
const SOUND_NUMBER = /\[.*?\]|\b10[*^][+-]?\d+|[a-z][+-]?\d+|^1\/|\([1-9]\d*\.(?!\d)/gi;

/** Valid UCUM that nobody means: `109/L` has lost its superscript, `ML` is a million litres, and `Mg` a tonne. */
const isMisspelt = (code: string): boolean => {
  const unit = code.replace(ANNOTATION, '');
  return /\bM[Llg]\b/.test(unit) || /\d/.test(unit.replace(SOUND_NUMBER, ''));
};

/** UCUM ignores annotations, but a D-dimer in `ng{FEU}/mL` is twice the same one in `ng{DDU}/mL`. */
const annotationsDiffer = (...codes: [string, string]): boolean => {
  const [one, other] = codes.map((code) => code.toLowerCase().match(ANNOTATION)?.join());
  return !!one && !!other && one !== other;
};

const conversionBetween = (fromCode: string, toCode: string): Convert | undefined => {
  if (isMisspelt(fromCode) || isMisspelt(toCode) || annotationsDiffer(fromCode, toCode)) return undefined;
  const [from, to] = [parseUnit(fromCode), parseUnit(toCode)];
  if (!from || !to || !dimensionOf(from) || dimensionOf(from) !== dimensionOf(to)) return undefined;
  return (value) => {
    const converted = to.convertFrom(value, from);
    const steady = from.cnv_ || to.cnv_ ? Number(converted.toFixed(TEMPERATURE_DECIMALS)) : converted;
    return Number(steady.toPrecision(DIGITS));
  };
};

/** Gives the conversion from any UCUM code to `to`, or nothing where there is none. */
export const conversionsTo = (to: string): ((from: string) => Convert | undefined) => {
  const known = new Map<string, Convert | undefined>();
  return (from) => {
    if (from.length > MAX_CODE_LENGTH || to.length > MAX_CODE_LENGTH) return undefined;
    if (!known.has(from)) {
      if (known.size === MAX_REMEMBERED) known.clear();
      known.set(from, conversionBetween(from, to));
    }
    return known.get(from);
  };
};

const EVERYDAY_UNIT = /^(?:[kdcmunpf]?(?:g|[lL]|m|s|mol|eq|osm|U|kat|Pa|J|cal|Hz|Bq|Gy|V|W)|min|h|d|wk|mo|a|Cel|K)$/;

/**
 * Whether a unit that names no system can be taken for UCUM. Many cannot: there `ML` is a million litres, and `ft` is
 * a femtotonne. What stands in brackets is UCUM's own notation.
 */
export const isPlainlyUcum = (text: string): boolean =>
  text.length <= MAX_CODE_LENGTH &&
  (text.match(/\[.*?\]|\{.*?\}|[A-Za-z]+/g) ?? []).every((word) => /^[[{]/.test(word) || EVERYDAY_UNIT.test(word));
