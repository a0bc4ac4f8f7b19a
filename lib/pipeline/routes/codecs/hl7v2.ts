import { compileFeeds } from '../../../convert/feeds.ts';
import { Message } from '../../../hl7v2/message.ts';
import { parseMessage } from '../../../hl7v2/parse.ts';
import { type Codec, type CodecServices, currentTextOf, type Encoded, payloadFault } from './codec.ts';

/** Encodes a message in the character set that it was read in, which MSH-18 or its feed names. */
export const encodeMessage = async (message: unknown): Promise<Encoded> => {
  if (!(message instanceof Message)) throw payloadFault('PAYLOAD_INVALID', 'The payload is not a parsed HL7 message');
  const { charset } = message;
  const { encodeText, encodingFault } = await import('./text.ts');
  if (encodingFault(charset)) throw payloadFault('PAYLOAD_INVALID', `A message cannot be written in ${charset}`);
  return encodeText(`${currentTextOf(message)}\r`, charset);
};

export const hl7v2Codec = ({ config = {} }: CodecServices): Codec => {
  const feedOf = compileFeeds(config, undefined, undefined);
  return {
    decode: ({ value }) => [parseMessage(value, (header) => feedOf(header).charset)],
    encode: encodeMessage,
    passOn: (value, original) =>
      value instanceof Message && currentTextOf(value) === value.text ? original : encodeMessage(value),
  };
};
