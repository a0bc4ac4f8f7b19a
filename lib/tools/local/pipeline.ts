import type { Endpoint } from '../../api/client/dev-endpoint.ts';
import { finishAll } from '../../core/concurrency.ts';
import { type Denial, type Gateway, startGateway } from './aws/gateway.ts';
import { startDynalite, startMoto } from './aws/stand-ins.ts';
import { type Cluster, type ClusterOptions, startCluster } from './kafka/cluster.ts';
import type { Login } from './kafka/scram.ts';
import { Fleet, type FleetOptions } from './lambda/fleet.ts';
import { startHttpFront } from './lambda/http-front.ts';
import { redirectAws } from './offline.ts';
import { makeScratchDirectory } from './processes.ts';
import { type Assembly, type AssemblyOptions, assemble } from './stacks/assembly.ts';
import { deploy, type Parameters } from './stacks/deploy.ts';
import { createProviders } from './stacks/providers.ts';

export interface PipelineOptions extends AssemblyOptions, FleetOptions {
  /** CloudFormation's, laid over the local defaults. */
  readonly parameters?: Parameters | undefined;
  readonly kafka?: ClusterOptions | undefined;
}

export interface LocalPipeline {
  /** A new one after each reload. */
  readonly fleet: Fleet;
  readonly cluster: Cluster;
  readonly gateway: Gateway;
  readonly api: Endpoint;
  /** Each SCRAM user as it was made, by its secret's ARN. */
  readonly logins: ReadonlyMap<string, Login>;
  /** The AWS calls that a function's role did not allow. */
  readonly denials: readonly Denial[];
  /** Deploys again, keeping topics and stored data. Where the configuration is wrong, it throws and changes nothing. */
  reload(parameters?: Parameters): Promise<void>;
  stop(): Promise<void>;
}

const LOCAL_PARAMETERS: Parameters = {
  Timezone: null,
  ProcessingIds: null,
  AllowedEndpoints: 'localhost,127.0.0.0/8,::1',
  // On AWS this window reduces the number of alerts. Locally, errors should show at once.
  ForwardErrorsBatchingWindowSeconds: 0,
};

/** Runs the synthesized app on this machine. It points this process's AWS clients at the stand-ins. */
export const startPipeline = async (options: PipelineOptions = {}): Promise<LocalPipeline> => {
  const cleanUps: (() => Promise<void>)[] = [];
  const stop = async () => {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  };
  const own = <Part extends { stop(): Promise<void> }>(part: Part): Part => {
    cleanUps.push(() => part.stop());
    return part;
  };
  try {
    const scratch = await makeScratchDirectory();
    cleanUps.push(scratch.remove);
    const [firstAssembly, cluster, moto, dynalite] = await finishAll([
      assemble(scratch.path, options),
      startCluster(scratch.path, options.kafka).then(own),
      startMoto().then(own),
      startDynalite().then(own),
    ]);
    const denials: Denial[] = [];
    const onDenial = (denial: Denial) => {
      denials.push(denial);
      options.onProblem?.(denial.caller, `Its role does not allow ${denial.action} on ${denial.resource}`);
    };
    const gateway = await startGateway(moto.endpoint, onDenial, dynalite.endpoint);
    cleanUps.push(gateway.close);
    gateway.account.bootstrap.push(...cluster.bootstrap);
    redirectAws(gateway.url);

    const logins = new Map<string, Login>();
    const providers = createProviders({ cluster, account: gateway.account, logins });
    let parameters = { ...LOCAL_PARAMETERS, ...options.parameters };
    const prepare = async (assembly: Assembly, values: Parameters, previous?: Fleet) => {
      const deployment = await deploy(assembly.stacks, values, providers);
      const prepared = new Fleet({ assembly, deployment, gateway, cluster }, options);
      await prepared.applyAccess(previous?.deployment);
      return prepared;
    };
    let fleet = await prepare(firstAssembly, parameters);
    const front = await startHttpFront(() => fleet.functions.get('api'));
    cleanUps.push(() => fleet.stop(), front.close);
    await fleet.start();

    return {
      get fleet() {
        return fleet;
      },
      cluster,
      gateway,
      api: front.endpoint,
      logins,
      denials,
      async reload(changed) {
        const previous = fleet;
        fleet = await prepare(await assemble(scratch.path, options), { ...parameters, ...changed }, previous);
        parameters = { ...parameters, ...changed };
        await previous.stopWhenIdle();
        await fleet.start();
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
};
