// Compares what was sent with what arrived. It imports nothing of the pipeline, so that no fault can hide in both.
import { compareCharts, numberIn, patientOf } from './charts.ts';
import { expectationsOf } from './model.ts';

const LABELS = {
  lost: 'lost',
  outOfOrder: 'out of order',
  stale: 'stale',
  wrongCharts: 'wrong in a chart',
  healthyArchived: 'healthy archived',
  unexpected: 'unexpected',
  repeats: 'repeats',
};

const referenceOf = ({ resourceType, id }) => `${resourceType}/${id}`;
const versionOf = ({ meta }) => Number(meta?.versionId);
const nameOf = (resource) => `${referenceOf(resource)} version ${versionOf(resource)} (message ${numberIn(resource)})`;
const contentOf = ({ meta, ...content }) => JSON.stringify(content);

/** What is left for a receiver that drops the ids that it has seen. */
const withoutRepeats = (deliveries, note) => {
  const byId = new Map();
  for (const { id, resource } of deliveries) {
    const first = byId.get(id);
    if (!first) byId.set(id, resource);
    else if (JSON.stringify(first) === JSON.stringify(resource)) note('repeats');
    else note('unexpected', `${nameOf(resource)} came under the id of ${nameOf(first)}`);
  }
  return [...byId.values()];
};

/** One resource's versions count up from 1, each is a change, and none goes back to an older message. */
const checkHistory = (history, messages, note) => {
  const versions = new Set(history.map(versionOf));
  for (let version = 1; version < Math.max(...versions); version++)
    if (!versions.has(version)) note('lost', `${referenceOf(history[0])} version ${version}`);
  for (const [index, resource] of history.slice(1).entries()) {
    const before = history[index];
    // An update under a retired number leaves that patient when the merge arrives.
    const hasGoneBack = !messages.get(numberIn(before))?.isRacing && (numberIn(resource) ?? 0) < numberIn(before);
    if (!(versionOf(resource) > versionOf(before)) || hasGoneBack)
      note('outOfOrder', `${nameOf(resource)} came after ${nameOf(before)}`);
    else if (contentOf(resource) === contentOf(before)) note('unexpected', `${nameOf(resource)} changes nothing`);
  }
};

/** Every message shows, and a patient's show in the order of sending. */
const checkMessages = (events, types, messages, note) => {
  // A merge that overtakes a patient's first message creates the patient, whose events then have the survivor's key.
  const retiredAtBirth = new Set(
    events.filter((each) => each.active === false && versionOf(each) === 1).map(patientOf),
  );
  const [shown, latestOfPatient] = [new Set(), new Map()];
  for (const resource of events) {
    const number = numberIn(resource);
    if (shown.has(number) || (number === undefined && resource.resourceType === 'Patient')) continue;
    const message = messages.get(number);
    if (message?.type !== resource.resourceType) {
      note('unexpected', `${nameOf(resource)} was never sent`);
      continue;
    }
    shown.add(number);
    const { type, patient, place, isRacing, needsReplay } = message;
    if (isRacing || needsReplay || (type === 'Patient' && retiredAtBirth.has(patient))) continue;
    const latest = latestOfPatient.get(patient);
    if (place < latest?.place) note('outOfOrder', `${nameOf(resource)} came after message ${latest.number}`);
    else latestOfPatient.set(patient, message);
  }
  for (const { number, type, patient, isRacing, isOvertaken } of messages.values())
    if (types.includes(type) && !shown.has(number) && !isRacing && !isOvertaken)
      note('lost', `message ${number}, for a ${type} of P${patient}`);
};

const checkSubscription = ({ types, deliveries }, expectations, note) => {
  const events = withoutRepeats(deliveries, note);
  const histories = Map.groupBy(events, referenceOf);
  for (const history of histories.values()) checkHistory(history, expectations.messages, note);
  checkMessages(events, types, expectations.messages, note);
  // What a receiver holds that stores every request, repeats too.
  const held = new Map(deliveries.map(({ resource }) => [referenceOf(resource), resource]));
  for (const [reference, resource] of held)
    if (histories.get(reference)?.some((each) => versionOf(each) > versionOf(resource)))
      note('stale', `${nameOf(resource)} came last`);
  for (const difference of compareCharts(expectations, types, [...held.values()])) note('wrongCharts', difference);
};

const checkArchive = (sent, archived, note) => {
  const keyOf = ({ bytes }) => bytes.toString('base64');
  const waiting = Map.groupBy(
    sent.filter(({ type }) => !type),
    keyOf,
  );
  const replayable = new Set(sent.filter(({ needsReplay }) => needsReplay).map(keyOf));
  const refusable = new Set(sent.filter(({ isRefusable }) => isRefusable).map(({ number }) => number));
  const isPlanned = (error) =>
    error.code === 'DELIVERY_REJECTED'
      ? refusable.has(numberIn(JSON.parse(error.bytes)))
      : error.code === 'HL7_BAD_CHARSET' && replayable.has(keyOf(error));
  for (const error of archived) {
    const alike = waiting.get(keyOf(error));
    if (alike) alike.pop();
    else if (!isPlanned(error))
      note('healthyArchived', `${error.code}: ${JSON.stringify(`${error.bytes}`.slice(0, 120))}`);
  }
  for (const { number } of [...waiting.values()].flat()) note('lost', `broken message ${number} is not in the archive`);
};

/**
 * Gives a count for each kind of finding, and `findings`, which describes all but the repeats.
 * @param sent the feed, in order
 * @param subscriptions each `{types, deliveries}`, with `{id, resource}` for each acknowledged request, in order
 * @param archived the `code` and the original `bytes` of each archived error
 */
export const check = ({ sent, subscriptions, archived }) => {
  const counts = Object.fromEntries(Object.keys(LABELS).map((kind) => [kind, 0]));
  const findings = [];
  const note = (kind, text) => {
    counts[kind]++;
    if (kind !== 'repeats') findings.push(`${LABELS[kind]}: ${text}`);
  };
  const expectations = expectationsOf(sent);
  for (const subscription of subscriptions) checkSubscription(subscription, expectations, note);
  checkArchive(sent, archived, note);
  return { ...counts, findings, isKept: !findings.length };
};

export const describeVerdict = (verdict) =>
  Object.entries(LABELS)
    .map(([kind, label]) => `${verdict[kind]} ${label}`)
    .join(', ');
