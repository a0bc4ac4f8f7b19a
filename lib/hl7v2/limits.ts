import { PermanentError } from '../core/errors.ts';

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
export const MAX_SEGMENTS = 250_000;
/** Wrapped lines and ADD segments make no segment of their own, yet each takes memory. */
export const MAX_LINES = 1_000_000;
/** Over all fields of a message, the lines of its texts included. */
export const MAX_REPETITIONS = 500_000;
/** Of those that are no lines of a text. Each can become a resource, so a few bytes could fill the memory. */
export const MAX_ITEMS = 100_000;

/**
 * One field may apply to many repetitions or segments, as a code does to each answer, so work could grow with their
 * product. The characters that are read or copied may come to this many, and so many more for each that was sent.
 */
export const MAX_COPIED = { characters: 64 * 1024 * 1024, perCharacter: 8 };
/** Of an identifier with its system, and of the names in MSH. They go into keys, headers and every reference. */
export const MAX_IDENTIFIER_LENGTH = 1000;

export const tooLarge = (limit: string = `${MAX_MESSAGE_BYTES / 1024 / 1024} MiB`): PermanentError =>
  new PermanentError('HL7_TOO_LARGE', `the message is over the limit of ${limit}`);
