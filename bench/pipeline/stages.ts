import type { MappingSpec } from '../../lib/tools/local/lambda/poller.ts';
import { Poller } from '../../lib/tools/local/lambda/poller.ts';
import { cpuSeconds } from '../throughput.ts';
import type { Cost, Rig } from './rig.ts';

export interface StageCost extends Cost {
  readonly records: number;
  /** The part of `cpuSeconds` that the function took. The rest is this process's, which holds the poller. */
  readonly functionSeconds: number;
}

export const mappingOf = ({ local }: Rig, name: string): MappingSpec => {
  const poller = local.fleet.pollers.find(({ spec }) => spec.target.spec.name === name);
  if (!poller) throw new Error(`The template has no mapping for ${name}`);
  return poller.spec;
};

export const startPoller = (spec: MappingSpec): Poller =>
  new Poller(spec, (problem) => console.error(`${spec.target.spec.name}: ${problem}`));

/** Lets one stage work off its topic. Its poller is new, so that nothing was fetched before the clock started. */
export const runStage = async (rig: Rig, name: string): Promise<StageCost> => {
  const spec = mappingOf(rig, name);
  const { usage } = spec.target;
  const records = await rig.lag(spec.groupId, spec.topic);
  const start = { wall: performance.now(), own: cpuSeconds(), cpuMs: usage.cpuMs };
  const poller = startPoller(spec);
  await rig.caughtUp(spec.groupId, spec.topic);
  const wallSeconds = (performance.now() - start.wall) / 1000;
  const functionSeconds = (usage.cpuMs - start.cpuMs) / 1000;
  const total = functionSeconds + cpuSeconds() - start.own;
  await poller.stop();
  return { records, wallSeconds, cpuSeconds: total, functionSeconds, peakMb: usage.peakMb };
};
