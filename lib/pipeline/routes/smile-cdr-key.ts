import type { Message } from '../../hl7v2/message.ts';

/**
 * The Kafka key that the processor in Smile CDR's manual gives a message: the namespace and the id of the first PID-3
 * repetition, whatever its type. A missing part is written `null`, as Java writes it, so that each patient stays on the
 * partition that they have.
 *
 * @example
 * from('raw', hl7v2()).to('hl7v2-topic', { key: smileCdrKey }); // 12345^^^MERCY^MR gives MERCY|12345
 */
export const smileCdrKey = (message: Message): string => {
  const identifier = message.find('PID')?.field(3);
  return `${identifier?.part(4)?.get(1) ?? null}|${identifier?.get(1) ?? null}`;
};
