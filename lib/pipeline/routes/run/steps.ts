import { PermanentError } from '../../../core/errors.ts';
import { HEADER } from '../../../core/headers.ts';
import { count, logger } from '../../../core/telemetry.ts';
import { Message } from '../../../hl7v2/message.ts';
import { formatPosition } from '../../../runtime/kafka/span.ts';
import type { Output } from '../../../runtime/kafka/stage.ts';
import { feedKeyOf } from '../../ingest/ingest.ts';
import { readJson } from '../codecs/digits.ts';
import type { Destination, RouteContext, Step } from '../definition.ts';
import { once } from '../memoize.ts';
import { callUser } from '../user-code.ts';
import { patientKeyOfFhir, pipelineKeyOf } from './keys.ts';
import type { Item, OpenStep, RouteRun, RunStep, StepServices } from './route-run.ts';
import { encodeItem, openWriter } from './writer.ts';

/** Later stages treat records with the same event id as repeats, so each part of a split gets an id of its own. */
export const split = (
  values: readonly unknown[],
  whole: Pick<Item, 'eventId' | 'inheritedKey'>,
  { context }: RouteRun,
): Item[] =>
  values.map((value, index) => ({
    value: () => value,
    inheritedKey: whole.inheritedKey,
    eventId: values.length > 1 ? `${whole.eventId ?? context.eventId}/${index}` : whole.eventId,
  }));

const contextFor = ({ eventId }: Item, { context }: RouteRun): RouteContext =>
  eventId ? { ...context, eventId } : context;

/** Drops the converter's JSON, since the user's function may have changed the parsed bundle in place. */
const afterFunction = ({ converted, ...item }: Item): Item =>
  converted ? { ...item, inheritedKey: converted.key } : item;

const userStep =
  ({ kind, call }: Extract<Step, { call: unknown }>, who: string, services: StepServices): RunStep =>
  async (item, run) => {
    const result = await callUser(who, () => call(item.value() as never, contextFor(item, run) as never));
    if (kind === 'run') return [afterFunction(item)];
    if (kind === 'filter') return result ? [afterFunction(item)] : [];
    const values = kind === 'map' ? [result] : result;
    if (!Array.isArray(values)) throw new PermanentError('OUTPUT_INVALID', `${who} must return an array`);
    const known = pipelineKeyOf(item, services.converter);
    const whole = known ?? patientKeyOfFhir(item.value());
    return split(values, item, run).map((part) => ({
      ...part,
      // The parts of a bundle from outside can each be about another patient.
      inheritedKey: known ?? patientKeyOfFhir(part.value()) ?? whole,
    }));
  };

const convertStep =
  ({ converter }: StepServices): RunStep =>
  async (item, run) => {
    const { topic, key: givenKey = null } = run.record;
    const value = item.value();
    const message = value instanceof Message ? await encodeItem(item, { topic, key: givenKey }) : value;
    if (typeof message !== 'string' && !(message instanceof Uint8Array))
      throw new PermanentError('PAYLOAD_INVALID', 'hl7ToFhir takes a message as text or bytes');
    const result = converter().convert(message);
    const { key, controlId, type, feed } = result;
    Object.assign(run.note, { controlId, type, feed });
    if (result.status === 'ignored') {
      count('MessagesIgnored');
      run.note.ignored = true;
      return [];
    }
    const { json, eventId, warnings } = result;
    run.note.warnings = warnings.length;
    if (warnings.length) count('ConversionWarnings', warnings.length);
    run.eventId ??= eventId;
    const converted = { json, key: key ?? givenKey?.toString() ?? feedKeyOf(feed) };
    return [{ value: once(() => readJson(json)), converted, eventId: item.eventId ?? eventId }];
  };

const toStep = async (destination: Destination, services: StepServices): Promise<RunStep> => {
  const write = await openWriter(destination, services);
  return async (item, run) => {
    const { record, outputs } = run;
    const context = contextFor(item, run);
    const output = await write(item, context, record.key);
    // Set no id on the HL7 v2 topic. There `transform` derives it from the message, which also recognizes a sender's
    // repeats.
    const eventId = output.topic === services.pipelineTopics.hl7v2 ? undefined : context.eventId;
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

const createStep = (step: Exclude<Step, { kind: 'store' }>, index: number, services: StepServices) => {
  if (step.kind === 'hl7ToFhir') return convertStep(services);
  if (step.kind === 'log') return logStep(step);
  if (step.kind === 'to') return toStep(step, services);
  return userStep(step, `Step ${index + 1} (${step.kind})`, services);
};

export const prepareStep = async (step: Step, index: number, services: StepServices): Promise<OpenStep> => {
  if (step.kind === 'store') return (await import('./store-step.ts')).storeStep(step, services);
  const runStep = await createStep(step, index, services);
  return () => runStep;
};
