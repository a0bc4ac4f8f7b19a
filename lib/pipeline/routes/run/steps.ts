import { PermanentError } from '../../../core/errors.ts';
import { HEADER } from '../../../core/headers.ts';
import { count, logger } from '../../../core/telemetry.ts';
import { Message } from '../../../hl7v2/message.ts';
import { formatPosition } from '../../../runtime/kafka/span.ts';
import type { Output } from '../../../runtime/kafka/stage.ts';
import { feedKeyOf } from '../../ingest/ingest.ts';
import { readJson } from '../codecs/digits.ts';
import type { Destination, RouteContext, Step } from '../definition.ts';
import { once } from '../remember.ts';
import { callUser } from '../user-code.ts';
import type { Item } from './item.ts';
import type { Journey, OpenStep, RunStep, StepSetting } from './journey.ts';
import { keyOfFhir, pipelineKeyOf } from './keys.ts';
import { encodeItem, openWriter } from './writer.ts';

/** Later stages take records with one event id for repeats, so each part of a split gets its own. */
export const split = (
  values: readonly unknown[],
  whole: Pick<Item, 'eventId' | 'inheritedKey'>,
  { context }: Journey,
): Item[] =>
  values.map((value, index) => ({
    value: () => value,
    inheritedKey: whole.inheritedKey,
    eventId: values.length > 1 ? `${whole.eventId ?? context.eventId}/${index}` : whole.eventId,
  }));

const contextFor = ({ eventId }: Item, { context }: Journey): RouteContext =>
  eventId ? { ...context, eventId } : context;

/** The function may have changed the bundle, so the converter's text no longer stands for it. */
const afterFunction = ({ converted, ...item }: Item): Item =>
  converted ? { ...item, inheritedKey: converted.key } : item;

const userStep =
  ({ kind, call }: Extract<Step, { call: unknown }>, who: string, setting: StepSetting): RunStep =>
  async (item, journey) => {
    const result = await callUser(who, () => call(item.value() as never, contextFor(item, journey) as never));
    if (kind === 'run') return [afterFunction(item)];
    if (kind === 'filter') return result ? [afterFunction(item)] : [];
    const values = kind === 'map' ? [result] : result;
    if (!Array.isArray(values)) throw new PermanentError('OUTPUT_INVALID', `${who} must return an array`);
    const known = pipelineKeyOf(item, setting.converter);
    const whole = known ?? keyOfFhir(item.value());
    return split(values, item, journey).map((part) => ({
      ...part,
      // The parts of a bundle from outside can each be about another patient.
      inheritedKey: known ?? keyOfFhir(part.value()) ?? whole,
    }));
  };

const convertStep =
  ({ converter }: StepSetting): RunStep =>
  async (item, journey) => {
    const { topic, key: givenKey = null } = journey.record;
    const value = item.value();
    const message = value instanceof Message ? await encodeItem(item, { topic, key: givenKey }) : value;
    if (typeof message !== 'string' && !(message instanceof Uint8Array))
      throw new PermanentError('PAYLOAD_INVALID', 'hl7ToFhir takes a message as text or bytes');
    const result = converter().convert(message);
    const { key, controlId, type, feed } = result;
    Object.assign(journey.note, { controlId, type, feed });
    if (result.status === 'ignored') {
      count('MessagesIgnored');
      journey.note.ignored = true;
      return [];
    }
    const { json, eventId, warnings } = result;
    journey.note.warnings = warnings.length;
    if (warnings.length) count('ConversionWarnings', warnings.length);
    journey.eventId ??= eventId;
    const converted = { json, key: key ?? givenKey?.toString() ?? feedKeyOf(feed) };
    return [{ value: once(() => readJson(json)), converted, eventId: item.eventId ?? eventId }];
  };

const toStep = async (destination: Destination, setting: StepSetting): Promise<RunStep> => {
  const write = await openWriter(destination, setting);
  return async (item, journey) => {
    const { record, outputs } = journey;
    const context = contextFor(item, journey);
    const output = await write(item, context, record.key);
    // `transform` names an event by its message, so that one which a sender repeats is known for a repeat.
    const eventId = output.topic === setting.pipelineTopics.hl7v2 ? undefined : context.eventId;
    outputs.push({ ...output, headers: { ...output.headers, [HEADER.eventId]: eventId } } as Output);
    return [item];
  };
};

const logStep =
  ({ level, message }: Extract<Step, { kind: 'log' }>): RunStep =>
  (item, { record }) => {
    logger[level](message, { record: formatPosition(record), bytes: record.value.length });
    return [item];
  };

const runnerOf = (step: Exclude<Step, { kind: 'store' }>, index: number, setting: StepSetting) => {
  if (step.kind === 'hl7ToFhir') return convertStep(setting);
  if (step.kind === 'log') return logStep(step);
  if (step.kind === 'to') return toStep(step, setting);
  return userStep(step, `Step ${index + 1} (${step.kind})`, setting);
};

export const prepareStep = async (step: Step, index: number, setting: StepSetting): Promise<OpenStep> => {
  if (step.kind === 'store') return (await import('./store-step.ts')).storeStep(step, setting);
  const run = await runnerOf(step, index, setting);
  return () => run;
};
