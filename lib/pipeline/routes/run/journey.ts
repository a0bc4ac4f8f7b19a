import type { Producer } from '../../../runtime/kafka/producer.ts';
import type { Batch, Output, StageRecord } from '../../../runtime/kafka/stage.ts';
import type { ChartStorage } from '../../store/bundle-store.ts';
import type { Topics } from '../../topology/stages.ts';
import type { RouteContext } from '../definition.ts';
import type { Item } from './item.ts';
import type { WriterSetting } from './writer.ts';

/** One record's way through a route, and what it has given so far. */
export interface Journey {
  readonly record: StageRecord;
  readonly context: RouteContext;
  readonly outputs: Output[];
  /** For the audit topic. */
  readonly note: Record<string, unknown>;
  eventId?: string | undefined;
}

/** Gives the items that go on to the next step. */
export type RunStep = (item: Item, journey: Journey) => readonly Item[] | Promise<readonly Item[]>;

/** Called once for each batch. */
export type OpenStep = (batch: Batch) => RunStep;

export interface StepSetting extends WriterSetting {
  /** Opened only by a route that stores. */
  readonly charts: () => ChartStorage;
  readonly producer: Pick<Producer, 'send'>;
  readonly pipelineTopics: Pick<Topics, 'hl7v2' | 'matching'>;
}
