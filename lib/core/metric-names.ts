/** Every metric has the dimensions `environment` and `service`, which is the stage's name. */
export const METRIC_NAMESPACE = 'Wardwire';

export type MetricName =
  | 'RecordsHandled'
  /** Sent to the error topic. */
  | 'RecordsFailed'
  /** Of the oldest record in an invocation. */
  | 'RecordAgeSeconds'
  /** On a topic, by `stage` and `topic`. */
  | 'RecordsWaiting'
  /** Those that have waited for half of their retention, by `stage`. */
  | 'RecordsNearExpiry'
  /** Batches that were repeated because so many records failed in a row that it looks like an outage. */
  | 'PartitionWaits'
  /** Too large for an event, and passed over by Lambda. */
  | 'RecordsSkipped'
  /** By `feed`. */
  | 'FeedMessages'
  | 'MessagesIgnored'
  | 'ConversionWarnings'
  /** Input whose Kafka key is missing or changes for one patient, so that its order is not assured. */
  | 'InputNotKeyedByPatient'
  /** Set aside, wholly or in part, because newer ones had come first. By `feed`. */
  | 'LateMessages'
  /** Record numbers that a message lists together, and that were not joined. */
  | 'IdentityConflicts'
  | 'ErrorsArchived'
  | 'AlertsFailed'
  | 'Matches'
  /** Stored subscriptions whose criteria are no longer accepted, counted at each batch. */
  | 'UnreadableSubscriptions'
  | 'Delivered'
  | 'DeliveryFailures'
  | 'NotificationsParked'
  /** How much is waiting now. */
  | 'ParkedBacklog'
  | 'PositiveAcks'
  | 'NegativeAcks';
