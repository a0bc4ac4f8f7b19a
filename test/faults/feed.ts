// A hospital's feed with no end. A message's number is its event time, and can be read back from what is delivered.
import { brokenMessage, labResult, patientUpdate } from '../support/messages.ts';

const MESSAGES_A_PATIENT = 25;
const LEAST_PATIENTS = 12;
const ORDERS_A_PATIENT = 3;
/** Past Kafka's limit for a record, so that it travels through S3. */
const OVERSIZE_BYTES = 1_500_000;
/** How many messages can overtake a late one. */
const MOST_DELAY = 100;
/** The feed's first message, a result that a subscriber may refuse. */
export const REFUSABLE_NUMBER = 1;

/** Mulberry32: numbers from 0 up to 1. */
export const seededRandom = (seed) => {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
};

const brokenText = (number) => {
  if (number % 50 === 31) return brokenMessage(number);
  if (number % 500 === 77) return '';
  if (number % 500 === 177) return `\u0000\u00ff not HL7 ${number}`;
  return number % 2000 === 277 ? `not HL7 ${number} `.padEnd(OVERSIZE_BYTES, 'x') : undefined;
};

const update = (number, patient) => ({
  type: 'Patient',
  patient,
  text: patientUpdate({ patient: `P${patient}`, number }),
});

const merge = (number, patient, retired) => {
  const text = update(number, patient).text.replace('ADT_A05', 'ADT_A39').replaceAll('A31', 'A40');
  return { type: 'Patient', patient, retired, text: `${text}MRG|P${retired}^^^WARD^MR\r` };
};

const result = (number, patient, order) => {
  const notes = number % 1000 > 997 ? ['long note ', 'more text '] : [];
  const more = notes.map((words, index) => `NTE|${index + 1}|L|${words.repeat(OVERSIZE_BYTES / 20)}`);
  return { type: 'Observation', patient, order, text: labResult({ patient: `P${patient}`, number, order, more }) };
};

/** The messages in the order of their events. */
function* events(patients, random) {
  const pick = (limit) => Math.floor(random() * limit);
  const active = Array.from({ length: patients }, (_, index) => index);
  const retired = [];
  const survivors = new Set();
  const anyOf = (list) => list[pick(list.length)];

  const nextMerge = (number) => {
    // Every other merge retires a survivor, so some numbers were retired two merges ago.
    const gone = anyOf(survivors.size && random() < 0.5 ? [...survivors] : active);
    const survivor = anyOf(active.filter((patient) => patient !== gone));
    active[active.indexOf(gone)] = patients + retired.length;
    retired.push(gone);
    survivors.add(survivor).delete(gone);
    return merge(number, survivor, gone);
  };

  const nextHealthy = (number) => {
    if (number % 40 === 20) return nextMerge(number);
    // A sender that has not heard of a merge goes on under the old number, and so two keys lead to one chart.
    const isRetired = retired.length > 0 && random() < 0.15;
    const patient = anyOf(isRetired ? retired : active);
    if (random() < (isRetired ? 0.1 : 0.3)) return update(number, patient);
    return result(number, patient, `ORDER${patient}-${pick(ORDERS_A_PATIENT)}`);
  };

  // Alone in its chart, so that a subscriber who refuses it holds up nothing else.
  const { text, ...alone } = result(REFUSABLE_NUMBER, 1_000_000, 'ALONE');
  yield { ...alone, number: REFUSABLE_NUMBER, bytes: Buffer.from(text), isRefusable: true };
  for (let number = 2; ; number++) {
    const broken = brokenText(number);
    if (broken !== undefined) yield { number, patient: anyOf(active), bytes: Buffer.from(broken) };
    else {
      const { text, ...said } = nextHealthy(number);
      yield { ...said, number, bytes: Buffer.from(text) };
    }
  }
}

const MISHAPS = ['late', 'late', 'repeated', 'repeated', 'latin1'];

/** Merges are few, so they meet each mishap more often. Even the shortest feed has a message to replay. */
const mishapOf = (number, isMerge, random) =>
  number === 2 ? 'latin1' : MISHAPS[Math.floor(random() * (isMerge ? 10 : 50))];

/** It is in Latin-1 and does not say so, which fails until the feed's charset is set. */
const inLatin1 = (message) => ({
  ...message,
  needsReplay: true,
  bytes: Buffer.concat([message.bytes, Buffer.from('ZNT|Hämolyse\r', 'latin1')]),
});

/**
 * The messages in the order of sending, for as many patients as suit a feed of `size`. Each is `{number, patient, bytes}`.
 * A healthy one has the `type` that it writes, a result its `order`, and a merge the patient who is `retired`.
 */
export function* createFeed({ size, random, hasReplay }) {
  const waiting = new Map();
  const delay = (message, number) => {
    const until = number + 1 + Math.floor(random() * Math.min(size / 5, MOST_DELAY));
    waiting.set(until, [...(waiting.get(until) ?? []), message]);
  };
  for (const message of events(Math.max(Math.ceil(size / MESSAGES_A_PATIENT), LEAST_PATIENTS), random)) {
    const { number, type, retired, isRefusable } = message;
    const mishap = type && !isRefusable ? mishapOf(number, retired !== undefined, random) : undefined;
    if (mishap !== 'late') yield mishap === 'latin1' && hasReplay ? inLatin1(message) : message;
    if (mishap === 'late' || mishap === 'repeated') delay(message, number);
    yield* waiting.get(number) ?? [];
    waiting.delete(number);
  }
}
