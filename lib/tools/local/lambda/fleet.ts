import { UsageError } from '../../../core/errors.ts';
import { builtInStage } from '../../../pipeline/topology/stages.ts';
import type { Deployment } from '../stacks/deploy.ts';
import { waitFor } from '../wait.ts';
import { provide } from './custom-resource.ts';
import { LocalFunction } from './function.ts';
import { Poller } from './poller.ts';
import { type Site, toFunctionSpec, toMappingSpec } from './specs.ts';

/** Schedules run this many times as often as on AWS, so that a retry can be seen without waiting a minute. */
const SPEED_UP = 30;
const UNIT_MS: Readonly<Record<string, number>> = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

/** Invokes `target` as an EventBridge rule would, only more often. Call the result to stop. */
const startSchedule = (expression: string, target: LocalFunction, input: string | undefined): (() => void) => {
  const [, count, unit = ''] = /^rate\((\d+) (minute|hour|day)s?\)$/.exec(expression) ?? [];
  if (!count) throw new UsageError(`The local runner knows only rate() schedules, and not ${expression}`);
  const timer = setInterval(
    () => {
      const event = { source: 'aws.events', 'detail-type': 'Scheduled Event', time: new Date(), detail: {} };
      if (!target.isBusy) target.invoke(JSON.stringify(input ? JSON.parse(input) : event));
    },
    (Number(count) * Number(UNIT_MS[unit])) / SPEED_UP,
  );
  return () => clearInterval(timer);
};

export interface FleetOptions {
  /** How many invocations each mapping may run at once. @default 1, and 6 for a slow path */
  readonly pollers?: number | undefined;
  /** Gets each line that a function prints. */
  readonly onLog?: ((name: string, line: string) => void) | undefined;
  /** Gets why a function's batches fail, each time that the reason changes. */
  readonly onProblem?: ((name: string, problem: string) => void) | undefined;
}

/** An invocation of a slow path lasts for seconds, and partitions that are not in it must not wait for its end. */
const SLOW_POLLERS = 6;
const ACCESS = 'Custom::KafkaAccess';

/** Every function of one deployment, with its mappings and schedules. */
export class Fleet {
  /** By name, such as `transform`. */
  readonly functions = new Map<string, LocalFunction>();
  readonly pollers: Poller[] = [];
  readonly deployment: Deployment;
  readonly site: Site;
  readonly #options: FleetOptions;
  readonly #stopSchedules: (() => void)[] = [];

  constructor(site: Site, options: FleetOptions) {
    this.deployment = site.deployment;
    this.site = site;
    this.#options = options;
    for (const resource of site.deployment.ofType('AWS::Lambda::Function')) {
      const spec = toFunctionSpec(resource, site);
      this.functions.set(spec.name, new LocalFunction(spec, (line) => options.onLog?.(spec.name, line)));
    }
  }

  /** Has the stack's own function put the ACLs in force. */
  async applyAccess(previous?: Deployment): Promise<void> {
    for (const resource of this.deployment.ofType(ACCESS))
      await provide(this.#find(resource.properties.ServiceToken), resource, previous?.ofType(ACCESS)[0]);
  }

  /** Resolves when each mapping polls, or has said why it cannot. */
  async start(): Promise<void> {
    const { onProblem } = this.#options;
    for (const { properties } of this.deployment.ofType('AWS::Lambda::EventSourceMapping')) {
      if (`${properties.Enabled}` === 'false') continue;
      const spec = toMappingSpec(properties, this.#find(properties.FunctionName), this.site.cluster);
      const { pollers = builtInStage(spec.target.spec.name)?.slowPathOf ? SLOW_POLLERS : 1 } = this.#options;
      this.pollers.push(new Poller({ ...spec, pollers }, (problem) => onProblem?.(spec.target.spec.name, problem)));
    }
    for (const { properties } of this.deployment.ofType('AWS::Events::Rule')) {
      if (!properties.ScheduleExpression || properties.State === 'DISABLED') continue;
      for (const { Arn, Input } of properties.Targets)
        this.#stopSchedules.push(startSchedule(properties.ScheduleExpression, this.#find(Arn), Input));
    }
    await waitFor('the mappings to poll', () => this.pollers.every((poller) => poller.isConnected || poller.isFailing));
  }

  /** Lets invocations end first, since a killed one would hold its partitions until its timeout. */
  async stopWhenIdle(): Promise<void> {
    for (const stop of this.#stopSchedules) stop();
    await Promise.all(this.pollers.map((poller) => poller.stop()));
    await waitFor('invocations to end', () => ![...this.functions.values()].some(({ isBusy }) => isBusy));
    await this.stop();
  }

  async stop(): Promise<void> {
    for (const stop of this.#stopSchedules) stop();
    const stopping = this.pollers.map((poller) => poller.stop());
    await Promise.all([...stopping, ...this.functions.values().map((target) => target.kill())]);
  }

  #find(nameOrArn: string): LocalFunction {
    const found = this.functions.values().find(({ spec }) => spec.arn === nameOrArn || spec.functionName === nameOrArn);
    if (!found) throw new Error(`The template has no function ${nameOrArn}`);
    return found;
  }
}
