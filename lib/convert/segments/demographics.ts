import type { CodeableConcept, Identifier, Patient } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Context } from '../context.ts';
import { SSN } from '../datatypes/authority.ts';
import { conceptIn, mappedCode, textOf, translate, vocabulary } from '../datatypes/coded.ts';
import { identifierType, isPlaceholder } from '../datatypes/identifier.ts';
import { MARITAL_STATUS, RELATIONSHIP, RELIGION, SEX } from '../datatypes/user-tables.ts';
import { filled, table } from '../lists.ts';

// What is said in the same way of patients, relatives, guarantors and staff.

const GENDERS = table<Patient['gender']>({
  F: 'female',
  M: 'male',
  O: 'other',
  U: 'unknown',
  A: 'other',
  N: 'other',
  X: 'other',
  FEMALE: 'female',
  MALE: 'male',
  UNK: 'unknown',
});

export const toGender = (field: Field | undefined, context: Context): Patient['gender'] =>
  translate(field, GENDERS, context, SEX);

export const toMaritalStatus = conceptIn(
  vocabulary(
    { 'v3-MaritalStatus': 'A>L D M S W C G>T P>T R>T E>L N>A I B>U', 'v3-NullFlavor': 'U>UNK O>OTH T>NAVU' },
    MARITAL_STATUS,
  ),
);

export const toRelationship = conceptIn(
  vocabulary(
    {
      'v3-RoleCode': `SEL>ONESELF SPO>SPS DOM>SIGOTHR CHD>CHILD GCH>GRNDCHILD NCH>NCHILD SCH>STPCHLD FCH>CHLDFOST PAR>PRN MTH
      FTH GRP>GRPRN EXF>EXT SIB BRO SIS FND>FRND`,
      'v2-0063': 'DEP WRD CGV GRD OAD EME ASC OWN TRA MGR NON',
      'v2-0131': 'EMR>E EMC>C UNK>U OTH>O',
    },
    RELATIONSHIP,
  ),
);

export const toReligion = conceptIn(
  vocabulary(
    {
      'v3-ReligiousAffiliation': `AGN>1004 ATH>1007 BAH>1008 BRE>1062 BMA>1029 BTH>1051 CHR>1013 ANG>1005 AOG>1061 BAP>1009
      CRR>1079 CHS>1063 COC>1064 COG>1065 COL>1066 EOT>1068 EPI>1069 FRQ>1071 FUL>1072 JWN>1025 MOM>1027 LUT>1028 MET>1073
      NAZ>1075 ORT>1036 PEN>1038 PRE>1076 PRO>1077 PRC>1078 QUA>1071 REC>1079 CAT>1041 SAA>1080 SEV>1001 UCC>1082
      UNI>1052 UNU>1081 CNF>1014 DOC>1067 HIN>1020 HSH>1020 HVA>1020 HOT>1020 JAI>1024 JEW>1026 MOS>1023 MSH>1045
      MSU>1049 NAM>1074 SHN>1046 SIK>1047 SPI>1048`,
    },
    RELIGION,
  ),
);

const languageTags = new Map<string, string>();

/** `en` for `eng` or `EN`, and empty for letters that are no language. Intl is slow, so its answers are kept. */
const languageTag = (code: string): string => {
  let tag = languageTags.get(code);
  if (tag === undefined) {
    const isKnown = new Intl.DisplayNames('en', { type: 'language', fallback: 'none' }).of(code);
    tag = (isKnown && Intl.getCanonicalLocales(code)[0]) || '';
    if (languageTags.size < 1000) languageTags.set(code, tag);
  }
  return tag;
};

/** FHIR allows only BCP 47 here. A code is read as ISO 639 unless it names another system, and any other becomes text. */
export const toLanguage = (cwe: Field | undefined, context: Context): CodeableConcept | undefined => {
  if (!cwe) return undefined;
  const mapped = mappedCode(cwe, context)?.code;
  const code = (mapped ?? cwe.get(1) ?? '').toLowerCase();
  const isIso = mapped !== undefined || /^(ISO.?639.*|HL70296|)$/i.test(cwe.get(3) ?? '');
  const tag = isIso && /^[a-z]{2,3}(-[a-z]{2})?$/.test(code) && languageTag(code);
  return tag ? { coding: [{ system: 'urn:ietf:bcp:47', code: tag }], text: cwe.get(2) } : filled({ text: textOf(cwe) });
};

export const toSsn = (value: string | undefined): Identifier | undefined =>
  value && !isPlaceholder(value.replaceAll('-', '')) ? { type: identifierType('SS'), system: SSN, value } : undefined;
