export { loadConfig } from '../pipeline/config/load.ts';
export type { DeploymentConfig } from '../pipeline/topology/deployment.ts';
export type { DataStack } from './data/stack.ts';
export { PipelineFunction, type PipelineFunctionProps } from './pipeline/pipeline-function.ts';
export type { Platform } from './pipeline/platform.ts';
export type { PipelineStack } from './pipeline/stack.ts';
export { Stage, type StageProps } from './pipeline/stage.ts';
export { addWardwire, type WardwireProps, type WardwireStacks } from './wardwire.ts';
