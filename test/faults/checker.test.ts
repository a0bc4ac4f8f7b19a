import { readFileSync } from 'node:fs';
import { check } from './checker.ts';
import { createFeed, seededRandom } from './feed.ts';
import { expectationsOf } from './model.ts';

const message = (number, said) => ({ number, patient: 1, bytes: Buffer.from(`${number}`), ...said });
const result = (number, order, more) => message(number, { type: 'Observation', order, ...more });
const update = (number, patient, more) => message(number, { type: 'Patient', patient, ...more });

const referenceTo = (patient) => ({ reference: `Patient/p${patient}`, identifier: { value: `P${patient}` } });
const observation = (id, version, value, patient = 1) => ({
  resourceType: 'Observation',
  id,
  meta: { versionId: `${version}` },
  status: 'final',
  subject: referenceTo(patient),
  valueQuantity: { value },
});
const patient = (number, version, house, more) => ({
  resourceType: 'Patient',
  id: `p${number}`,
  meta: { versionId: `${version}` },
  identifier: [{ value: `P${number}` }],
  address: house && [{ line: [`${house} MAIN ST`] }],
  ...more,
});
const link = (type, other) => ({ active: type === 'replaces', link: [{ type, other: referenceTo(other) }] });

/** A delivery is a resource, or `[resource, id]`. Gives the counts that are not zero. */
const verdict = (sent, delivered, { types = ['Observation'], archived = [] } = {}) => {
  const deliveries = delivered.map((delivery) => {
    const [resource, id = `${resource.id}/${resource.meta.versionId}`] = [delivery].flat();
    return { id, resource };
  });
  const errors = archived.map(([code, text]) => ({ code, bytes: Buffer.from(text) }));
  const { findings, ...counts } = check({ sent, subscriptions: [{ types, deliveries }], archived: errors });
  return Object.fromEntries(Object.entries(counts).filter(([, value]) => value));
};

describe('results', () => {
  const sent = [result(1, 'a'), result(2, 'b'), result(3, 'a')];
  const [a1, b, a2] = [observation('a', 1, 1), observation('b', 1, 2), observation('a', 2, 3)];

  test.each([
    ['a clean run', [a1, b, a2], { isKept: true }],
    ['a repeated batch', [a1, b, a1, b, a2], { repeats: 2, isKept: true }],
    ['a missing result', [a1, a2], { lost: 1, wrongCharts: 1 }],
    ['a missing version', [b, a2], { lost: 2 }],
    ['a message that the store dropped', [b, observation('a', 1, 3)], { lost: 1 }],
    ['a swap', [b, a1, a2], { outOfOrder: 1 }],
    ['a late repeat', [a1, b, a2, a1], { stale: 1, wrongCharts: 1, repeats: 1 }],
    ['a repeat under a new id', [a1, b, a2, [a2, 'new']], { outOfOrder: 1 }],
    ['two events under one id', [a1, [b, 'a/1'], a2], { lost: 1, unexpected: 1 }],
    ['what was never sent', [a1, b, a2, observation('c', 1, 9)], { unexpected: 1, wrongCharts: 1 }],
    ['a version that changes nothing', [a1, b, a2, observation('a', 3, 3)], { unexpected: 1 }],
    ['a version that goes back', [a1, b, a2, observation('a', 3, 1)], { outOfOrder: 1, wrongCharts: 1 }],
    ['one result under two ids', [a1, b, observation('c', 1, 3)], { wrongCharts: 1 }],
  ])('judges %s', (_, delivered, expected) => expect(verdict(sent, delivered)).toEqual(expected));

  test('a late message need not show where a newer one has overtaken it, and must show elsewhere', () => {
    const late = sent.toReversed();
    expect(verdict(late, [observation('a', 1, 3), b])).toEqual({ isKept: true });
    expect(verdict(late, [observation('a', 1, 3)])).toEqual({ lost: 1, wrongCharts: 1 });
  });

  test('a message that failed must show after its replay, in any place', () => {
    const mended = [result(1, 'a', { needsReplay: true }), result(2, 'b')];
    const archived = [['HL7_BAD_CHARSET', '1']];
    expect(verdict(mended, [b, a1], { archived })).toEqual({ isKept: true });
    expect(verdict(mended, [b], { archived })).toEqual({ lost: 1, wrongCharts: 1 });
  });

  test.each([
    ['the broken message', [['HL7_BAD', '4']], { isKept: true }],
    ['nothing', [], { lost: 1 }],
    ['a healthy message', [['HL7_BAD_CHARSET', '2']], { lost: 1, healthyArchived: 1 }],
    ['a notification', [['DELIVERY_REJECTED', JSON.stringify(b)]], { lost: 1, healthyArchived: 1 }],
  ])('judges an archive with %s', (_, archived, expected) =>
    expect(verdict([...sent, message(4)], [a1, b, a2], { archived })).toEqual(expected),
  );
});

describe('a merge', () => {
  const types = ['Patient', 'Observation'];
  const sent = [update(1, 1), result(2, 'a'), update(3, 2, { retired: 1 })];
  const before = [patient(1, 1, 1), observation('a', 1, 2)];
  const survivor = patient(2, 1, 3, link('replaces', 1));
  const retired = patient(1, 2, 1, link('replaced-by', 2));
  const moved = observation('a', 2, 2, 2);
  const misled = { ...moved, subject: { ...moved.subject, reference: 'Patient/p1' } };

  test.each([
    ['that takes everything along', [survivor, retired, moved], { isKept: true }],
    ['that leaves a result behind', [survivor, retired], { wrongCharts: 1 }],
    ['that leaves a reference behind', [survivor, retired, misled], { wrongCharts: 1 }],
    ['that retires nobody', [survivor, moved], { wrongCharts: 1 }],
    ['whose survivor has no link', [patient(2, 1, 3), retired, moved], { wrongCharts: 1 }],
  ])('judges one %s', (_, after, expected) =>
    expect(verdict(sent, [...before, ...after], { types })).toEqual(expected),
  );

  test('an update under the retired number must end with the survivor', () => {
    const racing = [...sent, update(4, 1)];
    const early = [...before, patient(1, 2, 4), moved];
    const retiredAt = (house) => patient(1, 3, house, link('replaced-by', 2));
    const right = [...early, patient(2, 1, 4, link('replaces', 1)), retiredAt(1)];
    expect(verdict(racing, right, { types })).toEqual({ isKept: true });
    expect(verdict(racing, [...early, survivor, retiredAt(4)], { types })).toEqual({ wrongCharts: 2 });
  });
});

test('the feed has merges of survivors, repeats, late messages and replays, and excuses few of its messages', () => {
  const sent = [...createFeed({ size: 2000, random: seededRandom(1), hasReplay: true }).take(2000)];
  const { messages, patients } = expectationsOf(sent);
  const count = (isCounted) => [...messages.values()].filter(isCounted).length;
  expect([...patients.values()].some(({ replacedBy }) => patients.get(replacedBy)?.replacedBy)).toBe(true);
  expect(sent.length - new Set(sent).size).toBeGreaterThan(20);
  for (const name of ['isOvertaken', 'isRacing', 'needsReplay']) expect(count((each) => each[name])).toBeGreaterThan(5);
  expect(count(({ isRacing, isOvertaken }) => isRacing || isOvertaken)).toBeLessThan(messages.size / 10);
});

test.each(['checker', 'charts', 'model'])('%s.ts imports nothing of the pipeline', (name) =>
  expect(readFileSync(new URL(`${name}.ts`, import.meta.url), 'utf8')).not.toMatch(/from '(?!\.\/(charts|model)\.ts')/),
);
