import { adt, extensionValues, lines, MSH, OBR, OBX, oru, PID, PV1, read, refusal } from './kit.ts';

const observation = (fields) => read(oru(OBX(fields))).one('Observation');
const MMOL = { unit: 'mmol/L', system: 'http://unitsofmeasure.org', code: 'mmol/L' };

describe('times', () => {
  const timeOf = (observed, sent = '20250312143000-0500', timezone = undefined) => {
    const out = read(lines(MSH('ORU^R01', { 7: sent }), PID(), OBR(), OBX({ 14: observed })), { timezone });
    return [out.one('Observation').effectiveDateTime, ...out.warned];
  };

  test.each([
    ['20240310081500+0530', '2024-03-10T08:15:00+05:30'],
    ['20240601233000-0700', '2024-06-01T23:30:00-07:00'],
    ['20240202101112.3456+0100', '2024-02-02T10:11:12.3456+01:00'],
    ['202403011000-0030', '2024-03-01T10:00:00-00:30'],
    ['202403011000-0330', '2024-03-01T10:00:00-03:30'],
    ['2024070111', '2024-07-01T11:00:00-05:00'],
    ['20240229-0800', '2024-02-29'],
    ['2024-07-01T11:30:05Z', '2024-07-01T11:30:05Z'],
  ])('%s', (sent, expected) => expect(timeOf(sent)).toEqual([expected]));

  test.each([
    ['the zone, where MSH-7 has no offset', '202401152300', '202401152305', ['2024-01-15T23:00:00-06:00']],
    ['a zone that agrees with MSH-7 knows the winter', '202501150900', undefined, ['2025-01-15T09:00:00-06:00']],
    ['a zone that disagrees yields', '202501150900', '202503121430+0100', ['2025-01-15T09:00:00+01:00']],
    ['MSH-7 settles a repeated hour', '202411030130', '202411030145-0600', ['2024-11-03T01:30:00-06:00']],
    ['a repeated hour', '202411030130', '202411030400', ['2024-11-03T01:30:00-05:00', 'OBX-14']],
    ['a skipped hour', '202403100230', '202403100400', ['2024-03-10T02:30:00-06:00', 'OBX-14']],
  ])('%s', (_, observed, sent, expected) => expect(timeOf(observed, sent, 'America/Chicago')).toEqual(expected));

  test('no instant is invented', () =>
    expect(refusal(lines(MSH('ADT^A01', { 7: '202401152305' }), PID())).message).toMatch(/--timezone/));

  test.each(['20230229', '202401012460', '2024010', 'today', '202401011200+1500'])(
    "a result's time of %s refuses it",
    (sent) =>
      expect(refusal(oru(OBX({ 14: sent })))).toMatchObject({
        code: 'HL7_BAD_TIME',
        position: 'OBX-14',
      }),
  );

  test.each([
    ['19840612^D', '1984-06-12'],
    ['198406', '1984-06'],
    ['1984', '1984'],
    ['198406122330-1100', '1984-06-12'],
    ['00000000', undefined],
  ])('a birth date of %s', (sent, expected) =>
    expect(read(adt('A08', PID({ 7: sent }))).one('Patient').birthDate).toBe(expected),
  );

  test('a period that runs backwards loses its end, with a warning', () => {
    const out = read(adt('A03', PID(), PV1({ 45: '202503110800' })));
    expect([out.one('Encounter').period, out.warned]).toEqual([{ start: '2025-03-12T08:00:00-05:00' }, ['PV1-45']]);
  });
});

describe('numbers', () => {
  test.each([
    ['007.40', '7.40'],
    ['.5', '0.5'],
    ['+3', '3'],
    ['4.10', '4.10'],
    ['5.', '5'],
    [' 6 ', '6'],
  ])('%s', (sent, digits) => expect(read(oru(OBX({ 5: sent }))).json).toContain(`"value":${digits},`));

  test.each(['1,500', 'TNP', '5^6', '1.2.3'])('%s in a number is kept as text, with its units', (sent) => {
    const out = read(oru(OBX({ 5: sent })));
    expect([out.one('Observation').valueString, out.warned]).toEqual([sent, ['OBX-5']]);
    expect(extensionValues(out.one('Observation'), 'units')).toEqual(['mmol/L']);
  });

  test.each([
    ['NM', '<5', { valueQuantity: { comparator: '<', value: 5, ...MMOL } }],
    ['SN', '<^0.01', { valueQuantity: { comparator: '<', value: 0.01, ...MMOL } }],
    ['SN', '<>^12', { valueString: '<>12' }],
    ['SN', '^1^:^64', { valueRatio: { numerator: { value: 1 }, denominator: { value: 64 } } }],
    ['SN', '>^1^:^64', { valueRatio: { numerator: { comparator: '>', value: 1 } } }],
    ['SN', '^3^-^5', { valueRange: { low: { value: 3, ...MMOL }, high: { value: 5, ...MMOL } } }],
    ['SN', '^2^+', { valueString: '2+' }],
    ['NR', '1^4', { valueRange: { low: { value: 1 }, high: { value: 4 } } }],
    ['DT', '20240105', { valueDateTime: '2024-01-05' }],
    ['TM', '0930', { valueTime: '09:30:00' }],
    ['CE', 'POS^Positive^L', { valueCodeableConcept: { coding: [{ code: 'POS', display: 'Positive' }] } }],
  ])('%s %s', (type, value, expected) => expect(observation({ 2: type, 5: value })).toMatchObject(expected));

  test('an equals sign is no comparator', () =>
    expect(observation({ 2: 'SN', 5: '=^12' }).valueQuantity).toEqual({ value: 12, ...MMOL }));

  test.each([
    ['>60', 60, undefined],
    ['<5', undefined, 5],
    ['-2.0-3.0', -2, 3],
    ['-5--1', -5, -1],
    ['3.5 - 5 mmol/L', 3.5, 5],
    ['70-110 mg/dL', undefined, undefined],
    ['1,000-2,000', undefined, undefined],
    ['negative', undefined, undefined],
  ])('the range %s', (sent, ...bounds) => {
    const [{ low, high, text }] = observation({ 7: sent }).referenceRange;
    expect([text, low?.value, high?.value]).toEqual([sent, ...bounds]);
  });

  test.each(['10\\S\\9/L', '10^9/L'])('the unit %s', (sent) =>
    expect(observation({ 6: sent }).valueQuantity).toEqual({ value: 4.2, unit: '10^9/L' }),
  );
});

test.each(['', 'XX'])('the value type "%s" gives a text and a warning', (type) => {
  const out = read(oru(OBX({ 2: type, 5: '12', 6: '' })));
  expect([out.one('Observation').valueString, out.warned]).toEqual(['12', ['OBX-2']]);
});

test('repeated answers are components, not one concept', () => {
  const { component } = observation({ 2: 'CWE', 5: 'A1^Rash^L~A2^Fever^L', 6: '' });
  expect(component.map((each) => each.valueCodeableConcept.coding.map(({ code }) => code))).toEqual([['A1'], ['A2']]);
});

test("code systems have their real URLs, and local ones are the sender's", () => {
  expect(observation({ 3: 'K^Culture \\T\\ count^L^2823-3^Potassium^LN' }).code.coding).toEqual([
    { system: 'https://wardwire.dev/fhir/CodeSystem/MERCY/L', code: 'K', display: 'Culture & count' },
    { system: 'http://loinc.org', code: '2823-3', display: 'Potassium' },
  ]);
});

describe('attachments', () => {
  const withData = (value) => oru(OBX({ 2: 'ED', 5: value, 6: '' }));

  test.each([
    ['^AP^PDF^Base64^JVBE\\X0D0A\\Ri0x', 'application/pdf', 'JVBERi0x', []],
    ['^TEXT^plain^Hex^4869', 'text/plain', 'SGk=', []],
    ['^TEXT^HTML^A^Hi', 'text/html', 'SGk=', []],
    ['^^^^JVBERi0xLjQK', 'application/octet-stream', 'JVBERi0xLjQK', ['OBX-5', 'OBX-5']],
  ])('%s', (value, contentType, data, warned) => {
    const out = read(withData(value));
    expect([out.follow(out.one('Observation').derivedFrom[0]).content, out.warned]).toEqual([
      [{ attachment: { contentType, data } }],
      warned,
    ]);
  });

  test('data that does not decode is refused', () =>
    expect(refusal(withData('^AP^PDF^Base64^not*base64')).code).toBe('HL7_BAD_DATA'));

  test('a document of 16 MB converts', () => {
    const data = Buffer.alloc(16_000_000, 'pdf').toString('base64');
    expect(read(withData(`^AP^PDF^Base64^${data}`)).one('DocumentReference').content[0].attachment.data === data).toBe(
      true,
    );
  });
});
