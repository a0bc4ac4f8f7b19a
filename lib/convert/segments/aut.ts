import type { ClaimResponse, Reference } from 'fhir/r4.js';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { ABSENT } from '../datatypes/absent.ts';
import { UNKNOWN_CONCEPT } from '../datatypes/coded.ts';
import { toEntityIdentifier } from '../datatypes/identifier.ts';
import { asMoney } from '../datatypes/money.ts';
import { mentionOrganization, toCodedOrganization } from '../datatypes/parties.ts';
import { periodBetween, toDateTime } from '../datatypes/time.ts';
import { asConcept, asDecimal, extensionFields, toExtensions } from '../extensions.ts';

const EXTENSIONS = extensionFields({
  1: ['authorization-plan', asConcept],
  7: ['authorization-limit', asMoney],
  8: ['authorization-treatments-requested', asDecimal],
  9: ['authorization-treatments-granted', asDecimal],
});

/** AUT: a payor's authorization. One without a number has only been asked for, and gives nothing. */
export const addAuthorization = (aut: Segment, subject: Subject, context: Context): Reference | undefined => {
  const identifier = toEntityIdentifier(aut.field(6), context);
  const created = identifier && toDateTime(aut.field(10) ?? context.message.header.field(7), context);
  if (!identifier || !created) return undefined;
  const insurer = toCodedOrganization(aut.field(2), context) ?? mentionOrganization(aut.get(3), undefined, context);
  const response: ClaimResponse = {
    resourceType: 'ClaimResponse',
    extension: toExtensions(aut, EXTENSIONS, context),
    identifier: [identifier],
    status: aut.get(29) === 'D' ? 'entered-in-error' : 'active',
    type: UNKNOWN_CONCEPT,
    use: 'preauthorization',
    patient: subject.patient,
    created,
    insurer: insurer ? { ...insurer, display: insurer.display ?? aut.get(3) } : ABSENT,
    outcome: 'complete',
    preAuthRef: identifier.value,
    preAuthPeriod: periodBetween(aut, 4, 5, context),
  };
  return context.bundle.ownFor(subject.key, response, [subject.key, identifier.system, identifier.value]);
};
