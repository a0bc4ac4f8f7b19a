// What a feed must come to. It imports nothing, so that no fault of the pipeline can hide in both.

const byNumber = (one, other) => one.number - other.number;
const subjectOf = ({ order, patient }) => order ?? patient;

/** Each healthy message once, in the order in which it was first sent. */
const distinct = (sent) => [...new Map(sent.filter(({ type }) => type).map((each) => [each.number, each])).values()];

const survivorIn = (patients, patient) => {
  const { replacedBy } = patients.get(patient);
  return replacedBy === undefined ? patient : survivorIn(patients, replacedBy);
};

/** Takes the messages in the order of their events, whenever and however often they were sent. */
const liveThrough = (messages) => {
  const patients = new Map();
  const results = new Map();
  const updatesUnderRetired = [];
  for (const message of messages.toSorted(byNumber)) {
    const { number, type, patient, order, retired } = message;
    for (const each of [patient, retired ?? patient]) if (!patients.has(each)) patients.set(each, {});
    const survivor = survivorIn(patients, patient);
    if (type === 'Observation') results.set(order, { number, patient });
    else patients.get(survivor).number = number;
    if (type === 'Patient' && survivor !== patient) updatesUnderRetired.push(message);
    if (retired !== undefined) patients.get(retired).replacedBy = survivor;
  }
  for (const result of results.values()) result.patient = survivorIn(patients, result.patient);
  return { patients, results, updatesUnderRetired };
};

/**
 * No order holds between keys. So an update under a retired number races with the survivor's own updates, from the
 * merge on, and with any that come late.
 */
const racesOf = (messages, { patients, updatesUnderRetired }) => {
  const familyOf = ({ patient }) => survivorIn(patients, patient);
  const ends = new Map(updatesUnderRetired.map((each) => [familyOf(each), each.number]));
  const merges = messages.filter(({ retired }) => retired !== undefined).sort(byNumber);
  const starts = new Map(merges.toReversed().map((each) => [familyOf(each), each.number]));
  return (message, isLate) =>
    message.type === 'Patient' &&
    message.number <= ends.get(familyOf(message)) &&
    (isLate || message.number >= starts.get(familyOf(message)));
};

/**
 * - `patients`: by record number, the `number` of the address, and whom the patient is `replacedBy`.
 * - `results`: by order, the `number` of the value, and the `patient` who has it in the end.
 * - `messages`: by number, each with its `place` in the order of sending. One that `isRacing` or `isOvertaken` need never
 *   show, since a newer one can reach the chart before it.
 */
export const expectationsOf = (sent) => {
  const healthy = distinct(sent);
  const charts = liveThrough(healthy);
  const isRacing = racesOf(healthy, charts);
  const newestEver = new Map(healthy.toSorted(byNumber).map((each) => [subjectOf(each), each.number]));
  const newestSoFar = new Map();
  const messages = new Map();
  let now = 0;
  for (const [place, message] of healthy.entries()) {
    const { number, needsReplay = false } = message;
    const subject = subjectOf(message);
    const isOvertaken = number < (needsReplay ? newestEver : newestSoFar).get(subject);
    messages.set(number, { ...message, place, isOvertaken, isRacing: isRacing(message, needsReplay || number < now) });
    newestSoFar.set(subject, Math.max(number, newestSoFar.get(subject) ?? 0));
    now = Math.max(now, number);
  }
  return { patients: charts.patients, results: charts.results, messages };
};
