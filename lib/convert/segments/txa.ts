import type { Attachment, DocumentReference, Identifier, Reference } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { EntryReference } from '../bundle.ts';
import type { Context, Subject } from '../context.ts';
import { ABSENT } from '../datatypes/absent.ts';
import { senderSystem } from '../datatypes/authority.ts';
import { codeOf, conceptIn, toCodeableConcept, translate, vocabulary } from '../datatypes/coded.ts';
import { type FullIdentifier, isPlaceholder, toEntityIdentifier } from '../datatypes/identifier.ts';
import { toPractitioner } from '../datatypes/parties.ts';
import { periodOf, toDateTime, toInstant } from '../datatypes/time.ts';
import { CONFIDENTIALITY, DOCUMENT_TYPE } from '../datatypes/user-tables.ts';
import { as, asConcept, asDateTime, asString, clearedPaths, extensionFields, toExtensions } from '../extensions.ts';
import { derivedIdentity } from '../identity.ts';
import { filled, list, table } from '../lists.ts';

export type DocumentEvent = 'notice' | 'addendum' | 'replacement' | 'cancellation';

/** Status changes and edits, which do not by themselves bring back a document that was replaced or cancelled. */
const CHANGES = ['T03', 'T04', 'T07', 'T08'];
const TYPES = vocabulary({ 'v2-0270': 'AR CD CN DI DS ED HP OP PC PH PN PR SP TS' }, DOCUMENT_TYPE);
const toSecurityLabel = conceptIn(vocabulary({ 'v2-0272': 'V R U' }, CONFIDENTIALITY));
const AVAILABILITY = table<DocumentReference['status']>({
  AV: 'current',
  UN: 'current',
  OB: 'superseded',
  CA: 'entered-in-error',
});
const COMPLETION = table<DocumentReference['docStatus']>({
  AU: 'final',
  LA: 'final',
  DI: 'preliminary',
  DO: 'preliminary',
  IN: 'preliminary',
  IP: 'preliminary',
  PA: 'preliminary',
});

const asPractitioner = as('valueReference', toPractitioner);
const EXTENSIONS = extensionFields({
  5: ['document-activity-provider', asPractitioner],
  7: ['document-transcribed', asDateTime],
  8: ['document-edited', asDateTime],
  11: ['document-transcriptionist', asPractitioner],
  19: ['document-availability', asConcept],
  20: ['document-storage', asConcept],
  21: ['document-change-reason', asString],
  23: ['document-copy-to', asPractitioner],
});
const CLEARS = { 2: 'type', 9: 'author', 10: 'authenticator', 18: 'securityLabel', 25: 'description' };

/** Some senders write the number as the last component, behind two empty ones, and then without an authority. */
const numberOf = (ei: Field | undefined, context: Context): FullIdentifier | undefined => {
  const bare = ei?.get(1) ? undefined : ei?.get(3);
  const number = bare ? { system: senderSystem(context), value: bare } : toEntityIdentifier(ei, context);
  return number && !isPlaceholder(number.value) ? number : undefined;
};

const identityOf = ({ system, value }: FullIdentifier, subject: Subject) =>
  derivedIdentity('DocumentReference', [subject.key, system, value]);

/** An addendum only mentions its parent. A replacement is the authority for the parent being out of date. */
const addParent = (number: FullIdentifier, isReplaced: boolean, subject: Subject, context: Context): Reference => {
  const parent: DocumentReference = {
    resourceType: 'DocumentReference',
    masterIdentifier: number,
    status: isReplaced ? 'superseded' : 'current',
    subject: subject.patient,
    content: [{ attachment: ABSENT }],
  };
  return context.bundle.add(isReplaced, parent, identityOf(number, subject));
};

const ordersOf = (txa: Segment, context: Context): Reference[] | undefined =>
  list<Identifier>(
    txa.map(14, (ei) => toEntityIdentifier(ei, context, 'PLAC')),
    toEntityIdentifier(txa.field(15), context, 'FILL'),
  )?.map((identifier) => ({ type: 'ServiceRequest', identifier }));

export const addDocument = (
  txa: Segment,
  event: DocumentEvent,
  isDeleted: boolean,
  attachments: Attachment[] | undefined,
  subject: Subject,
  context: Context,
): { reference: EntryReference; document: DocumentReference } => {
  txa.skip(1, 3);
  const fileName = numberOf(txa.field(16), context);
  const number = numberOf(txa.field(12), context) ?? fileName;
  if (!number)
    throw txa.fault(12, 'HL7_NO_DOCUMENT_ID', 'the document has no number, so no later change could reach it');
  const isCancelled = isDeleted || event === 'cancellation' || codeOf(txa.field(19), context) === 'CA';
  const document: DocumentReference = {
    resourceType: 'DocumentReference',
    extension: toExtensions(txa, EXTENSIONS, context),
    masterIdentifier: number,
    identifier: list(fileName),
    status: isCancelled ? 'entered-in-error' : (translate(txa.field(19), AVAILABILITY, context) ?? 'current'),
    docStatus: isCancelled ? 'entered-in-error' : translate(txa.field(17), COMPLETION, context),
    type: toCodeableConcept(txa.field(2), context, TYPES),
    subject: subject.patient,
    date: toInstant(txa.field(6), context),
    author: txa.map(9, toPractitioner, context),
    authenticator: toPractitioner(txa.field(22), context) ?? toPractitioner(txa.field(10), context),
    description: txa.text(25),
    securityLabel: txa.map(18, toSecurityLabel, context),
    content: (attachments ?? [ABSENT]).map((attachment) => ({ attachment })),
    context: filled({
      encounter: list(subject.encounter),
      period: periodOf(toDateTime(txa.field(4), context), undefined),
      related: ordersOf(txa, context),
    }),
  };
  const reference = context.bundle.put(
    document,
    identityOf(number, subject),
    clearedPaths(txa, CLEARS, context, EXTENSIONS),
  );
  if (CHANGES.includes(context.trigger) && !txa.get(19) && !isDeleted) context.bundle.assume(reference, 'status');
  const parent = event === 'addendum' || event === 'replacement' ? numberOf(txa.field(13), context) : undefined;
  if (parent && (parent.value !== number.value || parent.system !== number.system)) {
    const target = addParent(parent, event === 'replacement' && !isCancelled, subject, context);
    document.relatesTo = [{ code: event === 'replacement' ? 'replaces' : 'appends', target }];
  }
  return { reference, document };
};
