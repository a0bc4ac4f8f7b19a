export const DAY_MS = 86_400_000;
/** Kafka deletes whole segments, so a record can outlast its retention by one segment's span. */
export const SEGMENT_DAYS = 1;

/** What each of our topics overrides, so that it is safe on a cluster with any defaults. */
export const topicConfigs = (replicationFactor: number, retentionMs: string): Record<string, string> => ({
  'cleanup.policy': 'delete',
  'retention.ms': retentionMs,
  'segment.ms': `${SEGMENT_DAYS * DAY_MS}`,
  'retention.bytes': '-1',
  // One replica may be down for maintenance while writes go on.
  'min.insync.replicas': `${Math.max(replicationFactor - 1, 1)}`,
  'unclean.leader.election.enable': 'false',
  // Far below the 6 MB past which Lambda cannot hand a record to a function.
  'max.message.bytes': '1048588',
  // Retention counts from arrival, whatever time a producer claims.
  'message.timestamp.type': 'LogAppendTime',
});
