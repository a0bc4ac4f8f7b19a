import type { Reference } from 'fhir/r4.js';
import { before, groupsOf, named } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Mapper, Subject, Triggers } from '../context.ts';
import { list } from '../lists.ts';
import { addConsent } from '../segments/consent.ts';
import { toDocumentBody } from '../segments/document-content.ts';
import { toNotes } from '../segments/nte.ts';
import { toServiceRequest } from '../segments/obr-request.ts';
import { addObservations } from '../segments/obx.ts';
import { orderIdentity, orderNumbers, orderStatus } from '../segments/orc.ts';
import { orderGroups } from '../segments/order-groups.ts';
import { addDocument, type DocumentEvent } from '../segments/txa.ts';
import { withPdfsAsResults } from '../segments/zef.ts';
import { addBackground } from './background.ts';
import { addSubject, patientGroups } from './subject.ts';

/** The orders that the document answers. Whether they are finished is for their own messages to say. */
const mentionOrders = (segments: readonly Segment[], subject: Subject, context: Context): Reference[] =>
  orderGroups(segments, context.trigger).orders.flatMap((order) => {
    const numbers = orderNumbers(order.orc, order.obr, context);
    const item = context.feed.sharedOrderNumbers ? order.obr?.get(4) : undefined;
    const identity = orderIdentity('ServiceRequest', numbers, subject, context, item);
    if (!identity) return [];
    const notes = toNotes(order.details, context);
    return context.bundle.mention(
      toServiceRequest(order, numbers, orderStatus(order.orc, context), notes, subject, context),
      identity,
    );
  });

const mapDocuments =
  (event: DocumentEvent): Mapper =>
  (context) => {
    for (const group of patientGroups(context)) {
      const subject = addSubject(group, context);
      const documents = groupsOf(group.rest, 'TXA');
      if (!documents.length) throw group.head.fault(0, 'HL7_NO_DOCUMENT', 'no TXA follows this patient');
      addBackground(before(group.rest, ['TXA', 'ORC', 'OBR', 'OBX']), subject, context);
      const orders = mentionOrders(before(group.rest, ['TXA']), subject, context);
      for (const { head: txa, rest } of documents) {
        txa.countCopies(orders.length);
        // Some senders put the content before its TXA.
        const body = withPdfsAsResults(documents.length > 1 ? rest : group.rest);
        const { attachments, isDeleted, findings } = toDocumentBody(body, context);
        const { reference, document } = addDocument(txa, event, isDeleted, attachments, subject, context);
        const observations = addObservations(findings, subject, context, {
          key: reference.reference,
          isWithdrawn: document.status === 'entered-in-error',
          derivedFrom: [reference],
        });
        const related = list(orders.length ? orders : document.context?.related, observations);
        if (related) document.context = { ...document.context, related };
        for (const con of named(rest, 'CON')) addConsent(con, reference, subject, context);
      }
    }
  };

const notice = mapDocuments('notice');
const addendum = mapDocuments('addendum');
const replacement = mapDocuments('replacement');

/** Each pair is an event without its content and with it. T03 changes a status and T07 is an edit. */
export const documentTriggers: Triggers = {
  MDM: {
    T01: notice,
    T02: notice,
    T03: notice,
    T04: notice,
    T05: addendum,
    T06: addendum,
    T07: notice,
    T08: notice,
    T09: replacement,
    T10: replacement,
    T11: mapDocuments('cancellation'),
  },
};
