import type { Mapper, Triggers } from './context.ts';
import { adtTriggers } from './messages/adt.ts';
import { billingTriggers } from './messages/billing.ts';
import { documentTriggers } from './messages/documents.ts';
import { masterFileTriggers } from './messages/master-files.ts';
import { orderTriggers } from './messages/orders.ts';
import { pharmacyTriggers } from './messages/pharmacy.ts';
import { problemTriggers } from './messages/problems.ts';
import { referralTriggers } from './messages/referrals.ts';
import { resultTriggers } from './messages/results.ts';
import { schedulingTriggers } from './messages/scheduling.ts';
import { vaccinationTriggers } from './messages/vaccinations.ts';

export const TRIGGERS: Triggers = {
  ...adtTriggers,
  ...resultTriggers,
  ...orderTriggers,
  ...pharmacyTriggers,
  ...vaccinationTriggers,
  ...documentTriggers,
  ...schedulingTriggers,
  ...billingTriggers,
  ...referralTriggers,
  ...problemTriggers,
  ...masterFileTriggers,
};

/** By type and trigger, as in `ADT^A01`. */
export const MAPPERS: ReadonlyMap<string, Mapper> = new Map(
  Object.entries(TRIGGERS).flatMap(([type, mappers]) =>
    Object.entries(mappers).map(([trigger, mapper]) => [`${type}^${trigger}`, mapper] as const),
  ),
);
