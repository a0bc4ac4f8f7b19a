// Which order each statement means, and what an order's controls and reports make of it.
import type { Coding, Extension, Identifier, Reference, ServiceRequest, Timing } from 'fhir/r4.d.ts';
import { medicationStatus, supplyStatus } from '../convert/order-statuses.ts';
import { identifiersOf, type Resource } from '../fhir/resource.ts';
import { codesOf, codingsOf, extensionOf, sendersIdentifiers, wordsOf } from './content.ts';
import { fold, isProvisional, isSettled } from './fold.ts';
import type { Grouping } from './grouping.ts';
import { hasNamespace, haveSameNumber, isBare, numberOf } from './numbers.ts';
import { type History, isUpdate, type Statement } from './statement.ts';

/** A control that finds no earlier order comes from a clock that is behind. After this long it is about an older order. */
const MAX_EARLY_MS = 24 * 3_600_000;

const codesAt = (resource: Resource | undefined, extension: string): string[] =>
  codesOf(extensionOf(resource, extension)?.valueCodeableConcept);

/** The concepts that say what was ordered: the service, or the drug as it was asked for and as it is given. */
const itemsOf = ({ resource }: Statement): unknown[] =>
  [
    resource?.code,
    resource?.itemCodeableConcept,
    resource?.medicationCodeableConcept,
    resource?.medicationReference && { text: (resource.medicationReference as Reference).display },
    extensionOf(resource, 'requested-medication')?.valueCodeableConcept,
  ].filter((item) => item && codingsOf(item)[0]?.system?.endsWith('data-absent-reason') !== true);

const namesOf = (statement: Statement): string[] =>
  itemsOf(statement).flatMap((item) => (codesOf(item).length ? codesOf(item) : wordsOf(item)));

export const haveSameItem = (a: Statement, b: Statement): boolean => {
  const names = namesOf(b);
  return namesOf(a).some((name) => names.includes(name));
};

/** Two codes of one system are two things. A laboratory's own code may well stand for the service that was ordered. */
const haveOtherItems = (a: Statement, b: Statement): boolean => {
  const [one = [], other = []] = [a, b].map((each): Coding[] => itemsOf(each).flatMap(codingsOf));
  return !haveSameItem(a, b) && one.some(({ system }) => other.some((coding) => coding.system === system));
};

/** An ORC alone does not say what kind of order it is about. */
export const isControl = (statement: Statement): boolean =>
  statement.type === 'ServiceRequest' &&
  isUpdate(statement) &&
  !statement.resource?.code &&
  codesAt(statement.resource, 'order-control').some((code) => code.toUpperCase() !== 'NW');

const isNew = (statement: Statement): boolean =>
  statement.isAdopted === true ||
  codesAt(statement.resource, 'order-control').some((code) => code.toUpperCase() === 'NW');

/** The placer's number decides where both have one, since one accession can cover several orders. */
const isNumberedAlike = (statement: Statement, order: History): boolean => {
  if (!numberOf(statement, 'PLAC') && !numberOf(statement, 'FILL')) return order.some(({ id }) => id === statement.id);
  const byPlacer = order.map((each) => haveSameNumber(statement, each, 'PLAC'));
  if (byPlacer.some((isSame) => isSame !== undefined)) return byPlacer.includes(true);
  return order.some((each) => haveSameNumber(statement, each, 'FILL'));
};

const isRefill = ({ resource }: Statement): boolean => resource?.intent === 'proposal';

const orderFor = (statement: Statement, numbered: readonly History[]): History | undefined => {
  const stored =
    statement.isAdopted &&
    numbered.find((order) => order.some(({ resourceId }) => resourceId === statement.resourceId));
  if (stored) return stored;
  const others = numbered.filter((order) => order.every(({ message }) => message.id !== statement.message.id));
  // Two orders of one message for one item are told apart by their place, which is part of their ids.
  const alike = others.filter((order) => order.some((each) => haveSameItem(statement, each)));
  if (alike.length) return alike.find((order) => order.some(({ id }) => id === statement.id)) ?? alike[0];
  const [only] = numbered;
  if (!only || numbered.length > 1 || !others.length) return undefined;
  // The pharmacy sends its own product for the drug that was asked for, and a diet replaces the diet.
  const isEncoded = only.every((each) => isControl(each) || each.resource?.intent !== statement.resource?.intent);
  const isUnnamed = !namesOf(statement).length || only.every((each) => !namesOf(each).length);
  return !isNew(statement) || isEncoded || isUnnamed ? only : undefined;
};

const mentionedOrder = (mention: Statement, numbered: readonly History[], all: readonly History[]) => {
  const isAlike = (order: History) => order.some((each) => haveSameItem(mention, each));
  const alike = numbered.filter(isAlike);
  if (alike.length)
    return alike.find((order) => order.some((each) => haveSameNumber(mention, each, 'FILL'))) ?? alike[0];
  const [only] = numbered;
  const isOther = mention.type === 'ServiceRequest' && only?.some((each) => haveOtherItems(mention, each));
  if (numbered.length === 1 && !isOther) return only;
  // A laboratory gives the placer's number back without saying whose it is.
  const placer = numberOf(mention, 'PLAC');
  const answers = (each: Statement) => {
    const number = numberOf(each, 'PLAC');
    return placer && number && number.value === placer.value && (isBare(placer) || isBare(number));
  };
  const answered = all.filter((order) => order.some(answers) && (isAlike(order) || !namesOf(mention).length));
  return answered.length === 1 ? answered[0] : undefined;
};

/** Whether the orders have their placer's number from different namespaces, so that a bare one could mean either. */
const differInNamespace = (orders: readonly History[]): boolean => {
  const named = orders.map((order) =>
    order.map((each) => numberOf(each, 'PLAC')).find((each) => each && hasNamespace(each)),
  );
  return new Set(named.flatMap((number) => number?.system ?? [])).size > 1;
};

/** Sorts the statements about one patient's orders into a history for each. A control can be in several, or in none. */
export const groupOrders = (statements: readonly Statement[]): Grouping => {
  const orders: History[] = [];
  const ambiguous: Statement[] = [];
  const places = new Map(statements.map((statement, place) => [statement, place]));
  const placeOf = (statement: Statement) => places.get(statement) ?? 0;
  const ofKind = (statement: Statement) =>
    orders.filter(([first]) => first.type === statement.type && isRefill(first) === isRefill(statement));
  const add = (statement: Statement, order: History | undefined) =>
    order ? order.push(statement) : orders.push([statement]);

  const control = (statement: Statement, numbered: readonly History[]) => {
    if (differInNamespace(numbered)) ambiguous.push(statement);
    else for (const order of numbered) order.push(statement);
  };

  const waiting: Statement[] = [];
  // A control can give an order the number by which the next message finds it, so they are taken in turn.
  for (const statement of statements.filter(isUpdate)) {
    if (isControl(statement)) {
      const numbered = orders.filter((order) => isNumberedAlike(statement, order));
      if (numbered.length) control(statement, numbered);
      else waiting.push(statement);
      continue;
    }
    const numbered = ofKind(statement).filter((order) => isNumberedAlike(statement, order));
    const order = orderFor(statement, numbered);
    const alike = numbered.filter((each) => each.some((other) => haveSameItem(statement, other)));
    if (!isNew(statement) && differInNamespace(alike)) ambiguous.push(statement);
    else add(statement, order);
  }
  for (const mention of statements.filter(({ intent }) => intent === 'mention')) {
    const all = ofKind(mention);
    add(
      mention,
      mentionedOrder(
        mention,
        all.filter((order) => isNumberedAlike(mention, order)),
        all,
      ),
    );
  }
  for (const statement of waiting) {
    const isInTime = ([first]: History) =>
      (first.message.time ?? 0) - (statement.message.time ?? Infinity) <= MAX_EARLY_MS;
    control(
      statement,
      orders.filter((order) => isNumberedAlike(statement, order) && isInTime(order)),
    );
  }

  for (const order of orders) order.sort((a, b) => placeOf(a) - placeOf(b));
  return { histories: orders, ambiguous };
};

/** A control as an update of an order of this kind. */
const asUpdateOf = (resourceType: string, control: Statement): Statement => {
  const { resource } = control;
  const stated = resource?.status as ServiceRequest['status'];
  const codes = [...codesAt(resource, 'order-control'), ...codesAt(resource, 'order-status')];
  const statuses: Record<string, unknown> = {
    MedicationRequest: medicationStatus(stated, codes),
    SupplyRequest: supplyStatus(stated),
  };
  const extension = resource?.extension as Extension[] | undefined;
  const said = {
    resourceType,
    extension,
    identifier: sendersIdentifiers(resource),
    status: statuses[resourceType] ?? stated,
  };
  return { ...control, resource: said, cleared: undefined };
};

const repeats = ({ occurrenceTiming, asNeededBoolean }: Resource): boolean => {
  const { repeat, code } = (occurrenceTiming ?? {}) as Timing;
  if (repeat?.count !== undefined) return repeat.count > 1;
  const isOnce = /^(ONCE|ONE ?TIME|X1|1X|STAT|NOW|ASAP|ROUTINE|)$/i.test(codesOf(code)[0] ?? code?.text ?? '');
  return Boolean(asNeededBoolean || repeat?.period || !isOnce);
};

/** The status of each report that mentions the order. */
const reportStatuses = (history: readonly Statement[]): unknown[] => {
  const statuses = new Map<string, unknown>();
  for (const { report } of history) {
    if (!report || report.status === undefined) continue;
    const isSetAside = isSettled(statuses.get(report.name)) && isProvisional(report.status);
    if (!isSetAside) statuses.set(report.name, report.status);
  }
  return [...statuses.values()];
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

export const renderOrder = (history: readonly Statement[]): Resource | undefined => {
  const first = history.find((each) => isUpdate(each) && !isControl(each)) ?? history.find((each) => !isControl(each));
  if (!first) return undefined;
  // Whatever its time, a control takes effect after the order that it finds.
  const updates = history.filter((each) => each !== first && isUpdate(each));
  const order = fold([first, ...updates.map((each) => (isControl(each) ? asUpdateOf(first.type, each) : each))]);
  if (order?.resourceType !== 'ServiceRequest') return order;
  const isMentioned = !history.some(isUpdate);
  const status = statusAfterReports(order, reportStatuses(history), isMentioned);
  const learnt = (['PLAC', 'FILL'] as const).flatMap((role): Identifier | [] =>
    numberOf({ resource: order }, role) ? [] : (history.map((each) => numberOf(each, role)).find(Boolean) ?? []),
  );
  return { ...order, status, ...(learnt.length > 0 && { identifier: [...identifiersOf(order), ...learnt] }) };
};
