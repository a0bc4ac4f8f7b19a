import type { Message } from '../../../hl7v2/message.ts';
import type { Segment } from '../../../hl7v2/segment.ts';

const lineOf = (segment: Segment): string => {
  const fields = Array.from({ length: segment.size + 1 }, (_, number) => segment.raw(number));
  // MSH-1 is the separator itself.
  if (segment.name === 'MSH') fields.splice(1, 1);
  return fields.join(segment.message.delimiters.field).trimEnd();
};

/** As `message.text`, but with the changes that functions have made. */
export const presentTextOf = ({ segments }: Message): string => segments.map(lineOf).join('\r');
