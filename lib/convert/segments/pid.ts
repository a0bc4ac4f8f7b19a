import type { Address, Extension, Identifier, Patient } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import { first } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context } from '../context.ts';
import { isBirthPlace, toAddress, toAnyAddress } from '../datatypes/address.ts';
import { RACE_AND_ETHNICITY } from '../datatypes/code-systems.ts';
import { conceptIn, textOf, toBoolean, toCodeableConcept, vocabulary } from '../datatypes/coded.ts';
import { type FullIdentifier, identifierType, toRecordNumber } from '../datatypes/identifier.ts';
import { toHumanName } from '../datatypes/name.ts';
import { toFacility, toOrganization, toPractitioner } from '../datatypes/parties.ts';
import { toInteger } from '../datatypes/quantity.ts';
import { toContactPoint } from '../datatypes/telecom.ts';
import { hasTime, toDate, toDateTime } from '../datatypes/time.ts';
import { ETHNIC_GROUP, RACE } from '../datatypes/user-tables.ts';
import {
  as,
  asBoolean,
  asConcept,
  asDateTime,
  asString,
  clearedPaths,
  extensionFields,
  type ToExtension,
  toExtensions,
} from '../extensions.ts';
import { filled, list } from '../lists.ts';
import { toPatientIdentifier } from '../patient-identity.ts';
import { coreExtension } from '../urls.ts';
import { toGender, toLanguage, toMaritalStatus, toReligion, toSsn } from './demographics.ts';
import { noteExtensions } from './nte.ts';
import { actorsIn, participationExtensions, toParticipations } from './participation.ts';

const RACES = vocabulary({ [RACE_AND_ETHNICITY]: '1002-5 2028-9 2054-5 2076-8 2106-3 2131-1' }, RACE);
const ETHNIC_GROUPS = vocabulary({ [RACE_AND_ETHNICITY]: 'H>2135-2 N>2186-5 2135-2 2186-5' }, ETHNIC_GROUP);
const BIRTH_PLACE = coreExtension('patient-birthPlace');

const asRecordNumber = as('valueIdentifier', toRecordNumber);

const asCodedPart: ToExtension = (url, field, context) => {
  const code = asConcept('code', field, context);
  return code && { url, extension: [code] };
};

/** A birthplace among PID-11's addresses, which is more exact than PID-23's text. */
const birthPlaceIn = (pid: Segment, context: Context): Extension | undefined => {
  const address = toAnyAddress(pid.repeats(11).find(isBirthPlace), context);
  return address && { url: BIRTH_PLACE, valueAddress: { ...address, text: pid.text(23) } };
};

const PID_EXTENSIONS = extensionFields({
  6: [
    coreExtension('patient-mothersMaidenName'),
    (url, xpn, context) => {
      const valueString = xpn.raw === xpn.segment.field(6)?.raw ? toHumanName(xpn, context)?.family : undefined;
      return valueString ? { url, valueString } : undefined;
    },
  ],
  10: ['race', as('valueCodeableConcept', conceptIn(RACES))],
  17: [coreExtension('patient-religion'), as('valueCodeableConcept', toReligion)],
  21: ['mothers-identifier', asRecordNumber],
  22: ['ethnic-group', as('valueCodeableConcept', conceptIn(ETHNIC_GROUPS))],
  23: [BIRTH_PLACE, as('valueAddress', (field) => filled({ text: field.text() }))],
  26: [coreExtension('patient-citizenship'), asCodedPart],
  27: ['veteran-status', asConcept],
  28: [coreExtension('patient-nationality'), asCodedPart],
  31: ['identity-unknown', asBoolean],
  32: ['identity-reliability', asConcept],
  33: ['last-updated-at-source', asDateTime],
  34: ['last-updated-by', as('valueReference', toFacility)],
  37: ['strain', asString],
  38: ['production-class', asConcept],
  39: ['tribal-citizenship', asConcept],
});

const PD1_EXTENSIONS = extensionFields({
  1: ['living-dependency', asConcept],
  2: ['living-arrangement', asConcept],
  5: ['student-status', asConcept],
  6: [coreExtension('patient-disability'), asConcept],
  7: ['living-will', asConcept],
  8: ['organ-donor', asConcept],
  9: ['separate-bill', asBoolean],
  10: ['possible-duplicate', asRecordNumber],
  11: ['publicity', asConcept],
  12: ['protected', asBoolean],
  13: ['protected-since', asDateTime],
  14: [coreExtension('patient-congregation'), as('valueString', (xon) => xon.get())],
  15: ['advance-directive', asConcept],
  16: ['immunization-registry-status', asConcept],
  17: ['immunization-registry-status-since', asDateTime],
  18: ['publicity-since', asDateTime],
  19: ['military-branch', asConcept],
  20: ['military-rank', asConcept],
  21: ['military-status', asConcept],
  22: ['advance-directive-verified', asDateTime],
});

const PID_PATHS = {
  5: 'name',
  7: 'birthDate',
  8: 'gender',
  11: 'address',
  13: 'telecom[use=home]',
  14: 'telecom[use=work]',
  15: 'communication',
  16: 'maritalStatus',
  19: 'identifier[type=SS]',
  20: 'identifier[type=DL]',
  24: 'multipleBirth[x]',
  25: 'multipleBirth[x]',
  29: 'deceased[x]',
  30: 'deceased[x]',
};
const PD1_PATHS = { 3: 'generalPractitioner[type=Organization]', 4: 'generalPractitioner[type=Practitioner]' };

const toLicence = (dln: Field | undefined): Identifier | undefined => {
  const value = dln?.get(1);
  if (!dln || !value) return undefined;
  const display = dln.part(2)?.get();
  return { type: identifierType('DL'), value, period: filled({ end: toDate(dln, 3) }), assigner: filled({ display }) };
};

const identifiersOf = (pid: Segment, listed: readonly FullIdentifier[], context: Context): Identifier[] | undefined => {
  const others = list<Identifier>(
    pid.map(2, (cx) => toPatientIdentifier(cx, context, 'external')),
    pid.map(4, (cx) => toPatientIdentifier(cx, context, 'alternate')),
    toSsn(pid.get(19)),
    toLicence(pid.field(20)),
  );
  if (!others) return list(listed);
  const known = new Set(listed.map(({ system, value }) => `${system}|${value}`));
  return list<Identifier>(
    listed,
    others.filter(({ system, value }) => !known.has(`${system}|${value}`)),
  );
};

const addressesOf = (pid: Segment, context: Context): Address[] | undefined => {
  const addresses = pid.map(11, toAddress, context);
  // A county alone would take the place of the whole stored address.
  const county = addresses && textOf(pid.field(12));
  if (!county) return addresses;
  const [home = {}, ...others] = addresses;
  return [{ ...home, district: home.district ?? county }, ...others];
};

const animalOf = (pid: Segment, context: Context): Extension | undefined => {
  const species = toCodeableConcept(pid.field(35), context);
  if (!species) return undefined;
  const breed = toCodeableConcept(pid.field(36), context);
  return {
    url: coreExtension('patient-animal'),
    extension: list(
      { url: 'species', valueCodeableConcept: species },
      breed && { url: 'breed', valueCodeableConcept: breed },
    ),
  };
};

const birthTimeOf = (pid: Segment, context: Context): Patient['_birthDate'] => {
  // Senders pad a date with zeros, which is no time of birth.
  const valueDateTime = /^\d{8}0*[1-9]/.test(pid.get(7) ?? '') ? toDateTime(pid.field(7), context) : undefined;
  return hasTime(valueDateTime)
    ? { extension: [{ url: coreExtension('patient-birthTime'), valueDateTime }] }
    : undefined;
};

/** `details` are the PD1, NTE, ROL and PRT that follow the PID. `identifiers` are PID-3's. */
export const toPatient = (
  pid: Segment,
  details: readonly Segment[],
  identifiers: readonly FullIdentifier[],
  context: Context,
): Patient => {
  pid.skip(1);
  const pd1 = first(details, 'PD1');
  const participations = toParticipations(details, context);
  const deceasedDateTime = toDateTime(pid.field(29), context);
  const isDeceased = toBoolean(pid.field(30), context);
  if (deceasedDateTime && isDeceased === false)
    pid.warn(30, 'this says alive, but PID-29 has a time of death, which stands');
  const birthOrder = toInteger(pid.field(25), 1);
  const isMultiple = toBoolean(pid.field(24), context);
  const language = toLanguage(pid.field(15), context);
  const birthPlace = birthPlaceIn(pid, context);
  return {
    resourceType: 'Patient',
    extension: list<Extension>(
      toExtensions(pid, PID_EXTENSIONS, context)?.filter(({ url }) => !birthPlace || url !== BIRTH_PLACE),
      birthPlace,
      animalOf(pid, context),
      toExtensions(pd1, PD1_EXTENSIONS, context),
      noteExtensions(details, context),
      participationExtensions(participations),
    ),
    identifier: identifiersOf(pid, identifiers, context),
    name: list(pid.map(5, toHumanName, context), pid.map(9, toHumanName, context)),
    telecom: list(
      pid.map(13, toContactPoint, 'home' as const),
      pid.map(14, toContactPoint, 'work' as const),
      pid.map(40, toContactPoint, undefined),
    ),
    gender: toGender(pid.field(8), context),
    birthDate: toDate(pid.field(7)),
    _birthDate: birthTimeOf(pid, context),
    deceasedDateTime,
    deceasedBoolean: deceasedDateTime ? undefined : isDeceased,
    address: addressesOf(pid, context),
    maritalStatus: toMaritalStatus(pid.field(16), context),
    multipleBirthBoolean: isMultiple === false || !birthOrder ? isMultiple : undefined,
    multipleBirthInteger: isMultiple === false ? undefined : birthOrder,
    communication: language && [{ language, preferred: true }],
    generalPractitioner: list(
      pd1?.map(3, toOrganization, context),
      pd1?.map(4, toPractitioner, context),
      actorsIn(participations, 'PP', 'FHCP'),
    ),
  };
};

export const clearedOfPatient = (pid: Segment, details: readonly Segment[], context: Context): string[] | undefined =>
  list(
    clearedPaths(pid, PID_PATHS, context, PID_EXTENSIONS),
    clearedPaths(first(details, 'PD1'), PD1_PATHS, context, PD1_EXTENSIONS),
  );
