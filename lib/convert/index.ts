import { type Conversion, type ConverterOptions, createConverter } from './converter.ts';

export type { Field } from '../hl7v2/field.ts';
export type { Message, Warning } from '../hl7v2/message.ts';
export type { Segment } from '../hl7v2/segment.ts';
export { type Piece, splitMessages } from '../hl7v2/splitter.ts';
export type { CodeMap, CodeTarget, FeedConfig, SegmentScope } from './config.ts';
export type { Conversion, Converted, Converter, ConverterOptions, Ignored, MessageSummary } from './converter.ts';
export type { Findings } from './findings.ts';
export type { Unclaimed } from './us-core/entries.ts';
export { createConverter };

/**
 * Converts one message, or throws a `PermanentError` that says why not. For many with the same options,
 * `createConverter` checks those only once.
 *
 * @example
 * const result = convert(message, { timezone: 'America/Chicago' });
 * if (result.status === 'converted') console.log(result.json);
 */
export const convert = (message: Uint8Array | string, options?: ConverterOptions): Conversion =>
  createConverter(options).convert(message);
