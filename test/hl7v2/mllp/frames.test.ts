import * as fc from 'fast-check';
import { MAX_MESSAGE_BYTES } from '../../../lib/hl7v2/limits.ts';
import { FrameReader } from '../../../lib/hl7v2/mllp/frames.ts';

const read = (chunks) => {
  const reader = new FrameReader();
  return chunks
    .flatMap((chunk) => reader.push(Buffer.from(chunk)))
    .map(({ bytes, error }) => error?.code ?? bytes.toString());
};

test('frames are the same wherever the reads cut them, and whatever lies between them', () =>
  fc.assert(
    fc.property(
      fc.array(fc.string({ unit: fc.constantFrom('é', '漢', 'a', '\n', '\r') })),
      fc.constantFrom('\x1c\r', '\x1c\n', '\x1c\0', '\x1c\r\0\r\n'),
      fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 }),
      (payloads, ending, sizes) => {
        const stream = Buffer.from(payloads.map((payload) => `\x0b${payload}${ending}`).join(''));
        const chunks = [];
        for (let at = 0; at < stream.length; at += chunks.at(-1).length)
          chunks.push(stream.subarray(at, at + sizes[chunks.length % sizes.length]));
        expect(read(chunks)).toEqual(payloads);
      },
    ),
    { seed: 3, numRuns: 300 },
  ));

test('a frame that was cut short is never joined to the next', () => {
  expect(read(['\x0bMSH|^~|cut', '\x0bMSH|^~|two\x1c\r'])).toEqual(['HL7_OPEN_FRAME', 'MSH|^~|two']);
});

test('an end byte inside a value is known by the next byte, even in another read', () => {
  expect(read(['\x0bMSH|^~|14\x1c', '0|\x1c\r'])).toEqual(['HL7_OPEN_FRAME']);
});

test('a frame over the limit is refused without being kept, and the next is read', () => {
  const reader = new FrameReader();
  reader.push(Buffer.from('\x0bMSH|'));
  reader.push(Buffer.alloc(MAX_MESSAGE_BYTES, 'a'));
  expect(reader.heldBytes).toBe(4096);
  const [refused, next] = reader.push(Buffer.from('a\x1c\r\x0bMSH|two\x1c\r'));
  expect([refused.error.code, refused.bytes.toString('latin1', 0, 5), `${next.bytes}`]).toEqual([
    'HL7_TOO_LARGE',
    'MSH|a',
    'MSH|two',
  ]);
});
