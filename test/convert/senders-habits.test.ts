import { adt, extensionValues, message, NTE, OBR, OBX, ORC, oru, PID, PV1, read, refusal } from './kit.ts';

const textIn = ({ content }) => Buffer.from(content[0].attachment.data, 'base64').toString();

test.each([
  ['kg/m^2', { unit: 'kg/m^2' }],
  ['mL/min/1.73m^2', { unit: 'mL/min/1.73m^2' }],
  ['cells/mm^3', { unit: 'cells/mm^3' }],
  ['*10^9/L', { unit: '*10^9/L' }],
  ['10^3/uL^^L', { unit: '10^3/uL', code: '10^3/uL' }],
  ['10*3/uL^10^3/uL^UCUM', { unit: '10^3/uL', code: '10*3/uL', system: 'http://unitsofmeasure.org' }],
  ['10*3/uL^10*3/uL^UCUM', { unit: '10*3/uL', code: '10*3/uL' }],
  ['mg/(24.h)^24 hour total^UCUM', { unit: '24 hour total', code: 'mg/(24.h)' }],
])('the unit %s keeps its power', (sent, units) =>
  expect(read(oru(OBX({ 6: sent }))).one('Observation').valueQuantity).toMatchObject(units),
);

test("an abnormal flag on a later line is the text's too", () => {
  const out = read(oru(...['N', 'AA', 'N'].map((flag) => OBX({ 2: 'TX', 8: flag }))));
  expect(out.one('Observation').interpretation.map(({ coding }) => coding[0].code)).toEqual(['N', 'AA']);
});

test('texts in other units are other results', () =>
  expect(
    read(oru(OBX({ 2: 'ST', 5: 'trace' }), OBX({ 2: 'ST', 5: '2+', 6: 'mg/dL' })))
      .all('Observation')
      .map(({ valueString }) => valueString),
  ).toEqual(['trace', '2+']));

test.each([
  ['cut into several OBX', ['^AP^PDF^Base64^JVBERi', '^AP^PDF^Base64^0xLjQ='], '%PDF-1.4'],
  ['with a component too few', ['^PDF^Base64^JVBERi0xLjQ='], '%PDF-1.4'],
  ['with a bare caret', ['^TEXT^plain^A^area 4 cm^2, no mass'], 'area 4 cm^2, no mass'],
])('a document %s is whole', (_, values, text) => {
  const out = read(oru(...values.map((value, index) => OBX({ 2: 'ED', 4: index, 5: value }))));
  expect([textIn(out.one('DocumentReference')), out.all('Observation').length]).toEqual([text, 1]);
});

test('a text that is too long for a FHIR string is a document', () => {
  const text = 'x'.repeat(2 ** 20 + 1);
  const out = read(oru(OBX({ 2: 'TX', 5: text })));
  expect([out.one('Observation').valueString, textIn(out.one('DocumentReference')) === text]).toEqual([
    undefined,
    true,
  ]);
});

test("a device's reports that are all number 1 are told apart by their time", () => {
  const at = (time) => read(message('ORU^R01', PID(), OBR({ 2: '', 3: '1', 7: time }), OBX())).url('Observation');
  expect(at('202503121000')).not.toBe(at('202503121100'));
  expect(at('202503121000')).toBe(at('20250312100000-0500'));
});

test.each(['TQ1|||Q4H PRN', 'TQ1|||Q4H~PRN', 'TQ1|||Q4H||||||R~PRN'])('%s is as needed', (tq1) =>
  expect(
    read(message('RDE^O11', PID(), ORC(), 'RXE||1^Drug|5||mg', tq1)).one('MedicationRequest').dosageInstruction,
  ).toMatchObject([{ asNeededBoolean: true, timing: { repeat: { period: 4 } } }]),
);

test('a month with a hyphen is no offset', () =>
  expect(read(adt('A08', PID({ 7: '1984-06' }))).one('Patient').birthDate).toBe('1984-06'));

test('a zone that is at UTC agrees with Z, and knows its summer', () => {
  const text = oru(OBX({ 14: '202407011200' })).replace('20250312143000-0500', '20250112143000Z');
  expect(read(text, { timezone: 'Europe/London' }).one('Observation').effectiveDateTime).toBe(
    '2024-07-01T12:00:00+01:00',
  );
});

test('a county alone does not replace the address', () =>
  expect(read(adt('A08', PID({ 12: 'COOK' }))).one('Patient').address).toBeUndefined());

test.each([
  [
    'a swap with both visits after both patients',
    adt('A17', PID(), PID({ 3: '5822' }), PV1(), PV1({ 19: 'V901' })),
    'PV1-19 (PV1 2)',
  ],
  ['the first part of a report', oru(OBX({ 2: 'TX', 5: 'No evidence of' }), 'DSC|NEXT1'), 'DSC-1'],
])('%s is refused', (_, text, position) => expect(refusal(text).position).toBe(position));

test('a note is kept wherever it stands', () => {
  const texts = (notes) => notes.map(({ text }) => text);
  const DIAGNOSIS = ['DG1|1||R50^^I10', NTE('On warfarin')];
  const order = read(message('ORM^O01', NTE('Resent'), PID(), ORC(), OBR(), ...DIAGNOSIS, OBX(), NTE('Asked twice')));
  const notes = [
    extensionValues(order.one('MessageHeader'), 'note'),
    order.one('ServiceRequest').note,
    order.one('Observation').note,
    read(message('RDE^O11', PID(), ORC(), 'RXE||1^Drug', ...DIAGNOSIS)).one('MedicationRequest').note,
    read(adt('A08', PID(), PV1(), ...DIAGNOSIS)).one('Condition').note,
  ];
  expect(notes.flatMap(texts)).toEqual(['Resent', 'On warfarin', 'Asked twice', 'On warfarin', 'On warfarin']);
});

test('a flag in lower case is the standard one, and a tilde in a range stays', () =>
  expect(read(oru(OBX({ 7: '~5', 8: 'hh' }))).one('Observation')).toMatchObject({
    interpretation: [{ coding: [{ code: 'HH' }] }],
    referenceRange: [{ text: '~5' }],
  }));

test('a document that is nothing but Base64 is not lost', () => {
  const text = 'report '.repeat(20);
  expect(textIn(read(oru(OBX({ 2: 'ED', 5: Buffer.from(text).toString('base64') }))).one('DocumentReference'))).toBe(
    text,
  );
});

test('a severity in words counts', () =>
  expect(read(adt('A08', PID(), 'AL1|1||^Latex|Severe')).one('AllergyIntolerance').criticality).toBe('high'));

test('a text between the pieces of a document stays as it is', () => {
  const piece = (data) => OBX({ 2: 'ED', 5: `^AP^PDF^Base64^${data}` });
  const out = read(oru(piece('JVBERi'), OBX({ 2: 'TX', 3: 'T', 5: 'Normal' }), piece('0xLjQ=')));
  expect([textIn(out.one('DocumentReference')), out.all('Observation')[1].valueString]).toEqual(['%PDF-1.4', 'Normal']);
});
