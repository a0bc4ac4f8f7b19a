// The words that agree with each code of HL7's user-defined tables.
import { meanings, noneOf } from './meanings.ts';

const FEMALE = 'f[eé]m|wom[ae]n|weib|frau|mujer|mulher|moglie|vrouw|kvin';
const MALE = String.raw`male\b|masc|m[aä]nn|man\b|hom|var[oó]n`;

/** Table 0001. A text that names both, such as "male to female", does not disagree. */
export const SEX = meanings({ F: `${FEMALE}|${noneOf(MALE)}`, M: `${MALE}|${noneOf(FEMALE)}` });

/** Table 0002. */
export const MARITAL_STATUS = meanings({
  'A E': 's[eé]par|getrennt',
  D: 'divor|geschieden',
  M: '(?<!(?:not|never) )(?:mar$|marri|mari[eé]|verheirat|casad)',
  'S B': 'single|(?:never |not |un)marri|solter|ledig|c[eé]libat',
  W: 'widow|veu[fv]|verwitw|viud',
  C: 'common',
  G: 'living together|cohab',
  'P R': '(?:domestic|life|civil|registered).*partner|partner|pacs',
  N: 'annul',
  I: 'interloc',
  U: 'unk|not known|inconnu',
  O: 'other|autre',
  T: 'unreport|not report',
});

/** Table 0004. */
export const PATIENT_CLASS = meanings({
  E: String.raw`emerg|urgen|not(?:fall|aufn)|spoed|accident|casualty|e[dr]\b|a ?& ?e`,
  I: String.raw`in.?p|i/?p\b|in$|acute|hospitali|(?:voll)?station|ingres|admi|intern|klinis`,
  O: String.raw`out|o/?p\b|(?:same.)?day|observ|ambul|extern|consult|poli|clinic|office`,
  P: 'pr[eé]',
  R: 'r[eé]curr|series|s[eé]ance',
  B: 'obst|matern',
  C: 'commerc',
  N: 'no|n/a',
  U: 'unk|not known|inconnu',
});

const NO_ANSWER = 'declin|refus|unk';
const RACE_WORDS = {
  '1002-5': 'am.*indian|native am|alask',
  '2028-9': 'asian',
  '2054-5': 'black|afr',
  '2076-8': 'hawai|pacific',
  '2106-3': 'white|cauc',
};
const NO_RACE_WORD = noneOf([...Object.values(RACE_WORDS), NO_ANSWER].join('|'));

/** Table 0005. A text disagrees where it names only another race, or says that there is no answer. */
export const RACE = meanings(
  Object.fromEntries(Object.entries(RACE_WORDS).map(([code, words]) => [code, `${words}|${NO_RACE_WORD}`])),
);

/** Table 0006. */
export const RELIGION = meanings({
  AGN: 'agnos',
  ATH: 'ath',
  BAH: 'baha',
  BRE: 'brethren',
  'BMA BTH': 'buddh',
  CHR: 'chr',
  ANG: 'angl',
  AOG: 'assembl',
  BAP: 'bapt',
  'CRR REC': '.*reformed',
  CHS: 'christian sci',
  COC: 'church of christ',
  COG: 'church of god',
  COL: 'congreg',
  'EOT ORT': 'orthodox',
  EPI: 'episc',
  'FRQ QUA': 'friends|quaker',
  FUL: 'full gospel',
  JWN: 'jehov',
  MOM: 'mormon|latter',
  LUT: 'luth',
  MET: 'method',
  NAZ: 'nazar',
  PEN: 'pente',
  PRE: 'presb',
  'PRO PRC': 'protest',
  CAT: 'cat[hoó]',
  SAA: 'salvation',
  SEV: 'seventh|advent',
  UCC: 'united church of christ',
  'UNI UNU': 'unitar',
  CNF: 'confuc',
  DOC: 'discip',
  'HIN HSH HVA HOT': 'hind',
  JAI: 'jain',
  JEW: 'jew|juda',
  'MOS MSH MSU': 'm[ou]sl[ei]m|islam',
  NAM: 'native',
  SHN: 'shinto',
  SIK: 'sikh',
  SPI: 'spirit',
});

/** Table 0007. */
export const ADMISSION_TYPE = meanings({
  A: 'accid',
  C: 'elect',
  E: 'emerg',
  L: 'labou?r|deliver',
  N: 'new.?born|nouveau',
  R: 'routine',
  U: 'urgent',
});

/** Table 0009. */
export const AMBULATORY_STATUS = meanings({
  A0: 'no ',
  A1: 'assist|device',
  A2: 'wheel|stretcher',
  A3: 'coma|non.?respons',
  A4: 'disorient',
  A5: 'vision|visual|blind',
  A6: 'hearing|deaf',
  A7: 'speech',
  A8: 'non.?english',
  A9: 'unk',
  B1: 'oxygen',
  B2: 'equipment|tube|catheter',
  B3: 'amput',
  B4: 'mastect',
  B5: 'parapleg',
  B6: 'pregnan',
});

/** Table 0052. */
export const DIAGNOSIS_TYPE = meanings({ A: 'admi', W: 'work', F: 'final' });

/** A mother-in-law or a grandmother is no mother. */
const kin = (stems: string): string => `(?<!(?:grand|beau|belle).)(?:${stems})(?!.*in.?law)`;

/** Table 0063. */
export const RELATIONSHIP = meanings({
  SEL: 'self|selbst|patient',
  SPO: '(?<!ex.)(?:spouse|wife|husband|conjoint|[eé]pou|ehe)',
  DOM: 'partner|significant',
  CHD: kin('child|son|daughter|enfant|fil[sl]|kind|sohn|tochter'),
  GCH: 'grand.?(?:child|son|daughter)',
  NCH: 'natural|child|son|daughter',
  SCH: 'step',
  FCH: 'foster',
  PAR: kin('parent|mother|father|eltern'),
  MTH: kin('mother|m[ou]m|m[eè]re|madre|mutter'),
  FTH: kin('father|dad|p[eè]re|padre|vater'),
  GRP: 'grand.?(?:parent|mother|father)',
  EXF: 'extended',
  SIB: 'sibling',
  BRO: kin('brother|fr[eè]re|bruder'),
  SIS: kin('sister|s(?:oe|œ)ur|schwester'),
  FND: 'friend|ami',
  DEP: 'depend',
  WRD: 'ward',
  CGV: 'care',
  GRD: 'guard',
  OAD: 'adult',
  EME: 'employee',
  EMR: 'employer',
  EMC: 'emerg',
  ASC: 'assoc',
  OWN: 'owner',
  TRA: 'train',
  MGR: 'manag',
  NON: 'no',
  UNK: 'unk|not known|inconnu',
  OTH: 'other|autre',
});

/** Table 0069. */
export const HOSPITAL_SERVICE = meanings({ CAR: 'cardi', MED: 'm[eé]d', PUL: 'pulm', SUR: 'surg', URO: 'uro' });

/** Table 0074 is HL7's own, but sites put their departments in OBR-24. These codes are known to stand for another. */
export const SECTION = meanings({
  CH: '!chest|chir',
  CP: '!cardi',
  CT: '!cyto|cardio.?thor',
  RX: '!pharm|prescr',
  SP: '!speech',
  TX: '!trans|treat|therap',
});

/** Table 0078. Laboratories also use these letters for the state of a specimen, and for a corrected result. */
export const ABNORMAL_FLAG = meanings({
  'H HI L I': '!h[aeé]+mol|lip[aeé]+m|ict[eé]r',
  A: '!amend|add|accept|absent',
  B: 'better|improv',
  D: 'down|decr|change',
  E: 'equiv',
  R: 'r[eé]sist',
  S: 'sus[cz]|sens',
  U: 'up|incr|change',
  W: 'wors',
  'CH HC PH HP CL LC PL LP': 'crit|panic|high|low',
});

/** Table 0092. */
export const READMISSION = meanings({ R: 'r[eé].?adm' });

/** Table 0127. */
export const ALLERGEN_TYPE = meanings({
  DA: 'drug|m[eé]d|pharm|arznei|allergy$',
  FA: 'food|aliment|nahrung|lebensm',
  EA: 'environ',
  AA: 'animal',
  PA: 'plant',
  LA: 'pollen',
});

/** Table 0128. */
export const ALLERGY_SEVERITY = meanings({ SV: '!mild|mod|minor|low', MO: '!mild|s[eé]v', MI: '!mod|mitt|s[eé]v' });

/** Table 0131. */
export const CONTACT_ROLE = meanings({
  C: 'emerg',
  E: 'employer',
  F: 'federal',
  I: 'insur',
  N: 'next|kin|nok',
  O: 'other|autre',
  S: 'state',
  U: 'unk|not known|inconnu',
});

/** Table 0162. Only the codes that sites are known to use for another route are listed. */
export const ROUTE = meanings({
  AP: 'appl|extern',
  B: 'bucc',
  DT: 'dent',
  EP: 'epidur',
  GTT: 'gastro|g.?tube',
  IA: 'intra.?arter',
  IB: 'intra.?burs',
  IC: 'intra.?cardi',
  ID: '!intra.?duod',
  IH: 'inhal',
  IN: '(?:intra.?)?nas',
  IO: 'intra.?ocul',
  IP: 'intra.?periton',
  IS: 'intra.?synov',
  IT: 'intra.?thec',
  IU: 'intra.?uter',
  NS: 'nas',
  OP: 'op[ht]|eye',
  OT: 'otic|ear',
  TL: 'trans.?ling',
  TP: 'topi',
});

/** Table 0163. Sites also use `LT` and `RT` for a side alone. */
export const SITE = meanings({ 'LA RA': 'arm|bras|delt', 'LT RT': 'thigh|leg|cuisse|vastus' });

const NOT_HISPANIC = 'no[nt].{0,4}(?:hisp|latin)';

/** Table 0189, and the CDC's codes for the same. */
export const ETHNIC_GROUP = meanings({
  H: '(?<!no[nt].)hisp|^latin',
  N: NOT_HISPANIC,
  '2135-2': `!${NOT_HISPANIC}|${NO_ANSWER}`,
  '2186-5': `${NOT_HISPANIC}|${noneOf(`hisp|latin|${NO_ANSWER}`)}`,
});

/** Table 0217. */
export const VISIT_PRIORITY = meanings({ 1: 'emerg', 2: 'urgent', 3: 'elect' });

/** Table 0260. */
export const LOCATION_TYPE = meanings({
  B: 'bed',
  C: 'clinic',
  D: 'dep',
  E: 'exam',
  L: 'other',
  N: 'nurs',
  O: 'operat',
  R: 'room',
});

/** Table 0270. */
export const DOCUMENT_TYPE = meanings({
  AR: 'autops',
  CD: 'cardi',
  CN: 'consult',
  DI: 'imag|radiol',
  DS: 'discharge',
  ED: String.raw`emerg|e[dr]\b`,
  HP: 'hist|h ?& ?p',
  OP: String.raw`operati|op\b|surg`,
  PC: 'psych',
  PH: 'psych',
  PN: 'proced',
  PR: 'progress',
  SP: 'pathol',
  TS: 'transfer',
});

/** Table 0272. */
export const CONFIDENTIALITY = meanings({ R: '!routine|regular|normal', U: '!unknown' });

/** Table 0280. */
export const REFERRAL_PRIORITY = meanings({ S: String.raw`stat\b`, A: 'asap|as soon', R: 'routine' });

/** Table 0283. */
export const REFERRAL_STATUS = meanings({ A: 'acc|activ|approv', P: 'pend', R: 'rej|refus', E: 'expir' });

/** Table 0336. */
export const REFERRAL_REASON = meanings({ S: 'second', P: 'patient', O: 'order', W: 'work' });

/** Table 0438. */
export const ALLERGY_STATUS = meanings({
  C: 'confirm|verif',
  E: 'err|fehler|irrt',
  U: 'un(?:confirm|verif)',
  P: 'pend',
  S: 'suspect',
  D: 'doubt',
  I: 'ina[ck]ti|resol',
});

/** Table 0485. */
export const ORDER_PRIORITY = meanings({ S: '!sched|standard|routine', A: '!routine|add', P: '!pend|plan|routine' });
