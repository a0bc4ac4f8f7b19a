import type { Context } from '../context.ts';
import { table } from '../lists.ts';
import { BASE, pathStep, terminology } from '../urls.ts';

export const LOINC = 'http://loinc.org';
export const UCUM = 'http://unitsofmeasure.org';
export const SNOMED = 'http://snomed.info/sct';
export const MDC = 'urn:iso:std:iso:11073:10101';
const RXNORM = 'http://www.nlm.nih.gov/research/umls/rxnorm';
const CPT = 'http://www.ama-assn.org/go/cpt';
export const RACE_AND_ETHNICITY = 'urn:oid:2.16.840.1.113883.6.238';
const sid = (name: string): string => `http://hl7.org/fhir/sid/${name}`;
const WHO_ICD_10 = sid('icd-10');

/** Each system's URL, with its names in table 0396, the names that senders use instead, and its OID. */
const NAMES: Readonly<Record<string, string>> = {
  [LOINC]: 'LN LOINC 2.16.840.1.113883.6.1',
  [SNOMED]: 'SCT SNOMED SNOMEDCT SNOMED-CT SNOMED_CT 2.16.840.1.113883.6.96',
  [UCUM]: 'UCUM 2.16.840.1.113883.6.8',
  [RXNORM]: 'RXNORM RXN 2.16.840.1.113883.6.88',
  [CPT]: 'C4 CPT CPT4 CPT-4 CPTM 2.16.840.1.113883.6.12',
  [RACE_AND_ETHNICITY]: 'CDCREC HL70005',
  [sid('icd-9-cm')]: 'I9 I9C I9CDX I9CP ICD9 ICD-9 ICD9CM ICD-9-CM 2.16.840.1.113883.6.103',
  [WHO_ICD_10]: 'I10 ICD10 ICD-10 2.16.840.1.113883.6.3',
  [sid('icd-10-cm')]: 'I10C ICD10CM ICD-10-CM ICD-10CM 2.16.840.1.113883.6.90',
  [sid('cvx')]: 'CVX HL70292 2.16.840.1.113883.12.292',
  [sid('mvx')]: 'MVX HL70227',
  [sid('ndc')]: 'NDC 2.16.840.1.113883.6.69',
  'http://www.cms.gov/Medicare/Coding/ICD10': 'I10P ICD10PCS ICD-10-PCS 2.16.840.1.113883.6.4',
  'https://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets': 'HCPCS HPC',
  'http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl': 'NCIT',
  'http://www.whocc.no/atc': 'WC ATC',
  'http://fdasis.nlm.nih.gov': 'UNII FDAUNII',
  'http://dicom.nema.org/resources/ontology/DCM': 'DCM',
  'http://nucc.org/provider-taxonomy': 'NUCC HCPT',
  'http://www.radlex.org': 'RADLEX',
  'http://www.genenames.org': 'HGNC',
  'http://varnomen.hgvs.org': 'HGVS',
  [MDC]: 'MDC',
  'urn:iso:std:iso:3166': 'ISO3166 ISO3166_1 HL70399',
  'urn:oid:2.16.840.1.114222.4.5.232': 'PHINQUESTION',
  'urn:oid:2.16.840.1.114222.4.5.274': 'CDCPHINVS',
  [terminology('v3-NullFlavor')]: 'NULLFL',
};

const SYSTEMS = table(
  Object.fromEntries(Object.entries(NAMES).flatMap(([url, names]) => names.split(' ').map((name) => [name, url]))),
);

// The bound on arcs keeps a huge field from overflowing the stack.
export const isOid = (text: string): boolean => /^[0-2](\.(0|[1-9]\d*)){2,128}$/.test(text);
export const isUri = (text: string): boolean => /^(https?:\/\/|urn:)[^\s|]+$/.test(text);

/** Whether a name can stand for a coding system in a code map. `L` and `99…` are table 0396's names for local ones. */
export const isCodeSystem = (name: string): boolean =>
  SYSTEMS.has(name.toUpperCase()) || isUri(name) || isOid(name) || /^(HL7\d{4}|L|99\w+)$/i.test(name);

/** The URL for a coding system's name or OID. A local one is the sender's own: two sites' `L` are not one system. */
export const codeSystemOf = (
  name: string | undefined,
  oid: string | undefined,
  context: Context,
): string | undefined => {
  const known = name && (SYSTEMS.get(name) ?? SYSTEMS.get(name.toUpperCase()));
  if (known) return known;
  if (name && /^HL7\d{4}$/i.test(name)) return terminology(`v2-${name.slice(3)}`);
  if (oid && isOid(oid)) return SYSTEMS.get(oid) ?? `urn:oid:${oid}`;
  if (!name || isUri(name)) return name;
  return isOid(name) ? `urn:oid:${name}` : `${BASE}CodeSystem/${context.sender}/${pathStep(name)}`;
};

/** WHO's codes have a letter and two or three digits. A fourth digit is allowed only for these sites, kinds and places. */
const WHO_CODE = /^(?:[A-Z]\d\d(?:\.?\d)?|(?:[FMSTVWXY]\d\d|B18|I70|J96|K0[0-8])\.?\d\d)$/i;

/** British senders fill a code of three characters up with an `X`. No code of ICD-10-CM ends so. */
const CM_CODE = /^[A-Z]\d[\dA-Z]\.?(?!X$)[\dA-Z]{0,4}$/i;

/** MSH-17 says so. Without it, a sender whose clocks are ahead of UTC is taken to be elsewhere. */
const mayBeInUnitedStates = ({ message, clock: { offset, zone } }: Context): boolean => {
  const country = message.header.get(17);
  if (country) return /^(USA?|840)$/i.test(country);
  return offset ? !/^\+(?!00:00)/.test(offset) : (zone?.offsetAt(0) ?? 0) <= 0;
};

/**
 * Senders write `I10` or `ICD10` for their country's edition too. A code that WHO's cannot have is of ICD-10-CM, unless
 * the sender is outside the United States.
 */
export const systemOfCode = (named: string | undefined, code: string, context: Context): string | undefined => {
  if (named !== WHO_ICD_10) return named;
  // The marks after a code, such as a dagger or a dash, are no part of it.
  if (WHO_CODE.test(code.replace(/[^\da-z]{1,3}$/i, ''))) return WHO_ICD_10;
  const isAmerican = mayBeInUnitedStates(context) && CM_CODE.test(code);
  return isAmerican ? sid('icd-10-cm') : `${BASE}CodeSystem/${context.sender}/ICD10`;
};
