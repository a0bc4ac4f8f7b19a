import type { Producer } from '../../../runtime/kafka/producer.ts';
import type { Batch, Output, StageRecord } from '../../../runtime/kafka/stage.ts';
import type { ChartStorage } from '../../store/chart-table.ts';
import type { Topics } from '../../topology/stages.ts';
import type { Encoded, Target } from '../codecs/codec.ts';
import type { Awaitable, RouteContext } from '../definition.ts';
import type { DestinationServices } from './writer.ts';

/** One value on its way through a route. */
export interface Item {
  /** Call this only when the value is needed, since the first call parses a converted bundle. */
  readonly value: () => unknown;
  /** Set until a step replaces the value that was read from the record. A step may still have changed it in place. */
  readonly input?: {
    /** Encodes the value in the format that it was read in. */
    readonly encode: (target: Target) => Awaitable<Encoded>;
    readonly isTombstone?: boolean;
    /**
     * The record's headers. They are kept only if the value is the record's whole payload, which is what they describe.
     */
    readonly headers?: Readonly<Record<string, readonly Buffer[]>>;
  };
  /** The converter's JSON and key. Set until the bundle is passed to a user's function, which might change it. */
  readonly converted?: { readonly json: string; readonly key: string } | undefined;
  /** The patient key of the value that this one was made from. */
  readonly inheritedKey?: string | undefined;
  /** Undefined if the event id that the runner gives the record applies. */
  readonly eventId?: string | undefined;
}

/** One run of a route, for one record: its context, and the outputs so far. */
export interface RouteRun {
  readonly record: StageRecord;
  readonly context: RouteContext;
  readonly outputs: Output[];
  /** For the audit topic. */
  readonly note: Record<string, unknown>;
  eventId?: string | undefined;
}

/** Runs one step on one item, and returns the items for the next step. */
export type RunStep = (item: Item, run: RouteRun) => readonly Item[] | Promise<readonly Item[]>;

/** Called once for each batch. */
export type OpenStep = (batch: Batch) => RunStep;

export interface StepServices extends DestinationServices {
  /** Opens the chart storage. Only a route with a `store` step calls it. */
  readonly charts: () => ChartStorage;
  readonly producer: Pick<Producer, 'send'>;
  readonly pipelineTopics: Pick<Topics, 'hl7v2' | 'matching'>;
}
