import { z } from 'zod';

export const aclSchema = z.object({
  principal: z.string(),
  resourceType: z.enum(['TOPIC', 'GROUP', 'CLUSTER', 'TRANSACTIONAL_ID']),
  resourceName: z.string(),
  patternType: z.enum(['LITERAL', 'PREFIXED']),
  operation: z.enum([
    'ALL',
    'READ',
    'WRITE',
    'CREATE',
    'ALTER',
    'DESCRIBE',
    'ALTER_CONFIGS',
    'DESCRIBE_CONFIGS',
    'CLUSTER_ACTION',
  ]),
});

/** One permission of one Kafka user, from any host. */
export type Acl = z.infer<typeof aclSchema>;

/** Kafka's name for the cluster as a resource. */
export const CLUSTER = 'kafka-cluster';
