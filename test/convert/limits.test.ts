import { createConverter } from '../../lib/convert/index.ts';
import { storePipeline } from '../pipeline/store/pipeline.ts';
import { adt, lines, MSH, message, NTE, OBX, ORC, oru, PID, PV1, read, refusal } from './kit.ts';

const LONG = 'x'.repeat(100_000);
const times = (count, item) => Array(count).fill(item);
const REPEATS = times(2000, 1).join('~');

test('a patient number of a megabyte is refused, and gives no record key', () => {
  const text = adt('A08', PID({ 3: '7'.repeat(2 ** 20) }));
  expect([refusal(text).code, createConverter().summarize(text).key]).toEqual(['HL7_TOO_LARGE', undefined]);
});

test.each([3, 4, 10])('an endless MSH-%i is refused, since it goes into headers', (number) =>
  expect(refusal(lines(MSH('ADT^A08', { [number]: LONG }), PID())).position).toBe(`MSH-${number}`),
);

test.each([
  ['a code for each answer', oru(OBX({ 3: `1^${LONG}`, 5: REPEATS }))],
  ['a role for each person', adt('A08', PID(), PV1(), `ROL||AD|X^${LONG}|${REPEATS}`)],
  ['an additive for each container', oru(`SPM||||||1^${LONG}`, ...times(2000, 'SAC|1'))],
  ['routes for each step', message('RDE^O11', PID(), ORC(), 'RXE||1', ...times(2000, 'TQ1\rRXR|PO'))],
  ['a route for each dose', message('RAS^O17', PID(), ORC(), ...times(2000, 'RXA|0|1|2025||1'), `RXR|1^${LONG}`)],
])('a small message cannot fill the memory with %s', (_, text) => expect(refusal(text).code).toBe('HL7_TOO_LARGE'));

const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));
const doctors = (count, make) => adt('A01', PID(), PV1({ 7: numbered(count, make).join('~') }));
const fromLongName = (text) => text.replace('MERCY', 'M'.repeat(900));

test.each([
  ['490,000 doctors', () => doctors(490_000, (n) => `${n}^D`), /^PV1-7: .* 100000 repeated items/],
  ['30,000 doctors', () => doctors(30_000, (n) => `${n}^D`), /20000 resources, the last of type Practitioner/],
  ['one doctor 99,000 times', () => doctors(99_000, () => '1^D'), /24 MiB for a bundle/],
  ['results', () => oru(numbered(30_000, (n) => OBX({ 3: `${n}^T^L` })).join('\r')), /type Observation/],
  ['long notes', () => oru(OBX(), times(260, NTE(LONG)).join('\r')), /24 MiB for a bundle/],
  ['wrapped lines', () => oru(OBX(), NTE('a\n'.repeat(1_000_001))), /1000000 lines/],
  ['roles', () => fromLongName(adt('A01', PID(), PV1(), times(90_000, 'ROL||AD|AT|1^D').join('\r'))), /may repeat/],
  ['local codes', () => fromLongName(oru(OBX({ 2: 'CE', 5: times(90_000, '1^A^L').join('~') }))), /may repeat/],
])('a message that grows past what `store` can carry by %s is refused with its cause', (_, make, cause) =>
  expect(refusal(make())).toMatchObject({ code: 'HL7_TOO_LARGE', message: expect.stringMatching(cause) }),
);

const REPORT = numbered(130_000, (n) => `line ${n} of the report`.padEnd(79, '.'));
const pdf = (data) => OBX({ 2: 'ED', 5: `^application^pdf^Base64^${data}` });

test.each([
  ['10 MB in one field', () => OBX({ 2: 'TX', 5: REPORT.join('~') })],
  ['10 MB in a segment a line', () => REPORT.map((line) => OBX({ 2: 'TX', 5: line })).join('\r')],
  ['10 MB in pieces of a PDF', () => ['JVBERi0xLjcK', ...times(130_000, 'QUJD'.repeat(20))].map(pdf).join('\r')],
  ['a PDF as large as a message may be', () => pdf('QUJD'.repeat(8_300_000))],
])('a report of %s passes', (_, make) =>
  expect(createConverter().convert(oru(make())).json.length).toBeGreaterThan(10_000_000),
);

test('`store` refuses a bundle over the limit that another producer wrote, and goes on', async () => {
  const store = storePipeline();
  const patient = (id, family) => ({ value: JSON.stringify({ resourceType: 'Patient', id, name: [{ family }] }) });
  const entry = numbered(20_001, (n) => ({ resource: { resourceType: 'Basic', id: `${n}` } }));
  const many = { value: JSON.stringify({ resourceType: 'Bundle', type: 'collection', entry }) };
  await store.run([patient('large', LONG.repeat(260)), many, patient('small', 'Vale')]);
  expect([store.errors().map(({ code }) => code), store.outputs().length]).toEqual([times(2, 'BUNDLE_TOO_LARGE'), 1]);
});

test('a text with very many escapes keeps them in order', () => {
  const sent = numbered(5000, (n) => `${n}\\F\\\\X41\\`).join('');
  expect(read(oru(OBX({ 2: 'ST', 5: sent }))).one('Observation').valueString).toBe(
    numbered(5000, (n) => `${n}|A`).join(''),
  );
});

test('many answers alone are no fault', () =>
  expect(read(oru(OBX({ 5: REPEATS }))).one('Observation').component).toHaveLength(2000));

test('an endless OID is refused like any other long identifier', () =>
  expect(refusal(adt('A08', PID({ 3: `1^^^&1${'.1'.repeat(5_000_000)}` }))).code).toBe('HL7_TOO_LARGE'));
