import type { Extension, Specimen, SpecimenContainer } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import { before, type Group, named } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { EntryReference } from '../bundle.ts';
import type { Context, Subject } from '../context.ts';
import { toCodeableConcept } from '../datatypes/coded.ts';
import { type FullIdentifier, toEntityIdentifier, toIdentifier } from '../datatypes/identifier.ts';
import { toPractitioner } from '../datatypes/parties.ts';
import { toCompositeQuantity, toQuantity } from '../datatypes/quantity.ts';
import { periodBetween, toDateTime, toPeriod } from '../datatypes/time.ts';
import {
  as,
  asConcept,
  asDateTime,
  asDecimal,
  asString,
  extensionFields,
  segmentExtension,
  toExtensions,
} from '../extensions.ts';
import { derivedIdentity } from '../identity.ts';
import { filled, list, table } from '../lists.ts';
import { toNotes } from './nte.ts';
import { categoryOf } from './obr-report.ts';
import { LABORATORY } from './obx-codes.ts';
import { participationExtensions, toParticipations } from './participation.ts';

const AVAILABILITY = table<Specimen['status']>({ Y: 'available', N: 'unavailable' });
const EXTENSIONS = extensionFields({
  5: ['specimen-type-modifier', asConcept],
  9: ['source-site-modifier', asConcept],
  10: ['collection-site', asConcept],
  11: ['specimen-role', asConcept],
  13: ['grouped-specimen-count', asDecimal],
  15: ['specimen-handling', asConcept],
  16: ['specimen-risk', asConcept],
  19: ['specimen-expiry', asDateTime],
  21: ['reject-reason', asConcept],
  22: ['specimen-quality', asConcept],
  23: ['specimen-appropriateness', asConcept],
  25: ['current-quantity', as('valueQuantity', toCompositeQuantity)],
  26: ['container-count', asDecimal],
  28: ['container-condition', asConcept],
  29: ['child-role', asConcept],
  32: ['shipment', as('valueIdentifier', toEntityIdentifier)],
});

const substances = segmentExtension('INV', 'substance', {
  1: ['code', asConcept],
  2: ['status', asConcept],
  3: ['type', asConcept],
  4: ['container', asConcept],
  7: ['initialQuantity', asDecimal],
  8: ['currentQuantity', asDecimal],
  9: ['availableQuantity', asDecimal],
  11: ['units', asConcept],
  12: ['expiry', asDateTime],
  16: ['lot', asString],
  17: ['manufacturer', asConcept],
  18: ['supplier', asConcept],
});

/** EIP: the placer's number and the filler's. */
export const toNumberPair = (eip: Field | undefined, context: Context): FullIdentifier[] | undefined =>
  list(toEntityIdentifier(eip?.part(1), context, 'PLAC'), toEntityIdentifier(eip?.part(2), context, 'FILL'));

const toContainer = (sac: Segment, context: Context): SpecimenContainer | undefined =>
  filled({
    identifier: list(
      [1, 2, 3, 4, 5].flatMap(
        (number) => toEntityIdentifier(sac.field(number), context, number < 3 ? 'ACSN' : undefined) ?? [],
      ),
    ),
    capacity: toQuantity(sac.field(21), sac.field(24), context),
    specimenQuantity: toQuantity(sac.field(22), sac.field(24), context),
    additiveCodeableConcept: toCodeableConcept(sac.field(27), context),
  });

const containersOf = ({ head: spm, rest }: Group, context: Context): SpecimenContainer[] | undefined => {
  const type = toCodeableConcept(spm.field(27), context);
  const additive = toCodeableConcept(spm.field(6), context);
  const containers = named(rest, 'SAC').flatMap((sac) => toContainer(sac, context) ?? []);
  if (!containers.length) return list(filled({ type, additiveCodeableConcept: additive }));
  spm.countCopies(containers.length, 6, 27);
  return containers.map((container) => ({
    ...container,
    type,
    additiveCodeableConcept: container.additiveCodeableConcept ?? additive,
  }));
};

const collected = (period: ReturnType<typeof toPeriod>) =>
  period?.end ? { collectedPeriod: period } : { collectedDateTime: period?.start };

/** An SPM with its NTEs, PRTs and SACs. `orderKey` identifies one that has no number, and `obr` fills its gaps. */
export const addSpecimen = (
  group: Group,
  obr: Segment | undefined,
  orderKey: string,
  subject: Subject,
  context: Context,
): EntryReference => {
  const { head: spm, rest } = group;
  spm.skip(1);
  const details = before(rest, ['OBX', 'SAC']);
  const numbers = toNumberPair(spm.field(2), context);
  const specimen: Specimen = {
    resourceType: 'Specimen',
    extension: list<Extension>(
      toExtensions(spm, EXTENSIONS, context),
      substances(rest, context),
      participationExtensions(toParticipations(details, context)),
    ),
    identifier: list(numbers, spm.map(31, toIdentifier, context)),
    accessionIdentifier: toIdentifier(spm.field(30), context, 'ACSN'),
    status: spm.field(21) ? 'unsatisfactory' : AVAILABILITY.get(spm.get(20) ?? ''),
    type: toCodeableConcept(spm.field(4) ?? obr?.field(15)?.part(1), context),
    subject: subject.patient,
    receivedTime: toDateTime(spm.field(18) ?? obr?.field(14), context),
    parent: spm.map(3, (eip) => filled({ identifier: toNumberPair(eip, context)?.[0] })),
    collection: filled({
      collector: toPractitioner(obr?.field(10), context),
      ...collected(toPeriod(spm.field(17), context)),
      quantity: toCompositeQuantity(spm.field(12) ?? obr?.field(9), context),
      method: toCodeableConcept(spm.field(7), context),
      bodySite: toCodeableConcept(spm.field(8), context),
    }),
    container: containersOf(group, context),
    condition: spm.map(24, toCodeableConcept, context),
    note: list(
      spm.map(14, (description) => filled({ text: description.text() as string })),
      toNotes(details, context),
    ),
  };
  const [number] = numbers ?? [];
  // An accession number may cover blood and urine alike, so the type is part of the identity.
  const key = number ? [number.system, number.value] : [orderKey, spm.get(1)];
  return context.bundle.put(specimen, derivedIdentity('Specimen', [subject.key, ...key, spm.get(4)]));
};

/** Before SPM existed, OBR described the specimen. */
export const addOrderSpecimen = (
  obr: Segment,
  orderKey: string,
  subject: Subject,
  context: Context,
): EntryReference | undefined => {
  const source = obr.field(15);
  // Imaging departments fill in a time of receipt and a collector too, so those show a specimen only in a laboratory.
  const isOfLaboratory = () => categoryOf(obr, false, context) === LABORATORY;
  if (!source && !obr.raw(9) && !((obr.raw(14) || obr.raw(10)) && isOfLaboratory())) return undefined;
  const additive = toCodeableConcept(source?.part(2), context);
  const method = source?.get(3);
  const specimen: Specimen = {
    resourceType: 'Specimen',
    type: toCodeableConcept(source?.part(1), context),
    subject: subject.patient,
    receivedTime: toDateTime(obr.field(14), context),
    collection: filled({
      collector: toPractitioner(obr.field(10), context),
      ...collected(periodBetween(obr, 7, 8, context)),
      quantity: toCompositeQuantity(obr.field(9), context),
      method: method ? { text: method } : undefined,
      bodySite: toCodeableConcept(source?.part(4), context),
    }),
    container: additive && [{ additiveCodeableConcept: additive }],
  };
  return context.bundle.put(specimen, derivedIdentity('Specimen', [subject.key, orderKey]));
};
