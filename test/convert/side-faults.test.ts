import { createMemoryPipeline } from '../../lib/testing.ts';
import { adt, lines, MSH, message, NTE, OBR, OBX, ORC, oru, PID, PV1, read, refusal, segment } from './kit.ts';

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
    ['SN', '>^6,8', 'mmol/L', { value: 6.8, comparator: '>' }],
    ['ST', '>^6.8', 'mmol/L', { value: 6.8, comparator: '>' }],
    ['ST', '≥6.8', 'mmol/L', { value: 6.8, comparator: '>=' }],
    ['ST', '6.8 mmol/l', 'mmol/L', { value: 6.8 }],
    ['ST', '6.8', '^^^mmol/L', { value: 6.8, unit: 'mmol/L' }],
    ['ST', '120 mmHg', '', { value: 120, unit: 'mmHg' }],
  ])('typed "%s": %s in "%s"', (type, value, unit, quantity) =>
    expect(read(oru(OBX({ 2: type, 5: value, 6: unit }))).one('Observation').valueQuantity).toMatchObject(quantity),
  );

  test.each([
    ['0042', ''],
    ['1,250', 'mg/L'],
    ['6.8 mg/dL', 'mmol/L'],
    ['2+', 'mg/dL'],
    ['1:40', 'titre'],
    ['0042', 'U'],
    ['4711', 'N/A'],
    ['4711', '-'],
    ['20250301', 'YYYYMMDD'],
    ['12.3', 'weeks.days'],
    ['5 MU/L', 'mU/L'],
  ])('but %s in "%s" stays text', (value, unit) =>
    expect(read(oru(OBX({ 2: 'ST', 5: value, 6: unit }))).one('Observation').valueString).toBe(value),
  );

  test("a coded answer stays one beside the test's unit", () =>
    expect(
      read(oru(OBX({ 2: 'CWE', 5: '260415000', 6: 'copies/mL' }))).one('Observation').valueCodeableConcept,
    ).toEqual({ coding: [{ code: '260415000' }] }));

  test('a range may have decimal commas too', () =>
    expect(read(oru(OBX({ 7: '3,5-5,1' }))).one('Observation').referenceRange).toMatchObject([
      { low: { value: 3.5 }, high: { value: 5.1 }, text: '3,5-5,1' },
    ]));

  test('the lines after a number are its note, and a correction replaces both', async () => {
    const pipeline = await createMemoryPipeline({ config: {} });
    const typed = (fields) => OBX({ 2: 'ST', 14: '202503121005', ...fields });
    const results = () => pipeline.all('Observation').map(({ valueQuantity, note }) => [valueQuantity.value, note]);
    await pipeline.send(oru(typed({ 5: '6.8' }), typed({ 5: 'haemolysed', 6: '', 14: '' })));
    expect(results()).toEqual([[6.8, [{ text: 'haemolysed' }]]]);
    const header = MSH('ORU^R01', { 7: '20250312150000-0500', 10: 'M2' });
    await pipeline.send(lines(header, PID(), OBR({ 25: 'C' }), typed({ 5: '4.1', 11: 'C' })));
    expect(results()).toEqual([[4.1, undefined]]);
  });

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

  test('a whole cover note does not make up for a broken document', () => {
    const content = [file({ 5: '^AP^PDF^Base64^JVBE!' }), file({ 3: 'MAIL^Cover note^L' })];
    for (const input of [document('T02', ...content), oru(...content)])
      expect(refusal(input).code).toBe('HL7_BAD_DATA');
  });

  test("an order's bad time spoils only the results that have none of their own", () => {
    const order = OBR({ 3: 'FL0', 7: 'UNK' });
    const result = read(message('ORU^R01', PID(), order, OBX({ 3: 'NA' }), OBX({ 14: '202503121005' }), OBR(), OBX()));
    expect(result.all('DiagnosticReport').map(isMarked)).toEqual([true, false]);
    expect(result.all('Observation').map(isMarked)).toEqual([true, false, false]);
    expect(refusal(message('ORU^R01', PID(), order, OBX())).position).toBe('OBR-7');
  });

  test("a participant's bad time does not hold back the appointment", () => {
    const sch = segment('SCH', { 1: 'A1', 11: '^^^202503121000^202503121030', 25: 'Booked' });
    const result = read(message('SIU^S12', sch, PID(), 'RGS|1', segment('AIP', { 3: '7^Ash', 6: 'TBD' })));
    expect([result.one('Appointment').status, result.warned]).toEqual(['booked', ['AIP-6']]);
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
    ['a discovery report', [file({ 3: 'RPT^Discovery report', 11: 'D' })], true],
    ['a consultation by email', [file({ 3: 'EC^Email consultation', 11: 'D' })], true],
    ['the section before a recovery note', [text('A', 'D'), text('B^Recovery note')], false],
    ['its file, for a corrected text', [file({ 11: 'D' }), text('NEW', 'C')], false],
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

  test('an edit that deletes a later line alone withdraws no document', () => {
    const result = read(document('T08', OBX({ 1: '3', 2: 'TX', 5: 'Some words', 6: '', 11: 'D' })));
    expect([result.one('DocumentReference').status, result.warned]).toEqual(['current', ['OBX-11']]);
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

  test.each([
    ['Repeat if above 6.', '2 hours later'],
    ['Repeat if above 6', '.5 hours later'],
    ['Phoned to', 'ICU'],
  ])('starts a line between "%s" and "%s"', (first, second) =>
    expect(joined(first, second)).toEqual([`${first}\n${second}`, 1]),
  );

  test('after a finished segment goes on with its text', () => {
    const result = read(oru(OBX({ 2: 'TX', 5: 'above 6', 6: '' }), 'ADD|2 hours', 'NTE|1||above 7|RE', 'ADD|3 hours'));
    expect(result.one('Observation')).toMatchObject({
      status: 'final',
      valueString: 'above 6\n2 hours',
      note: [{ text: 'above 7\n3 hours' }],
    });
  });

  test('joins a number that is typed as a string', () => {
    const result = read(oru('OBX|1|ST|NA||1', 'ADD|40|mmol/L|||||F'));
    expect([result.one('Observation').valueQuantity.value, result.warned]).toEqual([140, ['OBX']]);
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
    ['written as an ED', oru(OBX(), `ZEF|1|^AP^PDF^Base64^${PDF}`)],
    ['with no number', oru(OBX(), `ZEF|${PDF}`)],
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
