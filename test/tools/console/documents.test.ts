import { showRecord } from '../../../lib/tools/console/documents/record.ts';

const HEADER = 'MSH|^~\\&|LAB|NORTH|||20260101120000+0000||ORU^R01|M1|P|2.5.1';

const show = (value, rest = {}) => showRecord({ value, encoding: 'utf8', bytes: value.length, ...rest }).document;

const fieldAt = ({ segments }, position) =>
  segments.flatMap(({ fields }) => fields).find((field) => field.position === position);

const bundleOf = (...resources) =>
  `{"resourceType":"Bundle","entry":[${resources.map((each) => `{"fullUrl":"urn:x","resource":${each}}`)}]}`;

describe('a message', () => {
  test.each(['\r', '\n', '\r\n'])('has its fields and components named, with the line end %j', (end) => {
    const shown = show([HEADER, 'PID|1||7^^^NORTH^MR~8||DOE^JO', 'OBX|1|NM', 'OBX|2|CE|||X^Ex', 'ZPI|own'].join(end));
    expect(fieldAt(shown, 'MSH-10')).toMatchObject({ name: 'Message Control ID', raw: 'M1' });
    expect(fieldAt(shown, 'MSH-2')).toMatchObject({ raw: '^~\\&', repetitions: [] });
    expect(fieldAt(shown, 'PID-3').repetitions).toEqual([
      [
        { number: 1, name: 'ID Number', raw: '7' },
        { number: 4, name: 'Assigning Authority', raw: 'NORTH' },
        { number: 5, name: 'Identifier Type Code', raw: 'MR' },
      ],
      [{ number: 1, name: 'ID Number', raw: '8' }],
    ]);
    expect(fieldAt(shown, 'OBX-5 (OBX 2)').repetitions[0][1]).toEqual({ number: 2, name: 'Text', raw: 'Ex' });
    expect(fieldAt(shown, 'ZPI-1')).toMatchObject({ name: undefined, raw: 'own' });
  });

  test('shows an empty field only where it is at fault', () => {
    const record = { value: `${HEADER}\rPID|1||||DOE`, encoding: 'utf8' };
    expect(fieldAt(showRecord(record).document, 'PID-3')).toBeUndefined();
    expect(fieldAt(showRecord(record, 'PID-3').document, 'PID-3')).toMatchObject({
      name: 'Patient Identifier List',
      raw: '',
    });
  });

  test('is split by its own delimiters', () => {
    const shown = show('MSH#$~\\&#LAB\rPID#1####DOE$JO^ANN');
    expect(fieldAt(shown, 'PID-5').repetitions[0][1]).toEqual({ number: 2, name: 'Given Name', raw: 'JO^ANN' });
  });

  test.each([
    ['names', '||||||8859/1'],
    ['does not name', ''],
  ])('is readable in Latin-1 that it %s', (_, charset) => {
    expect(fieldAt(show(`${HEADER}${charset}\rPID|1||||MUÑOZ`, { encoding: 'latin1' }), 'PID-5').raw).toBe('MUÑOZ');
  });

  test('is shown as text where it does not parse', () => {
    expect(show(`${HEADER}\rstray text`)).toEqual({ kind: 'text', text: `${HEADER}\nstray text` });
  });

  test('says how much is left out', () => {
    const shown = show([HEADER, `NTE|1||${'x'.repeat(5000)}`, ...Array(600).fill('NTE|1')].join('\r'));
    expect(fieldAt(shown, 'NTE-3').raw).toMatch(/^x{1000}… \(4,000 more characters\)$/);
    expect(shown.segments.length + shown.omitted).toBe(602);
  });
});

describe('a bundle', () => {
  const OBSERVATION = '{"resourceType":"Observation","code":{"coding":[{"display":"Potassium"}]},"value":4.10}';
  const PATIENT = '{"resourceType":"Patient","name":[{"family":"DOE","given":["JO"]}]}';

  test('is listed by entry, and its decimals keep their digits', () => {
    const { entries } = show(bundleOf(OBSERVATION, PATIENT));
    expect(entries.map(({ type, summary }) => `${type} ${summary}`)).toEqual([
      'Bundle ',
      'Observation Potassium',
      'Patient DOE, JO',
    ]);
    expect(entries[1].json).toContain('"value": 4.10');
  });

  test('that was cut short keeps its whole entries', () => {
    const { entries } = show(bundleOf(PATIENT, OBSERVATION).slice(0, -20), { isTruncated: true });
    expect(entries.map(({ type }) => type)).toEqual(['Bundle', 'Patient']);
  });

  test.each(['null', '[1]', '{"a":', '', `{"resourceType":"Basic","a":${'['.repeat(50_000)}${']'.repeat(50_000)}}`])(
    'is shown as text where it is none (%#)',
    (json) => expect(show(json).kind).toBe('text'),
  );
});

test.each([
  ['one field', `${HEADER}\rOBX|1|ED|||^^^Base64^${'A'.repeat(3e6)}`],
  ['repetitions', `${HEADER}\rPID|1||${'1^2~'.repeat(7e5)}`],
  ['segments', `${HEADER}${'\rOBX|1|NM|1^A^LN||1'.repeat(1e5)}`],
  ['components', `${HEADER}${`\rPID${`|${'1^2^3~'.repeat(30)}`.repeat(40)}`.repeat(400)}`],
  ['entries', bundleOf(...Array(5e4).fill('{"resourceType":"Basic"}'))],
  ['text', 'x'.repeat(3e6)],
])('a record with megabytes of %s becomes a small answer', (_, value) => {
  expect(JSON.stringify(show(value)).length).toBeLessThan(500_000);
});
