import { readSettings } from '../lib/core/settings.ts';
import { reconcileAccess } from '../lib/infra/admin/access.ts';
import { resourceHandler } from '../lib/infra/admin/custom-resource.ts';
import { unlessScheduled } from '../lib/runtime/aws/scheduled.ts';
import { KAFKA_SETTINGS } from '../lib/runtime/kafka/client.ts';

export const handler = unlessScheduled(resourceHandler(reconcileAccess(readSettings(KAFKA_SETTINGS))));
