import type { Context } from '../context.ts';
import { orderKey, orderNumbers } from '../segments/orc.ts';
import type { Order } from '../segments/order-groups.ts';

const NONE: ReadonlySet<Order> = new Set();

/** The orders whose number the message also gives to an order for another item. `itemOf` gives the service or drug. */
export const ordersSharingNumbers = (
  orders: readonly Order[],
  itemOf: (order: Order) => string | undefined,
  context: Context,
): ReadonlySet<Order> => {
  if (orders.length < 2) return NONE;
  const byNumber = Map.groupBy(orders.filter(itemOf), ({ orc, obr }) =>
    orderKey(orderNumbers(orc, obr, context), context),
  );
  const shared = [...byNumber].flatMap(([number, group]) =>
    number && new Set(group.map(itemOf)).size > 1 ? group : [],
  );
  return new Set(shared);
};
