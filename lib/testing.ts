// The entry point `wardwire/testing`, for tests of a user's own configuration.
export type { Chart, ResourceOfType } from './tools/testing/chart.ts';
export {
  type ChartChange,
  createMemoryPipeline,
  type Match,
  type MemoryPipeline,
  type MemoryPipelineOptions,
  type Refusal,
  type SendResult,
} from './tools/testing/pipeline.ts';
