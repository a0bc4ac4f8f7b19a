import { isAscii } from 'node:buffer';
import { PermanentError } from '../core/errors.ts';
import { decode, findCharset, isRecodedAsUtf8, wideCharsetOf } from './charsets.ts';
import { MAX_MESSAGE_BYTES, tooLarge } from './limits.ts';
import { Message } from './message.ts';
import type { Segment } from './segment.ts';

/** Gives the WHATWG name of the character set that overrides MSH-18 for this sender, if there is one. */
type CharsetOverride = (header: Segment) => string | undefined;

const ESC = 0x1b;
const MAX_HEADER_BYTES = 16_384;
// biome-ignore lint/suspicious/noControlCharactersInRegex: MLLP frames with control characters
const BEFORE_HEADER = /^(?:[\s\0\x0B\x1C]|\xEF\xBB\xBF|[FB]HS[^\r\n]*[\r\n])*(?=MSH)/;
/** White space, NUL, the end of an MLLP frame and the end of a DOS file. */
const PADDING = new Set([0x00, 0x09, 0x0a, 0x0d, 0x1a, 0x1c, 0x20]);

const withoutFraming = (bytes: Buffer): Buffer => {
  const isBare = bytes[0] === 0x4d && bytes[1] === 0x53 && bytes[2] === 0x48;
  const start = isBare ? 0 : BEFORE_HEADER.exec(bytes.toString('latin1', 0, MAX_HEADER_BYTES))?.[0].length;
  if (start === undefined)
    throw new PermanentError('HL7_NO_HEADER', 'MSH: this is not an HL7 v2 message, which begins with MSH', {
      position: 'MSH',
    });
  let end = bytes.length;
  while (PADDING.has(bytes[end - 1] as number)) end--;
  return bytes.subarray(start, end);
};

/** MSH alone, read well enough to tell the sender and the character set before the rest can be decoded. */
const readHeader = (bytes: Buffer): Segment => {
  const start = bytes.subarray(0, MAX_HEADER_BYTES);
  const line = start.subarray(0, /[\r\n]|$/.exec(start.toString('latin1'))?.index);
  const text = line.includes(ESC) ? undefined : decode(line, 'utf-8');
  return new Message(text ?? line.toString('latin1'), text ? 'utf-8' : 'latin1').header;
};

/** The header of a message that may be faulty further on. */
export const parseHeader = (input: Uint8Array | string): Segment => readHeader(withoutFraming(Buffer.from(input)));

/** Undefined where MSH-18 names a character set that is not known. */
const declaredCharset = (header: Segment): string | undefined => {
  // Later repetitions name the sets that ISO 2022 switches to, and its decoder reads the first as well.
  const declared = header.map(18, (name) => findCharset(name.text() ?? 'utf-8') ?? '') ?? [];
  const charset = declared.includes('iso-2022-jp') ? 'iso-2022-jp' : declared[0];
  if (charset) return charset;
  // A multi-byte character in MSH can hold the byte of the field separator, which pushes MSH-18 to the right.
  if (header.message.charset !== 'utf-8')
    for (let number = 19; number < 30; number++) {
      const pushed = findCharset(header.raw(number).split('~').at(-1) ?? '');
      if (pushed) return pushed;
    }
  return charset === undefined ? 'utf-8' : undefined;
};

/** HL7 may spell the switches of ISO 2022 as `\Cxxyy\` and `\Mxxyyzz\`. */
const withRawSwitches = (bytes: Buffer): Buffer =>
  Buffer.from(
    bytes
      .toString('latin1')
      .replace(/\\[CM](2[48](?:[0-9A-F]{2}){1,2})\\/g, (_, hex) => `\x1B${Buffer.from(hex, 'hex').toString('latin1')}`),
    'latin1',
  );

const undecodable = (charset: string): PermanentError =>
  new PermanentError(
    'HL7_BAD_CHARSET',
    `MSH-18: the message is not ${charset} text: name its character set in MSH-18, the feed's charset or --charset`,
    { position: 'MSH-18' },
  );

const parseWide = (bytes: Buffer, charset: string): Message => {
  const text = decode(bytes, charset);
  if (text === undefined || text.startsWith('\0')) throw undecodable(charset);
  return new Message(withoutFraming(Buffer.from(text)).toString(), charset);
};

/** Reads one message, with or without its MLLP frame, batch segments or byte order mark. */
export const parseMessage = (input: Uint8Array | string, override?: CharsetOverride): Message => {
  if (input.length > MAX_MESSAGE_BYTES) throw tooLarge();
  if (typeof input === 'string') return new Message(withoutFraming(Buffer.from(input)).toString(), 'utf-8');
  const framed = Buffer.isBuffer(input) ? input : Buffer.from(input.buffer, input.byteOffset, input.length);
  const wide = wideCharsetOf(framed);
  if (wide) return parseWide(framed, wide);

  const bytes = withoutFraming(framed);
  const isPlain = isAscii(bytes) && !bytes.includes(ESC);
  // Nearly every message is ASCII, which reads the same in each character set, and so is parsed only once.
  const plain = isPlain ? new Message(bytes.toString('latin1'), 'utf-8') : undefined;
  const header = plain?.header ?? readHeader(bytes);
  const configured = override?.(header);
  const charset = configured ?? declaredCharset(header);
  if (plain && charset !== 'iso-2022-jp') {
    plain.charset = charset ?? header.warn(18, 'this character set is not known, but the message is ASCII') ?? 'utf-8';
    return plain;
  }
  if (!charset)
    throw header.fault(18, 'HL7_BAD_CHARSET', "this character set is not known: set the feed's charset, or --charset");
  if (!configured && isRecodedAsUtf8(bytes, charset)) {
    const message = new Message(bytes.toString(), 'utf-8');
    message.header.warn(18, `this says ${charset}, but the message is UTF-8 and is read so`);
    return message;
  }
  const text = decode(charset === 'iso-2022-jp' ? withRawSwitches(bytes) : bytes, charset);
  if (text === undefined || (charset === 'utf-8' && text.includes('\x1B$'))) throw undecodable(charset);
  return new Message(text, charset);
};
