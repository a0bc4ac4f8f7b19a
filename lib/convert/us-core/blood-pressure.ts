// A blood pressure comes as two results, its halves, and US Core has it as one Observation. The converter and the chart
// both join the halves by these rules. A half whose partner is in doubt stays alone, since a guess could give a reading
// that nobody took.
import type { CodeableConcept, Observation, ObservationComponent } from 'fhir/r4.js';
import { isSameJson } from '../../fhir/json.ts';
import type { Resource } from '../../fhir/resource.ts';
import { LOINC } from '../datatypes/code-systems.ts';
import { conceptOf, UNKNOWN_CONCEPT } from '../datatypes/coded.ts';
import { hasCode } from '../datatypes/codings.ts';
import { uuidOf } from '../identity.ts';
import { ownExtension, terminology } from '../urls.ts';
import { DIASTOLIC, PRESSURE_PANEL, SYSTOLIC } from './vital-signs.ts';

export interface Half {
  readonly id: string;
  readonly observation: Observation;
}

/** One half, or two with the systolic first. */
export type Reading<Each extends Half = Half> = readonly [Each, Each?];

const isSystolic = ({ observation }: Half): boolean => hasCode(observation.code, LOINC, SYSTOLIC);
const isWithdrawn = ({ observation: { status } }: Half) => status === 'entered-in-error' || status === 'cancelled';
const isRevised = ({ observation: { status } }: Half) => status === 'corrected' || status === 'amended';

export const subIdOf = ({ observation }: Half): string | undefined =>
  observation.extension?.find(({ url }) => url === ownExtension('sub-id'))?.valueString;

/** Words under the code of a pressure are a comment, and no half. */
export const isHalf = (resource: Resource | undefined): resource is Resource & Observation =>
  resource?.resourceType === 'Observation' &&
  hasCode(resource.code, LOINC, SYSTOLIC) !== hasCode(resource.code, LOINC, DIASTOLIC) &&
  Object.keys(resource).every((name) => name === 'valueQuantity' || !/^(value|component$)/.test(name));

const OF_THE_OCCASION = ['effectiveDateTime', 'bodySite', 'method'] as const;

/** Whether two halves can be of one reading. One that is withdrawn has no value to be wrong about. */
export const agree = (a: Half, b: Half): boolean =>
  isSystolic(a) !== isSystolic(b) &&
  (isWithdrawn(a) ||
    isWithdrawn(b) ||
    OF_THE_OCCASION.every((name) => {
      const [one, other] = [a.observation[name], b.observation[name]];
      return !one || !other || isSameJson(one, other);
    }));

/** The halves two by two, if each such two is a reading. */
const inTurns = <Each extends Half>(halves: readonly Each[]): Reading<Each>[] => {
  const readings: Reading<Each>[] = [];
  for (let index = 0; index < halves.length; index += 2) {
    const [a, b] = [halves[index] as Each, halves[index + 1]];
    if (!b || !agree(a, b)) return [];
    readings.push(isSystolic(a) ? [a, b] : [b, a]);
  }
  return readings;
};

const groupsOf = <Each>(items: readonly Each[], keyOf: (item: Each) => unknown): Each[][] => [
  ...Map.groupBy(items, (item) => JSON.stringify(keyOf(item))).values(),
];

/** The readings that have both halves, among the halves that one message gives one report. */
export const pairsAmong = <Each extends Half>(halves: readonly Each[]): Reading<Each>[] =>
  groupsOf(halves, ({ observation: { subject, encounter, effectiveDateTime } }) => [
    subject?.reference,
    encounter?.reference,
    effectiveDateTime,
  ]).flatMap((ofOneTime) => {
    const bySubId = groupsOf(ofOneTime, subIdOf).flatMap((same) => {
      const pairs = inTurns(same);
      return pairs.length ? pairs : groupsOf(same, ({ observation }) => observation.bodySite).flatMap(inTurns);
    });
    // Some senders give every OBX a sub-id of its own. Two corrections with different ones can be of two readings.
    return bySubId.length || ofOneTime.some((each) => isRevised(each) || isWithdrawn(each))
      ? bySubId
      : inTurns(ofOneTime);
  });

/** It is not the id of a half, so a subscriber who has that half under its own code is told when it is withdrawn. */
export const readingId = ([{ id }]: Reading): string => uuidOf('Observation', [id, PRESSURE_PANEL]);

const absent = (code: string): CodeableConcept => conceptOf(terminology('data-absent-reason'), code);

/** `shown` are the halves whose values count. */
const toComponent = (code: string, half: Half | undefined, shown: readonly Half[]): ObservationComponent => {
  if (!half) return { code: conceptOf(LOINC, code), dataAbsentReason: UNKNOWN_CONCEPT };
  const { status, valueQuantity, dataAbsentReason, interpretation, referenceRange } = half.observation;
  if (!shown.includes(half))
    return {
      code: half.observation.code,
      dataAbsentReason: absent(status === 'cancelled' ? 'not-performed' : 'error'),
    };
  return {
    code: half.observation.code,
    valueQuantity,
    dataAbsentReason: valueQuantity ? undefined : (dataAbsentReason ?? UNKNOWN_CONCEPT),
    interpretation,
    referenceRange,
  };
};

/** Of two statuses, the earlier in this list is the reading's. */
const STATUSES = [
  'entered-in-error',
  'cancelled',
  'registered',
  'preliminary',
  'unknown',
  'corrected',
  'amended',
  'final',
] as const;

const readingStatusOf = (halves: readonly Half[], shown: readonly Half[]): Observation['status'] => {
  const status = STATUSES.find((each) => shown.some(({ observation }) => observation.status === each)) ?? 'unknown';
  const hasLostHalf = halves.some(({ observation }) => observation.status === 'entered-in-error');
  return status === 'final' && hasLostHalf ? 'corrected' : status;
};

/** What either half says is said of the reading. So a subscription to critical flags still finds it. */
const LISTS = ['extension', 'identifier', 'performer', 'interpretation', 'note', 'derivedFrom'] as const;

const withoutRepeats = (items: readonly unknown[]): unknown[] =>
  items.filter((item, index) => items.findIndex((each) => isSameJson(each, item)) === index);

export const toBloodPressure = (reading: Reading): Resource => {
  const halves = reading.filter((half) => half !== undefined);
  const shown = halves.every(isWithdrawn) ? halves : halves.filter((half) => !isWithdrawn(half));
  const observations = shown.map(({ observation }) => observation);
  const { valueQuantity, dataAbsentReason, referenceRange, ...shared } = Object.assign(
    {},
    ...observations.toReversed(),
  );
  for (const name of LISTS)
    if (shared[name]) shared[name] = withoutRepeats(observations.flatMap((each): unknown[] => each[name] ?? []));
  const issued = observations.flatMap((each) => each.issued ?? []).sort((a, b) => Date.parse(b) - Date.parse(a))[0];
  return {
    ...shared,
    ...(issued && { issued }),
    id: readingId(reading),
    status: readingStatusOf(halves, shown),
    code: conceptOf(LOINC, PRESSURE_PANEL, 'Blood pressure panel with all children optional'),
    component: [
      toComponent(SYSTOLIC, halves.find(isSystolic), shown),
      toComponent(
        DIASTOLIC,
        halves.find((half) => !isSystolic(half)),
        shown,
      ),
    ],
  };
};
