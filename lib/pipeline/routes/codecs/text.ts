import { isAscii } from 'node:buffer';
import iconv, { type Encoding } from 'iconv-lite';
import { type Codec, payloadFault } from './codec.ts';

// iconv-lite treats these names as windows-1252, as browsers do. Java peers mean true ASCII and ISO 8859-1, so we do
// too.
const ASCII = /^(us-?)?ascii$/i;
const LATIN_1 = /^(iso[-_]?8859[-_]?1|latin-?1)$/i;

export const encodingFault = (name: string): string | undefined => {
  if (/^utf-?16$/i.test(name)) return 'name the byte order: UTF-16BE, which Java means by UTF-16, or UTF-16LE';
  return iconv.encodingExists(name) && !/^(base64|hex)$/i.test(name) ? undefined : `there is no encoding ${name}`;
};

const encodingOf = (name: string) => (LATIN_1.test(name) ? 'cp28591' : name) as Encoding;

const read = (bytes: Buffer, name: string): string | undefined => {
  try {
    return ASCII.test(name) && !isAscii(bytes) ? undefined : iconv.decode(bytes, encodingOf(name), { fatal: true });
  } catch {
    return undefined;
  }
};

export const encodeText = (value: unknown, name: string): Buffer => {
  // iconv-lite silently replaces characters that the encoding lacks. Decoding the result again reveals that.
  const bytes = typeof value === 'string' && iconv.encode(value, encodingOf(name));
  if (bytes && read(bytes, name) === value) return bytes;
  throw payloadFault('PAYLOAD_INVALID', `The payload is not text that ${name} can hold`);
};

export const textCodec = (name: string): Codec => ({
  decode({ value }) {
    const text = read(value, name);
    if (text === undefined) throw payloadFault('PAYLOAD_INVALID', `The payload is not text in ${name}`);
    return [text];
  },
  encode: (value) => encodeText(value, name),
  passOn: (_, original) => original,
});
