import { adt, message, NTE, OBR, OBX, ORC, oru, PID, PV1, read, refusal, segment } from './kit.ts';

const base64 = (text) => Buffer.from(text).toString('base64');
const PDF = base64('%PDF-1.4 the printed report, whole');
const file = (fields) => OBX({ 2: 'ED', 3: 'RPT^Report^L', 5: `^AP^PDF^Base64^${PDF}`, 6: '', ...fields });
const CUT_NOTE = file({ 3: 'MAIL^Cover note^L', 5: '^TEXT^plain^Base64^RGVhc' });
const document = (trigger, ...content) =>
  message(`MDM^${trigger}`, PID(), segment('TXA', { 2: 'DS', 12: 'DOC-77' }), ...content);
const isMarked = (value) => JSON.stringify(value).includes('"error"');

describe('a number with a unit is a quantity', () => {
  test.each([
    ['ST', '6.8', 'mmol/L', { value: 6.8, unit: 'mmol/L' }],
    ['', '>6.8', 'mmol/L', { value: 6.8, comparator: '>' }],
    ['TX', '6.8', 'mmol/L', { value: 6.8 }],
    ['CE', '6.8', 'mmol/L', { value: 6.8 }],
    ['ST', '6.8 mmol/L', '', { value: 6.8, unit: 'mmol/L' }],
    ['NM', '6.8mmol/L', 'mmol/L', { value: 6.8 }],
    ['NM', '6,8', 'mmol/L', { value: 6.8 }],
  ])('typed "%s": %s in "%s"', (type, value, unit, quantity) =>
    expect(read(oru(OBX({ 2: type, 5: value, 6: unit }))).one('Observation').valueQuantity).toMatchObject(quantity),
  );

  test.each([
    ['0042', ''],
    ['1,250', 'mg/L'],
    ['6.8 mg/dL', 'mmol/L'],
    ['2+', 'mg/dL'],
    ['1:40', 'titre'],
  ])('but %s in "%s" stays text', (value, unit) =>
    expect(read(oru(OBX({ 2: 'ST', 5: value, 6: unit }))).one('Observation').valueString).toBe(value),
  );

  test('and a line of a longer text stays a line', () =>
    expect(
      read(oru(OBX({ 2: 'TX', 5: '6.8' }), OBX({ 2: 'TX', 5: 'haemolysed' }))).one('Observation').valueString,
    ).toBe('6.8\nhaemolysed'));
});

describe('a part that cannot be read', () => {
  const FAULTS = [
    ['a cut-off attachment', CUT_NOTE, 'OBX-5'],
    ['an answer that is no date', OBX({ 2: 'DT', 3: 'ONSET', 5: 'UNK', 6: '' }), 'OBX-5'],
    ['a time that is none', OBX({ 3: 'NA', 5: '140', 14: '20251345' }), 'OBX-14'],
    ['a number with no name', OBX({ 3: '', 5: '140' }), 'OBX-3'],
  ];

  test.each(FAULTS)('%s is marked, and the results of another order go through', (_, obx, position) => {
    const result = read(message('ORU^R01', PID(), OBR({ 3: 'FL0' }), obx, OBR(), OBX({ 5: '6.8' })));
    const [faulty, potassium] = result.all('Observation');
    expect([isMarked(faulty), isMarked(potassium), potassium.valueQuantity.value]).toEqual([true, false, 6.8]);
    expect(result.warned).toEqual([position]);
  });

  test.each(FAULTS)('%s does not hold back an admission', (_, obx) =>
    expect(read(adt('A01', PID(), PV1(), obx)).one('Encounter').status).toBe('in-progress'),
  );

  test.each(FAULTS)('%s refuses a message that has no other result', (_, obx, position) =>
    expect(refusal(oru(obx)).position).toBe(position),
  );

  test("a result with a bad time does not take its order's", () => {
    const [faulty] = read(oru(OBX({ 3: 'NA', 14: 'noon' }), OBX())).all('Observation');
    expect(faulty.effectiveDateTime).toBeUndefined();
  });

  test('a document goes through beside its broken cover note, and is refused where it is broken itself', () => {
    const { content } = read(document('T02', file(), CUT_NOTE)).one('DocumentReference');
    expect(content.map(({ attachment }) => attachment.data ?? isMarked(attachment))).toEqual([PDF, true]);
    expect(refusal(document('T02', CUT_NOTE, OBX())).code).toBe('HL7_BAD_DATA');
  });

  test('a vaccine is recorded without an amount that is no number', () => {
    const vaccine = read(message('VXU^V04', PID(), segment('RXA', { 3: '20250301', 5: '03^MMR^CVX', 6: 'half' }))).one(
      'Immunization',
    );
    expect([vaccine.status, isMarked(vaccine.doseQuantity)]).toEqual(['completed', true]);
  });
});

describe('withdrawals', () => {
  test.each([
    [{ 2: '0', 6: '0' }, 'not-done'],
    [{ 2: '0', 6: '0.0' }, 'not-done'],
    [{ 2: '0', 6: '0.5' }, 'completed'],
    [{ 2: '1', 6: '0' }, 'completed'],
    [{ 2: '0', 6: '0', 20: 'CP' }, 'completed'],
  ])('a vaccine with %j is %s', (fields, status) =>
    expect(
      read(message('VXU^V04', PID(), segment('RXA', { 3: '20250301', 5: '03^MMR^CVX', ...fields }))).one('Immunization')
        .status,
    ).toBe(status),
  );

  const text = (code, status = 'F') => OBX({ 2: 'TX', 3: code, 5: 'Some words', 6: '', 11: status });
  const mail = file({ 3: 'CORPSMAIL_PS', 5: `^TEXT^^Base64^${base64('Please delete it')}` });

  test.each([
    ['its file', [file({ 11: 'D' })], true],
    ['its file, under a covering mail', [file({ 11: 'D' }), mail], true],
    ['its file, after a covering mail', [mail, file({ 11: 'W' })], true],
    ['its file, before a remark', [file({ 11: 'D' }), text('NOTE')], true],
    ['all its lines', [text('A', 'D'), text('A', 'D')], true],
    ['one line', [text('A', 'D'), text('A')], false],
    ['one section', [text('A', 'D'), text('B')], false],
    ['a picture after its text', [text('A'), file({ 11: 'D' })], false],
    ['its file, for another', [file({ 11: 'D' }), file({ 3: 'NEW' })], false],
  ])('OBX-11 deletes %s', (_, content, isDeleted) => {
    const result = read(document('T04', ...content));
    const { status, content: kept } = result.one('DocumentReference');
    expect([status, kept.some(({ attachment }) => attachment.data)]).toEqual(
      isDeleted ? ['entered-in-error', false] : ['current', true],
    );
    expect(JSON.stringify(result.entry('DocumentReference').extension ?? []).includes('assumed')).toBe(!isDeleted);
  });
});

describe('ADD', () => {
  const joined = (first, ...more) => {
    const result = read(oru(OBX(), NTE(first), ...more.map((text) => `ADD|${text}`)));
    return [result.one('Observation').note[0].text, result.warned.length];
  };

  test('that holds a line of its own starts a line', () => {
    expect(joined('Repeat if above 6', '2 hours later')).toEqual(['Repeat if above 6\n2 hours later', 1]);
    expect(joined('repeat if high', 'and call', 'the ward')).toEqual(['repeat if high\nand call\nthe ward', 1]);
  });

  test('that goes on with a line cut for its length joins it, and says where that joins digits', () => {
    const words = 'the level was measured again '.repeat(9).trim();
    expect(joined(...words.match(/.{1,80}/g))).toEqual([words, 0]);
    expect(joined(`${words} 6`, '2 hours')).toEqual([`${words} 62 hours`, 1]);
  });

  test('joins a number and an attachment', () => {
    const number = read(oru('OBX|1|NM|NA||14', 'ADD|0|mmol/L|||||F'));
    expect([number.one('Observation').valueQuantity.value, number.warned]).toEqual([140, ['OBX']]);
    const pdf = read(
      oru(`OBX|1|ED|RPT||^AP^PDF^Base64^${PDF.slice(0, 9)}`, `ADD|${PDF.slice(9, 30)}`, `ADD|${PDF.slice(30)}||||||F`),
    );
    expect([pdf.one('DocumentReference').content[0].attachment.data, pdf.warned]).toEqual([PDF, []]);
  });
});

describe('a PDF in ZEF', () => {
  const ZEFS = [`ZEF|1|${PDF.slice(0, 21)}`, `ZEF|2|${PDF.slice(21)}`];

  test.each([
    ['after the results', oru(OBX(), ...ZEFS)],
    ['after an empty ED', oru(OBX(), file({ 5: '^AP^PDF^Base64^' }), ...ZEFS)],
    ['under an ORC alone', message('ORU^R01', PID(), ORC({ 1: 'RE' }), ...ZEFS)],
    ['in a document', document('T02', ...ZEFS)],
  ])('%s is a document', (_, input) => {
    const result = read(input, { report: true });
    expect(result.one('DocumentReference').content).toEqual([
      { attachment: { contentType: 'application/pdf', data: PDF } },
    ]);
    expect(result.unmapped.filter((position) => position.startsWith('ZEF'))).toEqual([]);
  });

  test('that is broken is named by its own position', () =>
    expect(read(oru(OBX(), `ZEF|1|${PDF.slice(0, 20)}!`)).warned).toEqual(['ZEF']));
});
