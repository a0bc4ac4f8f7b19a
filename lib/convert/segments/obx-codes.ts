import type { CodeableConcept, Observation } from 'fhir/r4.js';
import { LOINC } from '../datatypes/code-systems.ts';
import { conceptIn, conceptOf, vocabulary } from '../datatypes/coded.ts';
import { ABNORMAL_FLAG } from '../datatypes/user-tables.ts';
import { table } from '../lists.ts';
import { terminology } from '../urls.ts';

/** Table 0085. Reports have another table, in which the same letters mean other things. */
export const STATUSES = table<Observation['status']>({
  A: 'amended',
  B: 'amended',
  C: 'corrected',
  D: 'entered-in-error',
  F: 'final',
  I: 'registered',
  N: 'cancelled',
  O: 'registered',
  P: 'preliminary',
  R: 'preliminary',
  S: 'preliminary',
  U: 'final',
  V: 'final',
  W: 'entered-in-error',
  X: 'cancelled',
});

const absent = (code: string) => conceptOf(terminology('data-absent-reason'), code);

/** For a value that was sent and cannot be read. */
export const UNREADABLE = absent('error');

/** Why a result with this status has no value. */
export const ABSENT_REASONS = table({ I: absent('temp-unknown'), N: absent('not-asked'), X: absent('not-performed') });

export const toInterpretation = conceptIn(
  vocabulary(
    {
      'v3-ObservationInterpretation': `< > A AA B CAR D DET E EX EXP H HH HU I IE IND L LL LU MS N NCL ND NEG NR NS POS R RR S
      SDD SYN-R SYN-S U VS UNE W WR HI>H HIGH>H LO>L LOW>L NORMAL>N NL>N ABN>A ABNORMAL>A *>A POSITIVE>POS NEGATIVE>NEG
      CH>HH HC>HH PH>HH HP>HH HHH>HH H*>H HIHI>HH CRITH>HH CL>LL LC>LL PL>LL LP>LL LLL>LL L*>L LOLO>LL CRITL>LL
      CRITICAL_HIGH>HH HIGH_CRITICAL>HH PANIC_HIGH>HH HIGH_PANIC>HH CRITICAL_LOW>LL LOW_CRITICAL>LL PANIC_LOW>LL LOW_PANIC>LL
      CRIT>AA CRITICAL>AA PANIC>AA AB>A ABNORM>A NORM>N`,
    },
    ABNORMAL_FLAG,
  ),
);

const category = (code: string) => [conceptOf(terminology('observation-category'), code)];
export const LABORATORY = category('laboratory');
export const IMAGING = category('imaging');
const VITAL_SIGNS = category('vital-signs');

/** The LOINC codes that FHIR requires to be filed as vital signs. */
const VITAL_SIGN_CODES = new Set(
  '85353-1 9279-1 8867-4 2708-6 59408-5 8310-5 8302-2 9843-4 29463-7 39156-5 85354-9 8480-6 8462-4'.split(' '),
);

const ARTERIAL_SATURATION = '2708-6';

/** The saturation in a blood gas is a laboratory result too. `inherited` is the category of its report's results. */
export const vitalSignCategory = (
  { coding }: CodeableConcept,
  inherited: CodeableConcept[] | undefined,
): CodeableConcept[] | undefined => {
  const sign = coding?.find(({ system, code }) => system === LOINC && VITAL_SIGN_CODES.has(code as string));
  if (!sign) return undefined;
  return sign.code === ARTERIAL_SATURATION && inherited === LABORATORY ? [...LABORATORY, ...VITAL_SIGNS] : VITAL_SIGNS;
};
