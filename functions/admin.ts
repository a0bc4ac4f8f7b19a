import { reconcileAccess } from '../lib/admin/access.ts';
import { resourceHandler } from '../lib/admin/custom-resource.ts';
import { unlessScheduled } from '../lib/aws/scheduled.ts';
import { KAFKA_SETTINGS } from '../lib/kafka/client.ts';
import { readSettings } from '../lib/settings.ts';

export const handler = unlessScheduled(resourceHandler(reconcileAccess(readSettings(KAFKA_SETTINGS))));
