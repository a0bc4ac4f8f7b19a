// Senders put "none known" and "not asked" where an allergen belongs, in words of their own.
import type { Resource } from '../fhir/resource.ts';
import { codesOf, wordsOf } from './content.ts';

/** With SNOMED's codes. These mean the same whatever words come beside them. */
const CODES: readonly (readonly [category: string, RegExp])[] = [
  ['medication', /^(409137002|NKDA|NKMA)$/],
  ['food', /^(429625007|NKFA)$/],
  ['environment', /^(428607008|716184000|1003774007|NKEA)$/],
  ['any', /^(716186003|160244002|1631000175102|NKA|NONE|NIL)$/],
];
const CATEGORIES: readonly (readonly [category: string, RegExp])[] = [
  ['medication', /^((DRUG|MED|MEDICATION|MEDICINE)S?|NKDA|NKMA)$/],
  ['food', /^(FOODS?|NKFA)$/],
  ['environment', /^(ENVIRONMENTAL|NKEA)$/],
];

const NEGATION = /^(NO|NOT|NONE|NIL|NEVER|DENIES|DENIED|NEGATIVE|UNABLE|UNASSESSED|UNOBTAINABLE|NK[DEFM]?A)$/;
const NAMES_NO_ALLERGEN = new Set(
  (
    'A ACTIVE ADR ADRS ADVERSE ALLERGEN ALLERGENS ALLERGIC ALLERGIES ALLERGY AND ANY APPLICABLE ARE ASK ASKED ASSESS ' +
    'ASSESSED AT AVAILABLE BY CURRENT CURRENTLY DATA DATE DOCUMENTED ENTERED FILE FOR FOUND HAS HISTORY HX IDENTIFIED ' +
    'INFO INFORMATION INTOLERANCE INTOLERANCES IS KNOWN LISTED NOTED OBTAIN OBTAINED OF ON OR OTHER PATIENT PER PRESENT ' +
    'PT REACTION REACTIONS RECORD RECORDED REPORTED REPORTS REVIEWED SENSITIVITIES SPECIFIED STATED STATES STATUS THIS ' +
    'TIME TO UNKNOWN VERIFIED YET'
  ).split(' '),
);
/** These openings settle it, unless an exception follows. */
const OPENING =
  /^((NO|NIL|NONE) KNOWN|NO ALLERG\w*|NK[DEFM]?A|N A$|NA$|UNABLE TO(?! TOLERATE| TAKE| HAVE| EAT| USE))\b/;
const EXCEPTION = /\b(EXCEPT|BUT|OTHER THAN|APART FROM|BESIDES|ALLERGIC TO)\b/;

/** One word that could name an allergen makes it a real allergy, as in "No shellfish" or "Unknown antibiotic". */
const categoryDeniedBy = (text: string): string | undefined => {
  const plain = text.toUpperCase().replaceAll('.', '');
  const words: string[] = plain.replace(/\(.*/, '').match(/[\p{L}\p{N}]+/gu) ?? [];
  const categories = CATEGORIES.filter(([, pattern]) => words.some((word) => pattern.test(word)));
  const isGeneral = (word: string) =>
    NEGATION.test(word) || NAMES_NO_ALLERGEN.has(word) || CATEGORIES.some(([, pattern]) => pattern.test(word));
  // "Unknown drug" is an allergy to a drug whose name is forgotten.
  const isNegative = words.some((word) => NEGATION.test(word) || (word === 'UNKNOWN' && !categories.length));
  const isNone = (isNegative && words.every(isGeneral)) || (OPENING.test(words.join(' ')) && !EXCEPTION.test(plain));
  if (!isNone) return undefined;
  if (words.includes('LATEX') && !categories.length) return 'environment';
  return categories.length === 1 ? categories[0]?.[0] : 'any';
};

/** The category in which a resource says that no allergy is known, or `any`. Unset for a real allergy. */
export const noneKnownIn = (allergy: Resource | undefined): string | undefined => {
  const codes = codesOf(allergy?.code).map((code) => code.toUpperCase());
  const coded = CODES.find(([, pattern]) => codes.some((code) => pattern.test(code)))?.[0];
  return coded ?? categoryDeniedBy(wordsOf(allergy?.code) || (codes[0] ?? ''));
};
