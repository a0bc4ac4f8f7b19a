import * as fc from 'fast-check';
import { MAX_MESSAGE_BYTES } from '../../lib/hl7v2/limits.ts';
import { parseMessage } from '../../lib/hl7v2/parse.ts';
import { MessageSplitter, splitBytes, splitMessages } from '../../lib/hl7v2/splitter.ts';
import { lines, MSH, NTE, PID } from '../convert/kit.ts';

const [A, B, C] = ['A', 'B', 'C'].map((id) =>
  lines(MSH('ORU^R01', { 10: id }), PID({ 5: 'Zoë' }), NTE('Levels\nMSH: 12\nFHS - 140')),
);
const frame = (text) => `\x0B${text}\x1C\r`;

const describePiece = ({ bytes, error }) => {
  try {
    return error?.code ?? parseMessage(bytes).header.get(10);
  } catch (refusal) {
    return refusal.code;
  }
};
const piecesOf = (text) => splitBytes(Buffer.from(text)).map(describePiece);

const FILES = {
  'one after another': A + B + C,
  'CRLF and blank lines': `\r\n${[A, B, C].join('\r').replaceAll('\r', '\r\n')}\x1A`,
  'frames with padding between them': [A, B, C].map(frame).join('\0\0'),
  'a byte order mark before a frame': `\uFEFF${[A, B, C].map(frame).join('')}`,
  'files joined with their byte order marks': [A, B, C].map((text) => `\uFEFF${text.trimEnd()}`).join(''),
  'frames that end in 1C alone': [A, B, C].map((text) => `\x0B${text}\x1C`).join(''),
  batches: `FHS|^~\\&|X\rBHS|^~\\&|X\r${A}${B}BTS|2\rBHS|^~\\&\r${C}BTS|1\rFTS|2`,
  'a batch in a frame': frame(`BHS|^~\\&\r${A}${B}${C}BTS|3`),
};

test.each(Object.entries(FILES))('%s', (_, text) => expect(piecesOf(text)).toEqual(['A', 'B', 'C']));

test('where the chunks end makes no difference', () =>
  fc.assert(
    fc.property(fc.constantFrom(...Object.values(FILES)), fc.integer({ min: 1, max: 90 }), (text, size) => {
      const bytes = Buffer.from(text);
      const splitter = new MessageSplitter();
      const pieces = [];
      for (let start = 0; start < bytes.length; start += size)
        pieces.push(...splitter.push(bytes.subarray(start, start + size)));
      expect([...pieces, ...splitter.end()]).toEqual(splitBytes(bytes));
    }),
    { seed: 1, numRuns: 300 },
  ));

test('a frame is given as soon as it ends, and not before', () => {
  const splitter = new MessageSplitter();
  expect(splitter.push(Buffer.from(`\x0B${A}`))).toEqual([]);
  expect(splitter.push(Buffer.from('\x1C\r')).map(describePiece)).toEqual(['A']);
});

test.each([
  ['a wrong count', `BHS|^~\\&\r${A}BTS|2\r`, ['A', 'HL7_BATCH_COUNT']],
  ['a frame that is cut short', `\x0B${A}${frame(B)}\x0B${C}`, ['HL7_OPEN_FRAME', 'B', 'HL7_OPEN_FRAME']],
  ['a start byte in a frame', frame(`${A}OBX|1|NM|NA||14\x0B0`) + frame(B), ['HL7_OPEN_FRAME', 'HL7_NO_HEADER', 'B']],
  ['a header inside a segment of a frame', frame(`${A}OBX|1|NM|NA||14\0${B}`), ['HL7_OPEN_FRAME', 'B']],
  ['padding between the messages of a frame', frame(`${A}\0\0${B}\uFEFF${C}`), ['A', 'B', 'C']],
  ['a start byte outside any frame', `${A}NTE|2||one\x0Btwo\r${B}`, ['A', 'B']],
  ['an end byte in a value', `${A}OBX|1|NM|NA||14\x1C0\r${B}`, ['HL7_OPEN_FRAME', 'HL7_NO_HEADER', 'B']],
  ['text before a message', `Export of March\n${A}`, ['HL7_NO_HEADER', 'A']],
  ['segments after a trailer', `${A}BTS|1\r${PID()}\r${B}`, ['A', 'HL7_NO_HEADER', 'B']],
  ['a broken header', `${A}MSH|broken\r${B}`, ['A', 'HL7_BAD_DELIMITERS', 'B']],
  ['nothing', '\r\n \n', []],
])('%s', (_, text, expected) => expect(piecesOf(text)).toEqual(expected));

test('an oversize message is refused without being kept, and the next is read', async () => {
  const filler = Buffer.alloc(MAX_MESSAGE_BYTES / 8, 'x');
  const pieces = await Array.fromAsync(
    splitMessages([Buffer.from(A), ...Array(9).fill(filler), Buffer.from(`\r${B}`)]),
  );
  expect(pieces.map(describePiece)).toEqual(['HL7_TOO_LARGE', 'B']);
  expect(pieces[0].bytes.length).toBeLessThan(10_000);
});

test('a UTF-16 file holds several messages too', async () => {
  const pieces = await Array.fromAsync(splitMessages([Buffer.from(`\uFEFF${A}${B}`, 'utf16le')]));
  expect(pieces.map(describePiece)).toEqual(['A', 'B']);
});
