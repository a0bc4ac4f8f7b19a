import * as fc from 'fast-check';
import { parseExactJson, parseJson, visitObjects } from '../../lib/fhir/json.ts';

const roundTrip = (text) => JSON.stringify(parseExactJson(text));

test.each([
  '4.50',
  '100.0',
  '-0',
  '-0.0',
  '1e2',
  '1.0E-7',
  '0.0000001',
  '12345678901234567890',
  '0.12345678901234567890',
  '7',
])('%s keeps its digits', (number) => {
  for (const text of [`{"value":${number}}`, `[${number},[${number}]]`, `{"a":"\\"","b":{"c":${number}},"d":1}`])
    expect(roundTrip(text)).toBe(text);
  expect(roundTrip(`{\r\n "value" : ${number}\r\n}`)).toBe(`{"value":${number}}`);
});

test('any mix of numbers and of text that looks like them comes out as it went in', async () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,19})(\.[05]{1,19})?([eE][+-]?\d{1,3})?$/);
  const text = fc.array(fc.constantFrom('"', '\\', ':', '4.50', ',', '}', 'é', '-', 'x'.repeat(120)));
  const item = fc.oneof(
    number,
    text.map((parts) => JSON.stringify(parts.join(''))),
    fc.constantFrom('null', 'true', '{}'),
  );
  const property = fc.property(fc.array(item), (items) => {
    const json = `{${items.map((each, index) => `"k${index}":${each}`)}}`;
    expect(roundTrip(json)).toBe(json);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a large attachment full of escapes does not get in the way', () => {
  const json = `{"data":"${'ab\\n'.repeat(2_000_000)}","list":[${Array(100_000).fill('"a"')}],"value":1.10}`;
  expect(roundTrip(json) === json).toBe(true);
});

test('a byte order mark is skipped', () => {
  expect(parseJson(Buffer.from('\uFEFF{"a":1}'))).toEqual({ a: 1 });
  expect(roundTrip('\uFEFF{"a":1.0}')).toBe('{"a":1.0}');
});

test.each([
  '{"name":Okafor,"a":1.0}',
  '{"a":1.0,2.0:"Okafor"}',
  '{"a":1.0,"b":01.0}',
  '',
  Buffer.from([0x22, 0xff, 0x22]),
])('%s is refused without being quoted', (text) => {
  expect(() => parseExactJson(text)).toThrow(expect.objectContaining({ code: 'JSON_INVALID' }));
  expect(() => parseExactJson(text)).not.toThrow(/Okafor/);
});

test('endless nesting is refused', () => {
  const nested = (number) => `${'['.repeat(5000)}${number}${']'.repeat(5000)}`;
  expect(() => parseExactJson(nested('1.0'))).toThrow(/nested more than/);
  expect(() => parseExactJson(nested('1'))).toThrow(/nested more than/);
  expect(() => visitObjects(JSON.parse(nested('1')), () => {})).toThrow(/nested more than/);
});
