// Which order each statement means.
import { isCounter } from '../convert/datatypes/identifier.ts';
import type { Grouping } from './grouping.ts';
import { genericNameOf, hasNamespace, haveSameNumber, isBare, numberOf, type Role } from './numbers.ts';
import { isInTime } from './order-state.ts';
import {
  areOfOneSide,
  controlCodeOf,
  hasStandardCode,
  haveOtherItems,
  haveSameItem,
  isControl,
  isNew,
  namesItem,
} from './order-statements.ts';
import { type History, isUpdate, type Statement } from './statement.ts';

/** ORC-1. Only a change can give an order another service. */
const CHANGES = new Set<unknown>(['XO', 'XR', 'XX']);

/** The placer's number decides where both have one, since one accession can cover several orders. */
const isNumberedAlike = (statement: Statement, order: History): boolean => {
  if (!numberOf(statement, 'PLAC') && !numberOf(statement, 'FILL')) return order.some(({ id }) => id === statement.id);
  const byPlacer = order.map((each) => haveSameNumber(statement, each, 'PLAC'));
  if (byPlacer.some((isSame) => isSame !== undefined)) return byPlacer.includes(true);
  return order.some((each) => haveSameNumber(statement, each, 'FILL'));
};

const isRefill = ({ resource }: Statement): boolean => resource?.intent === 'proposal';

const hasItemOf = (statement: Statement) => (order: History) => order.some((each) => haveSameItem(statement, each));

const isOtherService = (statement: Statement, order: History): boolean =>
  statement.type === 'ServiceRequest' && order.some((each) => haveOtherItems(statement, each));

/** One side does not give one thing two codes, but for the pharmacy, which changes products. */
const isOtherItem = (statement: Statement, order: History): boolean => {
  const isAsked = ({ type, resource }: Statement) => type === 'ServiceRequest' || resource?.intent === 'original-order';
  const differs = (each: Statement) =>
    isAsked(each) && isAsked(statement) && areOfOneSide(each, statement) && haveOtherItems(statement, each);
  return order.some(differs) || (isOtherService(statement, order) && hasStandardCode(statement));
};

/** The pharmacy sends its own product for the drug that was asked for. */
const isEncoding = ({ resource }: Statement, order: History): boolean =>
  order.every((each) => isControl(each) || each.resource?.intent !== resource?.intent);

/** A department with a facility name of its own answers under the placer's namespace, even one that many sites use. */
const hasGenericNumberOf = (statement: Statement) => (order: History) => {
  const placerNumberOf = (each: Statement) => {
    const placer = numberOf(each, 'PLAC');
    return placer && genericNameOf(placer) && !isCounter(`${placer.value}`)
      ? `${genericNameOf(placer)} ${placer.value}`
      : undefined;
  };
  return (
    placerNumberOf(statement) !== undefined && order.some((each) => placerNumberOf(each) === placerNumberOf(statement))
  );
};

/** The orders that a statement's numbers lead to. Those of its own facility come before another's. */
const numberedAmong = (statement: Statement, orders: readonly History[]): History[] => {
  const own = orders.filter((order) => isNumberedAlike(statement, order));
  const answers = (order: History) =>
    isControl(statement) || (hasItemOf(statement)(order) && (!isNew(statement) || isEncoding(statement, order)));
  return own.length ? own : orders.filter(hasGenericNumberOf(statement)).filter(answers);
};

/** One order can have come under each of its numbers alone. It shows when a statement has both. */
const halvesAmong = (orders: readonly History[]): (History | undefined)[] => {
  const lacks = (role: Role) => (order: History) => order.every((each) => !numberOf(each, role));
  return [orders.find(lacks('FILL')), orders.find(lacks('PLAC'))];
};

const orderFor = (statement: Statement, numbered: readonly History[]): History | undefined => {
  const stored =
    statement.isAdopted &&
    numbered.find((order) => order.some(({ resourceId }) => resourceId === statement.resourceId));
  if (stored) return stored;
  const others = numbered.filter((order) => order.every(({ message }) => message.id !== statement.message.id));
  // Two orders of one message for one item are told apart by their place, which is part of their ids.
  const alike = others.filter(hasItemOf(statement));
  if (alike.length) return alike.find((order) => order.some(({ id }) => id === statement.id)) ?? alike[0];
  const [only] = numbered;
  if (!only || numbered.length > 1 || !others.length) return undefined;
  if (isOtherItem(statement, only) && !CHANGES.has(controlCodeOf(statement))) return undefined;
  const isUnnamed = !namesItem(statement) || !only.some(namesItem);
  return !isNew(statement) || isEncoding(statement, only) || isUnnamed ? only : undefined;
};

const mentionedOrder = (mention: Statement, numbered: readonly History[], all: readonly History[]) => {
  const isAlike = hasItemOf(mention);
  const alike = numbered.filter(isAlike);
  if (alike.length)
    return alike.find((order) => order.some((each) => haveSameNumber(mention, each, 'FILL'))) ?? alike[0];
  const [only] = numbered;
  if (only && numbered.length === 1 && !isOtherService(mention, only)) return only;
  // A laboratory gives the placer's number back without saying whose it is.
  const placer = numberOf(mention, 'PLAC');
  const answers = (each: Statement) => {
    const number = numberOf(each, 'PLAC');
    return placer && number && number.value === placer.value && (isBare(placer) || isBare(number));
  };
  const answered = all.filter((order) => order.some(answers) && (isAlike(order) || !namesItem(mention)));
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
    const byFiller = numbered.filter((order) => order.some((each) => haveSameNumber(statement, each, 'FILL')));
    const meant = byFiller.length && !halvesAmong(byFiller)[1] ? byFiller : numbered;
    if (differInNamespace(meant)) ambiguous.push(statement);
    else for (const order of meant) order.push(statement);
  };
  const update = (statement: Statement) => {
    const numbered = numberedAmong(statement, ofKind(statement));
    const alike = numbered.filter(hasItemOf(statement));
    const [placed, filled] = halvesAmong(alike);
    // Some senders name a drug in an OBR when they stop it.
    const ofOtherKind =
      numbered.length || isNew(statement) || statement.type !== 'ServiceRequest'
        ? []
        : numberedAmong(statement, orders).filter(hasItemOf(statement));
    if (!isNew(statement) && differInNamespace(alike)) ambiguous.push(statement);
    else if (ofOtherKind.length) control(statement, ofOtherKind);
    else if (placed && filled && placed !== filled)
      placed.push(...orders.splice(orders.indexOf(filled), 1).flat(), statement);
    else add(statement, orderFor(statement, numbered));
  };

  /** The filler's number that tells several orders apart can have come only in their results. */
  const needsResults = (statement: Statement, numbered: readonly History[]) =>
    numbered.length > 1 &&
    numberOf(statement, 'FILL') &&
    !numbered.flat().some((each) => haveSameNumber(statement, each, 'FILL'));

  const waiting: Statement[] = [];
  const undecided = new Map<Statement, History[]>();
  // A control can give an order the number by which the next message finds it, so they are taken in turn.
  for (const statement of statements.filter(isUpdate)) {
    const numbered = isControl(statement) && orders.filter((order) => isNumberedAlike(statement, order));
    if (!numbered) update(statement);
    else if (needsResults(statement, numbered)) undecided.set(statement, numbered);
    else if (numbered.length) control(statement, numbered);
    else waiting.push(statement);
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
  for (const [statement, numbered] of undecided) control(statement, numbered);
  for (const statement of waiting) {
    const inTime = orders.filter(([first]) => isInTime(statement, first));
    control(statement, numberedAmong(statement, inTime));
  }

  for (const order of orders) order.sort((a, b) => placeOf(a) - placeOf(b));
  return { histories: orders, ambiguous };
};
