import { jest } from '@jest/globals';
import * as fc from 'fast-check';
import { explain, matches, parseCriteria, SubscriptionIndex } from '../../lib/index.ts';

const UCUM = 'http://unitsofmeasure.org';
const ucum = (value, code, comparator?) => ({ value, comparator, system: UCUM, code });
const observation = (valueQuantity) => ({ resourceType: 'Observation', valueQuantity });

/** What the criteria say, where the index and the explanation say the same. */
const finds = (text: string, resource: object): boolean => {
  const criteria = parseCriteria(text);
  const index = new SubscriptionIndex();
  index.add('only', criteria, 1);
  const isMatch = matches(criteria, resource);
  expect([index.match(resource).length === 1, explain(criteria, resource).matches]).toEqual([isMatch, isMatch]);
  return isMatch;
};
const findsQuantity = (value: string, quantity: object) =>
  finds(`Observation?value-quantity=${value}`, observation(quantity));

test.each([
  ['gt1500||g', ucum(1.6, 'kg'), true],
  [`gt1500|${UCUM}|g`, ucum(1.6, 'kg'), true],
  ['gt1500||g', ucum(1.5, 'kg'), false],
  ['lt2||kg', ucum(4, '[lb_av]'), true],
  ['ge450||10*9/L', ucum(450, '10*3/uL'), true],
  ['gt450||10*9/L', ucum(450, '10*3/uL'), false],
  ['gt100||/min', ucum(120, '{beats}/min'), true],
  ['gt100||1/min', ucum(2, '/s'), true],
  ['gt500||ng/mL', ucum(0.6, 'ug{FEU}/mL'), true],
  ['gt500||ng{FEU}/mL', ucum(0.6, 'mg{FEU}/L'), true],
  ['gt300||mg/d', ucum(0.4, 'g/(24.h)'), true],
  ['lt50||10*9/L', ucum(20, '10^3/mm3'), true],
  ['gt10||mm[Hg]', ucum(20, 'cm[H2O]'), true],
  ['1||ukat/L', ucum(60, 'U/L'), true],
  ['ge1500||g', ucum(1.5, 'kg', '<'), false],
  ['ge1500||g', ucum(1.5, 'kg', '<='), true],
  // The digits of the search value set its range, in its own unit.
  ['1.6||kg', ucum(1550, 'g'), true],
  ['1.6||kg', ucum(1650, 'g'), false],
  ['1600||g', ucum(1.61, 'kg'), false],
  ['ne1600||g', ucum(1.61, 'kg'), true],
  ['ap1000||g', ucum(1.1, 'kg'), true],
  ['gt38||Cel', ucum(100.5, '[degF]'), true],
  ['gt38||Cel', ucum(100.4, '[degF]'), false],
  ['ge38||Cel', ucum(100.4, '[degF]'), true],
  ['le0||Cel', ucum(32, '[degF]'), true],
  ['ge0||Cel', ucum(32, '[degF]'), true],
  ['98.6||[degF]', ucum(37, 'Cel'), true],
  ['le-40||[degF]', ucum(-40, 'Cel'), true],
  ['310.15||K', ucum(37, 'Cel'), true],
  // A unit without a system is converted only where it is plain, and the criteria name no system either.
  ['gt1500||g', { value: 1.6, unit: 'kg' }, true],
  [`gt1500|${UCUM}|g`, { value: 1.6, unit: 'kg' }, false],
  ['gt1500||g', { value: 1.6, system: 'urn:local', code: 'kg' }, false],
  ['gt1500|urn:local|g', ucum(1.6, 'kg'), false],
  ['gt1||L', { value: 5, unit: 'ML' }, false],
  ['lt500||ML', ucum(700, 'mL'), false],
])('%s finds %j: %s', (value, quantity, expected) => expect(findsQuantity(value, quantity)).toBe(expected));

test.each([
  ['g', 'm'],
  ['mg/dL', 'mmol/L'],
  ['mmol/L', 'meq/L'],
  ['mmol/L', '10*9/L'],
  ['%25', 'mmol/mol'],
  ['/[HPF]', '/[LPF]'],
  ['[IU]/L', 'm[IU]/L'],
  ['[IU]/L', '[CFU]/L'],
  ['/L', '[IU]/L'],
  ['nmol/L', '[pH]'],
  ['Pa', 'dB[SPL]'],
  ['K/h', 'Cel/h'],
  ['ng{FEU}/mL', 'ug{DDU}/mL'],
  ['10*9/L', '109/L'],
  ['10*9/L', '103/uL'],
  ['10*9/L', '10.9/L'],
  ['g.h', 'g/24.h'],
  ['L', 'ML'],
  ['g/L', 'Mg/dL'],
  ['kg', 'g/0'],
  ['kg', 'gram'],
  ['kg', 'm g'],
  ['kg', 'constructor'],
  ['kg', 'g/()'],
])('%s and %s never convert, and nothing is logged', (searched, sent) => {
  const log = jest.spyOn(console, 'log');
  const anything = (unit) => `ge0|${UCUM}|${unit},lt0|${UCUM}|${unit}`;
  expect(findsQuantity(anything(searched), ucum(5, sent))).toBe(false);
  expect(findsQuantity(anything(sent), ucum(5, decodeURIComponent(searched)))).toBe(false);
  expect(log).not.toHaveBeenCalled();
  log.mockRestore();
});

test('a value that equals the limit in another unit is on the limit', () => {
  // One of the first unit is `factor` times ten to the `power` of the second.
  const pairs = fc.constantFrom(
    ['kg', 'g', 1n, 3],
    ['mg/dL', 'g/L', 1n, -2],
    ['umol/L', 'mmol/L', 1n, -3],
    ['[lb_av]', 'kg', 45359237n, -8],
    ['[in_i]', 'cm', 254n, -2],
    ['h', 'min', 60n, 0],
  );
  const onTheLimit = (limit, unit, quantity) =>
    expect(['gt', 'ge', 'le', 'lt'].filter((prefix) => findsQuantity(`${prefix}${limit}||${unit}`, quantity))).toEqual([
      'ge',
      'le',
    ]);
  const scaled = fc.property(pairs, fc.bigInt(1n, 99_999n), ([from, to, factor, power], hundredths) => {
    const [value, limit] = [Number(`${hundredths}e-2`), Number(`${hundredths * factor}e${power - 2}`)];
    onTheLimit(limit, to, ucum(value, from));
    onTheLimit(value, from, ucum(limit, to));
  });
  const temperatures = fc.property(fc.integer({ min: -800, max: 1200 }), (tenths) => {
    const [celsius, fahrenheit] = [tenths / 10, (tenths * 18 + 3200) / 100];
    onTheLimit(celsius, 'Cel', ucum(fahrenheit, '[degF]'));
    onTheLimit(fahrenheit, '[degF]', ucum(celsius, 'Cel'));
  });
  for (const property of [scaled, temperatures]) fc.assert(property, { seed: 1, numRuns: 150 });
});

test('components, each end of a range, and sampled data are converted too', () => {
  const systolic = { code: { coding: [{ code: '8480-6' }] }, valueQuantity: ucum(24, 'kPa') };
  const pressure = { resourceType: 'Observation', component: [systolic] };
  expect(finds('Observation?component-code-value-quantity=8480-6$gt180||mm[Hg]', pressure)).toBe(true);
  const infant = { resourceType: 'Condition', onsetRange: { low: ucum(6, 'mo'), high: ucum(2, 'a') } };
  expect(['gt23', 'gt24'].map((age) => finds(`Condition?onset-age=${age}||mo`, infant))).toEqual([true, false]);
  const trace = { resourceType: 'Observation', valueSampledData: { origin: ucum(0, 'V'), factor: 0.001, data: '1 3' } };
  expect(['gt2', 'gt3'].map((peak) => finds(`Observation?value-quantity=${peak}||mV`, trace))).toEqual([true, false]);
});

test('an explanation tells a unit that does not convert from a number that does not fit', () => {
  const reasonFor = (quantity) =>
    explain(parseCriteria('Observation?value-quantity=gt7||mmol/L'), observation(quantity)).reasons[1].reason;
  expect(reasonFor(ucum(180, 'mg/dL'))).toMatch(/is a number in this unit, or in one that converts to it$/);
  expect(reasonFor(ucum(180, 'umol/L'))).toMatch(/does not fit$/);
});
