import type { CodeableConcept, DiagnosticReport, Extension } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { ABSENT_FOR_ERROR } from '../datatypes/absent.ts';
import {
  codeOf,
  conceptIn,
  conceptOf,
  toCodeableConcept,
  translate,
  UNKNOWN_CONCEPT,
  vocabulary,
} from '../datatypes/coded.ts';
import { hasCode } from '../datatypes/codings.ts';
import { toNamedPractitioner } from '../datatypes/parties.ts';
import { periodOf, toDateTime, toDateTimeOrNull, toInstant } from '../datatypes/time.ts';
import { SECTION } from '../datatypes/user-tables.ts';
import { as, clearedPaths, extensionFields, toExtensions } from '../extensions.ts';
import { list, table } from '../lists.ts';
import { terminology } from '../urls.ts';
import { noteExtensions } from './nte.ts';
import { IMAGING, LABORATORY } from './obx-codes.ts';
import type { OrderNumbers } from './orc.ts';

/** Table 0123. */
const STATUSES = table<DiagnosticReport['status']>({
  O: 'registered',
  I: 'registered',
  S: 'registered',
  N: 'registered',
  A: 'partial',
  R: 'partial',
  P: 'preliminary',
  M: 'preliminary',
  C: 'corrected',
  F: 'final',
  X: 'cancelled',
  Y: 'unknown',
  Z: 'unknown',
  // Not in the table, but senders retract a whole report with the letters that retract a result.
  D: 'entered-in-error',
  W: 'entered-in-error',
});

const LABORATORY_SECTIONS = 'BG BLB CH CP HM IMM LAB MB MCB MYC OSL SP SR TX VR';
const IMAGING_SECTIONS = 'CT CUS NMR NMS OUS RAD RUS RX VUS XRC';
const CATEGORIES = new Map([
  ...LABORATORY_SECTIONS.split(' ').map((code) => [code, LABORATORY] as const),
  ...IMAGING_SECTIONS.split(' ').map((code) => [code, IMAGING] as const),
]);

export const toSection = conceptIn(
  vocabulary(
    {
      'v2-0074': `${LABORATORY_SECTIONS} ${IMAGING_SECTIONS} AU CTH EC EN ICU NRS OT OTH PF PHR PHY PT RC RT`,
    },
    SECTION,
  ),
);

/** The category of an order's observations, from OBR-24. A specimen means a laboratory. */
export const categoryOf = (obr: Segment, hasSpecimen: boolean, context: Context): CodeableConcept[] | undefined =>
  CATEGORIES.get(codeOf(obr.field(24), context, SECTION) ?? '') ?? (hasSpecimen ? LABORATORY : undefined);

const LAB = conceptOf(terminology('v2-0074'), 'LAB');

/** Chemistry and the like are parts of the laboratory, and whoever asks for lab reports asks for `LAB`. */
export const withLab = (sections: CodeableConcept[] | undefined): CodeableConcept[] | undefined =>
  hasCode(sections, terminology('v2-0074'), 'LAB') ? sections : list(sections, LAB);

/** PRL names the result, such as an organism, that this order follows from. */
const toParentResult = (url: string, prl: Field, context: Context): Extension | undefined => {
  const code = toCodeableConcept(prl.part(1), context);
  const [subId, value] = [prl.get(2), prl.get(3)];
  const extension = list<Extension>(
    code && { url: 'code', valueCodeableConcept: code },
    subId ? { url: 'subId', valueString: subId } : undefined,
    value ? { url: 'value', valueString: value } : undefined,
  );
  return extension && { url, extension };
};

const EXTENSIONS = extensionFields({
  26: ['parent-result', toParentResult],
  35: ['transcriptionist', as('valueReference', toNamedPractitioner)],
});

const PATHS = { 7: 'effective[x]', 22: 'issued', 24: 'category', 32: 'resultsInterpreter', 34: 'performer' };

export const toDiagnosticReport = (
  obr: Segment,
  numbers: OrderNumbers,
  details: readonly Segment[],
  subject: Subject,
  context: Context,
): DiagnosticReport => {
  const observed = toDateTimeOrNull(obr.field(7), context);
  const start = observed ?? undefined;
  const period =
    observed !== null && obr.raw(8) ? periodOf(start, toDateTime(obr.field(8), context), obr.field(8)) : undefined;
  return {
    resourceType: 'DiagnosticReport',
    id: undefined,
    extension: list<Extension>(toExtensions(obr, EXTENSIONS, context), noteExtensions(details, context)),
    identifier: list(numbers.placer, numbers.filler),
    basedOn: undefined,
    status: translate(obr.field(25), STATUSES, context) ?? 'unknown',
    category: list(toSection(obr.field(24), context)),
    code: toCodeableConcept(obr.field(4), context) ?? obr.warn(4, 'the order names no service') ?? UNKNOWN_CONCEPT,
    subject: subject.patient,
    encounter: subject.encounter,
    effectiveDateTime: period?.end ? undefined : start,
    _effectiveDateTime: observed === null ? ABSENT_FOR_ERROR : undefined,
    effectivePeriod: period?.end ? period : undefined,
    issued: toInstant(obr.field(22), context),
    performer: obr.map(34, toNamedPractitioner, context),
    resultsInterpreter: list(toNamedPractitioner(obr.field(32), context), obr.map(33, toNamedPractitioner, context)),
    specimen: undefined,
    result: undefined,
  };
};

export const clearedOfReport = (obr: Segment, context: Context): string[] | undefined =>
  clearedPaths(obr, PATHS, context);
