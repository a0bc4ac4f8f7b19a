import { MAX_MESSAGE_BYTES } from '../../lib/hl7v2/limits.ts';
import { parseMessage } from '../../lib/hl7v2/parse.ts';
import { lines, MSH, NTE, OBX, PID, segment } from '../convert/kit.ts';

const parse = (text, encoding = 'utf8') => parseMessage(Buffer.from(text, encoding));
const noteOf = (raw, header = MSH('ORU^R01')) => {
  const message = parse(lines(header, NTE(raw)));
  return { text: message.find('NTE').text(3), warned: message.warnings.map(({ position }) => position) };
};
const codeOf = (run) => {
  try {
    run();
  } catch (error) {
    return error.code;
  }
};

describe('escapes', () => {
  test.each([
    ['a\\F\\b\\S\\c\\T\\d\\R\\e\\P\\', 'a|b^c&d~e#'],
    ['\\E\\R\\E\\', '\\R\\'],
    ['Fasting\\X000d\\\\X0A\\Repeat in May', 'Fasting\nRepeat in May'],
    ['\\XC2\\\\XB5\\g', 'µg'],
    ['\\H\\High\\N\\\\.br\\next\\.sp 2\\\\.in+4\\last\\.sk 2\\word', 'High\nnext\n\nlast  word'],
    ['one~two', 'one\ntwo'],
  ])('%s', (raw, text) => expect(noteOf(raw)).toEqual({ text, warned: [] }));

  test.each(['Disc L4\\5 left', 'C:\\temp\\new', 'a \\Zlocal\\ b', 'Liver & spleen ^ kidney'])(
    '%s is kept, with a warning',
    (raw) => expect(noteOf(raw)).toEqual({ text: raw, warned: ['NTE-3'] }),
  );

  test('a stray backslash does not hide the escape after it', () =>
    expect(noteOf('L4\\5 \\T\\ S1').text).toBe('L4\\5 & S1'));

  test("hex is read in the message's character set, and never guessed", () => {
    expect(noteOf('\\XB5\\g', MSH('ORU^R01', { 18: '8859/1' })).text).toBe('µg');
    expect(codeOf(() => noteOf('\\XB5\\g'))).toBe('HL7_BAD_CHARSET');
  });
});

describe('delimiters', () => {
  test('any signs will do, and escapes decode to them', () => {
    const message = parse('MSH:;~?&:LAB:EAST:::20240301::ADT;A08:7:P:2.3\rPID:::7;;;EAST::A?F?B;C|D');
    expect([1, 2].map((part) => message.find('PID').field(5).get(part))).toEqual(['A:B', 'C|D']);
  });

  test('a fifth encoding character separates nothing', () =>
    expect(noteOf('Apt #4', MSH('ORU^R01', { 2: '^~\\&#' })).text).toBe('Apt #4'));

  test('one that MSH-2 leaves out is text', () =>
    expect(noteOf('Mill & Weir\\T\\', MSH('ORU^R01', { 2: '^~' }))).toEqual({ text: 'Mill & Weir\\T\\', warned: [] }));

  test.each(['MSH|^^\\&|A', 'MSH||A', 'MSH|broken', 'MSH'])('%s is refused', (text) =>
    expect(codeOf(() => parse(text))).toBe('HL7_BAD_DELIMITERS'),
  );
});

describe('lines', () => {
  const clean = lines(MSH('ORU^R01'), PID(), OBX(), NTE('Seen'));

  test.each([
    ['LF', clean.replaceAll('\r', '\n')],
    ['CRLF and blank lines', `\r\n${clean.replaceAll('\r', '\r\n\r\n')}`],
    ['mixed ends', clean.replace('\rOBX', '\nOBX')],
    ['a byte order mark and a frame', `\uFEFF\x0B${clean}\x1C\r`],
    ['indentation', clean.replaceAll('\r', '\r  ')],
    ['a name in lower case', clean.replace('OBX', 'obx')],
    ['batch segments', `FHS|^~\\&\rBHS|^~\\&\r${clean}BTS|1\rFTS|1`],
    ['an ADD segment', clean.replace('Seen', 'Se\rADD|en')],
  ])('%s', (_, text) => expect(parse(text).text).toBe(clean.trimEnd()));

  test.each(['\r', '\n', '\r\n'])('a raw line break in a text is data where %j ends segments', (end) => {
    const message = parse(
      [MSH('ORU^R01'), OBX({ 2: 'TX', 5: 'Result:\nNEG' }), NTE('Haemolysed\n\nPID\nPlease resend')].join(end),
    );
    expect(message.segments.map(({ name }) => name)).toEqual(['MSH', 'OBX', 'NTE']);
    expect([message.find('OBX').text(5), message.find('OBX').get(11)]).toEqual(['Result:\nNEG', 'F']);
    expect(message.find('NTE').text(3)).toBe('Haemolysed\n\nPID\nPlease resend');
  });

  test('a wrapped identifier is refused', () =>
    expect(codeOf(() => parse(clean.replace('4711', '47\r11')))).toBe('HL7_BAD_SEGMENT'));

  test.each(['PID|1||12\rA45||Quill', 'PID|1||12\rZ45||Quill', 'PID|1||7\rMRG|12\rABC'])(
    'so is one whose rest looks like a segment: %j',
    (segments) => expect(codeOf(() => parse(`MSH|^~\\&|A\r${segments}\r`))).toBe('HL7_BAD_SEGMENT'),
  );

  test.each(['PID|1||12\rZPD|1', 'PID|1||12||Quill\rA45|1'])('but a site may add a segment: %j', (segments) =>
    expect(parse(`MSH|^~\\&|A\r${segments}\r`).segments).toHaveLength(3),
  );

  test.each([clean + clean, clean.trimEnd() + clean])('two messages are never read as one', (text) =>
    expect(codeOf(() => parse(text))).toBe('HL7_SEVERAL_MESSAGES'),
  );
});

describe('character sets', () => {
  const nameIn = (charset, hex, facility = 'MERCY') =>
    parse(
      lines(
        MSH('ADT^A08', { 4: facility, 18: charset }),
        PID({ 5: `${Buffer.from(hex, 'hex').toString('latin1')}^X` }),
      ),
      'latin1',
    )
      .find('PID')
      .get(5);

  test.each([
    ['UNICODE UTF-8', '4272c3bc636bc3a4', 'Brückä'],
    ['8859/1', '4272fc636be4', 'Brückä'],
    ['8859/2', 'a3f364bc', 'Łódź'],
    ['8859/5', 'bcd8e0', 'Мир'],
    ['8859/15', 'bc', 'Œ'],
    ['KS X 1001', 'b1e8', '김'],
    // In each of these a character's second byte is a delimiter.
    ['BIG-5', 'b35ca57c', '許四'],
    ['GB 18030-2000', '817c', '亅'],
    ['Shift_JIS', '837c835c835e', 'ポソタ'],
    ['~ISO IR87', '1b2442467c4b5c1b2842', '日本'],
  ])('%s', (charset, hex, name) => expect(nameIn(charset, hex)).toBe(name));

  test('a delimiter byte inside a character of the header does not hide MSH-18', () =>
    expect(nameIn('BIG-5', 'b35c', '\xa5\x7c')).toBe('許'));

  test('ISO 2022 switches may be escapes', () =>
    expect(nameIn('~ISO IR87', Buffer.from('\\M2442\\;3ED\\C2842\\').toString('hex'))).toBe('山田'));

  test('UTF-16 is known by sight', () => {
    const little = Buffer.from(lines(MSH('ADT^A08'), PID({ 5: 'Zoë' })), 'utf16le');
    for (const bytes of [little, Buffer.from(little).swap16()])
      expect(parseMessage(bytes).find('PID').get(5)).toBe('Zoë');
  });

  test.each(['', 'ASCII', 'KLINGON'])('bytes that MSH-18 "%s" does not explain are refused', (charset) =>
    expect(codeOf(() => nameIn(charset, 'b567'))).toBe('HL7_BAD_CHARSET'),
  );

  test('an unknown name is only a warning where the message is ASCII', () =>
    expect(parse(MSH('ADT^A08', { 18: 'KLINGON' })).warnings).toMatchObject([{ position: 'MSH-18' }]));
});

test('the null marker is no value, and differs from an empty field', () => {
  const pid = parse(lines(MSH('ADT^A08'), segment('PID', { 1: '""', 2: '""^""', 3: '""^x', 5: 'y' }))).find('PID');
  expect([1, 2, 3, 4].map((number) => [pid.get(number), pid.isNull(number)])).toEqual([
    [undefined, true],
    [undefined, true],
    [undefined, false],
    [undefined, false],
  ]);
});

test('size, segments and repetitions have limits', () => {
  const header = MSH('ADT^A08');
  expect(codeOf(() => parseMessage(Buffer.alloc(MAX_MESSAGE_BYTES + 1, header)))).toBe('HL7_TOO_LARGE');
  expect(codeOf(() => parse(header + '\rZZZ|'.repeat(250_000)))).toBe('HL7_TOO_LARGE');
  expect(codeOf(() => noteOf('~'.repeat(500_001)))).toBe('HL7_TOO_LARGE');
});
