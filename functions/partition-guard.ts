import { resourceHandler } from '../lib/infra/admin/custom-resource.ts';
import { guardPartitions } from '../lib/infra/admin/partition-guard.ts';

export const handler = resourceHandler(guardPartitions());
