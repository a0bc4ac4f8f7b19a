import { CrossStackReferences, ReferenceStrength, Stack, type StackProps } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { wrongSettings } from '../../pipeline/topology/faults.ts';
import { BUILT_IN_STAGES, readsErrors } from '../../pipeline/topology/stages.ts';
import { findConflicts } from './conflicts.ts';
import { addClients } from './kafka-access.ts';
import { findExcesses } from './limits.ts';
import { addDashboard } from './monitoring/dashboard.ts';
import { watchPipeline } from './monitoring/watch.ts';
import { addAdmin } from './parts/admin.ts';
import { addApi } from './parts/api.ts';
import { addListener } from './parts/listener.ts';
import { addRoutes } from './parts/routes.ts';
import { addTick, addWatch } from './parts/scheduled.ts';
import { addBuiltInStage } from './parts/stages.ts';
import { Platform, type PlatformProps } from './platform.ts';

export interface PipelineStackProps extends StackProps {
  /** Adds stages and functions of your own, in time for them to get alarms and to have their errors archived. */
  readonly extend?: ((platform: Platform) => void) | undefined;
}

/**
 * The functions and their triggers. It holds no patient data, and can be deleted and deployed again.
 *
 * @example
 * const { pipeline } = addWardwire(app, await loadConfig());
 * Tags.of(pipeline).add('team', 'integration');
 */
export class PipelineStack extends Stack {
  constructor(scope: Construct, parts: PlatformProps, { extend, ...props }: PipelineStackProps) {
    const { name } = parts.deployment;
    super(scope, name, { ...props, stackName: name, description: 'Wardwire: the functions and their triggers' });
    // References stay strong whatever the app's flags say, since a change of kind would remove exports that are in use.
    CrossStackReferences.of(this).consume(ReferenceStrength.STRONG);
    this.addStackDependency(parts.data);
    const platform = new Platform(this, parts);

    addAdmin(platform);
    for (const stage of BUILT_IN_STAGES) if (!readsErrors(stage.name)) addBuiltInStage(platform, stage);
    addTick(platform);
    addRoutes(platform);
    extend?.(platform);
    // These come last, since they serve every stage before them.
    for (const stage of BUILT_IN_STAGES) if (readsErrors(stage.name)) addBuiltInStage(platform, stage);
    addWatch(platform);
    addApi(platform);
    addListener(platform);
    addClients(platform);
    watchPipeline(platform);
    addDashboard(platform);
    const faults = [...platform.faults, ...findConflicts(platform), ...findExcesses(platform)];
    if (faults.length) throw wrongSettings(faults);
  }
}
