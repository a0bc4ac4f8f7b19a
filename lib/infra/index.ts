export { loadConfig } from '../pipeline/config/load.ts';
export type { DeploymentConfig } from '../pipeline/topology/deployment.ts';
export type { DataStack } from './data-stack.ts';
export { PipelineFunction, type PipelineFunctionProps } from './pipeline-function.ts';
export type { PipelineStack } from './pipeline-stack.ts';
export type { Platform } from './platform.ts';
export { Stage, type StageProps } from './stage.ts';
export { addWardwire, type WardwireProps, type WardwireStacks } from './wardwire.ts';
