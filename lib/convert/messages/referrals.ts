import type { Extension, Reference, ServiceRequest } from 'fhir/r4.js';
import { before, groupsOf, named, runsOf } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Mapper, Triggers } from '../context.ts';
import { SNOMED } from '../datatypes/code-systems.ts';
import { codeKey, codeOf, conceptOf, toCodeableConcept, translate, vocabulary } from '../datatypes/coded.ts';
import { isPlaceholder, toEntityIdentifier } from '../datatypes/identifier.ts';
import { toOrganization, toPractitioner } from '../datatypes/parties.ts';
import { periodBetween, toDateTime } from '../datatypes/time.ts';
import { PRIORITIES } from '../datatypes/timing.ts';
import { REFERRAL_PRIORITY, REFERRAL_REASON, REFERRAL_STATUS } from '../datatypes/user-tables.ts';
import { as, asConcept, asString, clearedPaths, extensionFields, toExtensions } from '../extensions.ts';
import { derivedIdentity } from '../identity.ts';
import { list, table } from '../lists.ts';
import { addAuthorization } from '../segments/aut.ts';
import { addDiagnosis } from '../segments/dg1.ts';
import { toNotes } from '../segments/nte.ts';
import { addObservations } from '../segments/obx.ts';
import { toProvider } from '../segments/prd.ts';
import { ownExtension } from '../urls.ts';
import { addBackground } from './background.ts';
import { addSubject, patientGroups } from './subject.ts';

const REFERRAL = conceptOf(SNOMED, '3457005', 'Patient referral');
const TYPES = vocabulary({ 'v2-0281': 'Lab Rad Med Skn Psy Hom' });
const REASONS = vocabulary({ 'v2-0336': 'S P O W' }, REFERRAL_REASON);
const STATUSES = table<ServiceRequest['status']>({ A: 'active', P: 'active', R: 'revoked', E: 'revoked' });
const EXTENSIONS = extensionFields({
  1: ['referral-status', asConcept],
  4: ['referral-disposition', asConcept],
  5: ['referral-category', asConcept],
  19: ['referral-authorized-organization', as('valueReference', toOrganization)],
  20: ['referral-authorized-provider', as('valueReference', toPractitioner)],
  24: ['referral-reason-text', asString],
});
const CLEARS = { 2: 'priority', 10: 'reasonCode' };
/** These are about the referral. A PR1 here is a procedure that is asked for, and not one that was done. */
const OF_THE_REFERRAL = new Set(['DG1', 'PR1', 'AUT', 'OBX']);

const providersIn = (segments: readonly Segment[], role: string, context: Context): Reference[] =>
  named(segments, 'PRD')
    .filter((prd) => prd.repeats(1).some((cwe) => codeOf(cwe, context) === role))
    .flatMap((prd) => toProvider(prd, context) ?? []);

const contactsIn = (segments: readonly Segment[], context: Context): Extension[] =>
  named(segments, 'CTD').flatMap((ctd) => {
    const valueReference = toProvider(ctd, context);
    return valueReference ? { url: ownExtension('referral-contact'), valueReference } : [];
  });

const mapReferral =
  (outcome?: ServiceRequest['status']): Mapper =>
  (context) => {
    const { segments, header } = context.message;
    const [group, other] = patientGroups(context);
    const rf1 = context.message.find('RF1');
    if (!rf1 || !group) throw header.fault(9, 'HL7_NO_ORDER', 'the message has no RF1 segment');
    if (other) throw other.head.fault(0, 'HL7_NO_ORDER', 'a referral is for one patient, and this is a second');
    const identifier = toEntityIdentifier(rf1.field(6), context, 'PLAC');
    if (!identifier || isPlaceholder(identifier.value))
      throw rf1.fault(6, 'HL7_NO_ORDER_NUMBER', 'the referral has no number');
    const subject = addSubject(group, context);
    addBackground(
      group.rest.filter(({ name }) => !OF_THE_REFERRAL.has(name)),
      subject,
      context,
    );
    const identity = derivedIdentity('ServiceRequest', [subject.key, 'RF1', identifier.system, identifier.value]);
    const observe = (among: readonly Segment[], obr?: Segment) =>
      addObservations(among, subject, context, {
        key: [identity.value, obr?.get(3), codeKey(obr?.field(4)), obr?.get(7)].join(' '),
        effective: toDateTime(obr?.field(7), context),
      });
    const type = toCodeableConcept(rf1.field(3), context, TYPES);
    const procedures = list(named(segments, 'PR1').flatMap((pr1) => toCodeableConcept(pr1.field(3), context) ?? []));
    const ofResults = new Set(
      ['OBR', 'OBX'].flatMap((name) => runsOf(segments, name, ['NTE', 'PRT'])).flatMap(({ rest }) => rest),
    );
    const remarks = rf1.text(22);
    const request: ServiceRequest = {
      resourceType: 'ServiceRequest',
      extension: list(toExtensions(rf1, EXTENSIONS, context), contactsIn(segments, context)),
      identifier: list(
        identifier,
        rf1.map(11, (ei) => toEntityIdentifier(ei, context)),
      ),
      status: outcome ?? translate(rf1.field(1), STATUSES, context, REFERRAL_STATUS) ?? 'active',
      intent: 'order',
      category: [REFERRAL],
      priority: translate(rf1.field(2), PRIORITIES, context, REFERRAL_PRIORITY),
      code: type ?? (procedures && REFERRAL),
      orderDetail: procedures,
      subject: subject.patient,
      encounter: subject.encounter,
      occurrencePeriod: periodBetween(rf1, 7, 8, context),
      authoredOn: toDateTime(rf1.field(9), context),
      requester: providersIn(segments, 'RP', context)[0],
      performer: list(providersIn(segments, 'RT', context)),
      reasonCode: rf1.map(10, (cwe) => toCodeableConcept(cwe, context, REASONS)),
      reasonReference: list(named(segments, 'DG1').flatMap((dg1) => addDiagnosis(dg1, subject, context) ?? [])),
      insurance: list(named(segments, 'AUT').flatMap((aut) => addAuthorization(aut, subject, context) ?? [])),
      supportingInfo: list(
        observe(before(segments, ['OBR'])),
        groupsOf(segments, 'OBR').flatMap(({ head, rest }) => observe(rest, head)),
      ),
      note: list(
        remarks ? { text: remarks } : undefined,
        toNotes(
          segments.filter((segment) => !ofResults.has(segment)),
          context,
        ),
      ),
    };
    context.bundle.put(request, identity, clearedPaths(rf1, CLEARS, context, EXTENSIONS));
  };

export const referralTriggers: Triggers = {
  REF: { I12: mapReferral(), I13: mapReferral(), I14: mapReferral('revoked') },
};
