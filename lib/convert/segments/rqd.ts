import type { SupplyRequest } from 'fhir/r4.js';
import { first } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { ABSENT } from '../datatypes/absent.ts';
import { toCodeableConcept, UNKNOWN_CONCEPT } from '../datatypes/coded.ts';
import { toCodedOrganization } from '../datatypes/parties.ts';
import { toQuantity } from '../datatypes/quantity.ts';
import { toDateTime } from '../datatypes/time.ts';
import { asBoolean, asConcept, asString, extensionFields, toExtensions } from '../extensions.ts';
import { list } from '../lists.ts';
import { supplyStatus } from '../order-statuses.ts';
import { type OrderNumbers, orderExtensions, orderStatus, toRequester } from './orc.ts';

const RQD_EXTENSIONS = extensionFields({ 7: ['cost-center', asString], 9: ['deliver-to', asConcept] });
const RQ1_EXTENSIONS = extensionFields({
  2: ['manufacturer', asConcept],
  3: ['catalog-number', asString],
  7: ['substitute-allowed', asBoolean],
});

/** R4 gives a SupplyRequest no subject, so its patient is whom it is delivered to. */
export const toSupplyRequest = (
  orc: Segment,
  segments: readonly Segment[],
  { placer, filler }: OrderNumbers,
  subject: Subject,
  context: Context,
): SupplyRequest => {
  const rqd = first(segments, 'RQD');
  const rq1 = first(segments, 'RQ1');
  rqd?.skip(1);
  const codes = [2, 3, 4].flatMap((number) => toCodeableConcept(rqd?.field(number), context) ?? []);
  return {
    resourceType: 'SupplyRequest',
    extension: list(
      orderExtensions(orc, context),
      toExtensions(rqd, RQD_EXTENSIONS, context),
      toExtensions(rq1, RQ1_EXTENSIONS, context),
    ),
    identifier: list(placer, filler),
    status: supplyStatus(orderStatus(orc, context)),
    itemCodeableConcept: codes.length
      ? { coding: list(codes.flatMap(({ coding }) => coding ?? [])), text: codes[0]?.text }
      : UNKNOWN_CONCEPT,
    quantity: toQuantity(rqd?.field(5), rqd?.field(6), context) ?? ABSENT,
    occurrenceDateTime: toDateTime(rqd?.field(10), context),
    authoredOn: toDateTime(orc.field(9), context),
    requester: toRequester(orc, undefined, context),
    supplier: list(toCodedOrganization(rq1?.field(4), context)),
    deliverTo: subject.patient,
  };
};
