// What an order's updates, controls and reports make of it.
import type { Identifier, ServiceRequest, Timing } from 'fhir/r4.d.ts';
import { medicationStatus, supplyStatus } from '../convert/order-statuses.ts';
import { identifiersOf, type Resource } from '../fhir/resource.ts';
import { codesOf, extensionOf, sendersIdentifiers } from './content.ts';
import { fold, isProvisional, isSettled } from './fold.ts';
import { numberOf } from './numbers.ts';
import { controlCodeOf, isControl, isNew, stateCodeOf } from './order-statements.ts';
import { isUpdate, type Statement, statedStatus } from './statement.ts';

/** A control that is dated before its order comes from a clock that is behind. After this long it is about an older order. */
const MAX_EARLY_MS = 24 * 3_600_000;
/** ORC-1: a release, or a filler's word that it could not hold the order. */
const RELEASING = new Set<unknown>(['RL', 'OE', 'OR', 'UH']);
/** A filler's word that it could not stop the order. */
const UNSTOPPING = new Set<unknown>(['UC', 'UD']);
/** With ORC-5 these say that an order goes on. An acknowledgment can have crossed the stop on its way. */
const CHANGING = new Set<unknown>(['SC', 'XO', 'XX']);
const STOPPED = new Set<unknown>(['revoked', 'stopped', 'cancelled', 'entered-in-error']);
const HELD = new Set<unknown>(['on-hold', 'suspended']);
const STOPPING = /\b(CA|CR|DC|DR|OC|OD)\b/;
const AS_FOR_SERVICES = new Map<unknown, ServiceRequest['status']>([
  ['stopped', 'revoked'],
  ['cancelled', 'revoked'],
  ['suspended', 'on-hold'],
]);

export const isInTime = (control: Statement, order: Statement): boolean =>
  (order.message.time ?? 0) - (control.message.time ?? Infinity) <= MAX_EARLY_MS;

const orcCodesOf = (statement: Statement) => [controlCodeOf(statement), stateCodeOf(statement)];

/** The status that a statement gives an order of this type. A result or a dose gives one only where its ORC stops the order. */
const statusGiven = (statement: Statement, type: string): unknown => {
  if (isUpdate(statement) && statement.type === type) return statedStatus(statement);
  const codes = orcCodesOf(statement);
  const stop = STOPPING.test(codes.join()) ? 'revoked' : undefined;
  const stated = isUpdate(statement) ? statedStatus(statement) : stop;
  const status = AS_FOR_SERVICES.get(stated) ?? (stated as ServiceRequest['status'] | undefined);
  if (status && type === 'MedicationRequest') return medicationStatus(status, codes);
  return status && type === 'SupplyRequest' ? supplyStatus(status) : status;
};

const enteredAt = ({ resource }: Statement): unknown =>
  resource?.authoredOn ?? extensionOf(resource, 'transaction-time')?.valueDateTime;

/** The placer's second NW for an order that it has stopped. The pharmacy's NW, or the first sent again, is none. */
const isRenewal = (statement: Statement, earlier: readonly Statement[]): boolean => {
  const isSameKind = ({ message, resource }: Statement) =>
    message.sender === statement.message.sender &&
    message.trigger === statement.message.trigger &&
    resource?.intent === statement.resource?.intent;
  const placed = earlier.filter((each) => isNew(each) && isUpdate(each));
  if (!placed.length) return earlier.every((each) => !isInTime(each, statement));
  const last = placed.findLast(isSameKind);
  return last !== undefined && (enteredAt(last) === undefined || enteredAt(last) !== enteredAt(statement));
};

/** A change or an acknowledgment assumes that its order is active, and a release ends only a hold. */
const resumes = (statement: Statement, earlier: readonly Statement[], isStopped: boolean): boolean => {
  const code = controlCodeOf(statement);
  if (code === 'NW') return isRenewal(statement, earlier);
  if (code === undefined || UNSTOPPING.has(code)) return true;
  const hasState = stateCodeOf(statement) !== undefined;
  return isStopped ? hasState && CHANGING.has(code) : hasState || RELEASING.has(code);
};

const statusAfterControls = (history: readonly Statement[], type: string): unknown => {
  // A result that called the order off, as for a spoilt specimen, is outdated by a final one.
  const answered = history.findLastIndex(({ report }) => isSettled(report?.status));
  let status: unknown;
  for (const [index, each] of history.entries()) {
    const given = index < answered && !isUpdate(each) ? undefined : statusGiven(each, type);
    const isStopped = STOPPED.has(status);
    const needsResuming = status !== undefined && (given === 'active' || (isStopped && HELD.has(given)));
    if (given !== undefined && (!needsResuming || resumes(each, history.slice(0, index), isStopped))) status = given;
  }
  return status;
};

const repeats = ({ occurrenceTiming, asNeededBoolean }: Resource): boolean => {
  const { repeat, code } = (occurrenceTiming ?? {}) as Timing;
  if (repeat?.count !== undefined) return repeat.count > 1;
  const isOnce = /^(ONCE|ONE ?TIME|X1|1X|STAT|NOW|ASAP|ROUTINE|)$/i.test(codesOf(code)[0] ?? code?.text ?? '');
  return Boolean(asNeededBoolean || repeat?.period || !isOnce);
};

/** The status of each report that mentions the order. One that came without its filler number can be any of them. */
const reportStatuses = (history: readonly Statement[]): unknown[] => {
  const reports: NonNullable<Statement['report']>[] = [];
  for (const { report } of history) {
    if (!report || report.status === undefined) continue;
    const { filler, code, status } = report;
    // A specimen that never gave a result is made up for by the next.
    const index = reports.findIndex(
      (each) =>
        (!each.code || !code || each.code === code) &&
        (!each.filler || !filler || each.filler === filler || (each.status === 'registered' && isSettled(status))),
    );
    if (index < 0) reports.push(report);
    else if (isProvisional(reports[index]?.status) || !isProvisional(status)) reports[index] = report;
  }
  return reports.map(({ status }) => status);
};

const statusAfterReports = (order: Resource, statuses: readonly unknown[], isMentioned: boolean): unknown => {
  const standing = statuses.filter((status) => isSettled(status) || isProvisional(status));
  const isOpen = ['active', 'on-hold', 'unknown'].includes(`${order.status}`) || isMentioned;
  if (!statuses.length || !isOpen) return order.status;
  if (repeats(order)) return isMentioned ? 'active' : order.status;
  if (standing.length && standing.every(isSettled)) return 'completed';
  if (statuses.every((status) => status === 'cancelled')) return 'revoked';
  return isMentioned && standing.length ? 'active' : order.status;
};

/** Of a control only the ORC's own fields count, and a service's new timing. */
const asUpdateOf = (resourceType: string, control: Statement): Statement => {
  const { resource } = control;
  const said = { resourceType, extension: resource?.extension, identifier: sendersIdentifiers(resource) };
  const timing = resourceType === control.type ? resource?.occurrenceTiming : undefined;
  return { ...control, resource: timing ? { ...said, occurrenceTiming: timing } : said, cleared: undefined };
};

export const renderOrder = (history: readonly Statement[]): Resource | undefined => {
  const first = history.find((each) => isUpdate(each) && !isControl(each)) ?? history.find((each) => !isControl(each));
  if (!first) return undefined;
  const { type } = first;
  const updates = history.filter((each) => each !== first && isUpdate(each));
  const folded = fold([
    first,
    ...updates.map((each) => (isControl(each) || each.type !== type ? asUpdateOf(type, each) : each)),
  ]);
  if (!folded) return undefined;
  const given = statusAfterControls(history, type);
  const order = { ...folded, status: given ?? folded.status };
  if (type !== 'ServiceRequest') return order;
  const status = statusAfterReports(order, reportStatuses(history), given === undefined && !history.some(isUpdate));
  const learnt = (['PLAC', 'FILL'] as const).flatMap((role): Identifier | [] =>
    numberOf({ resource: order }, role) ? [] : (history.map((each) => numberOf(each, role)).find(Boolean) ?? []),
  );
  return { ...order, status, ...(learnt.length > 0 && { identifier: [...identifiersOf(order), ...learnt] }) };
};
