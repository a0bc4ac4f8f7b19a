import { PermanentError } from '../core/errors.ts';
import type { Message } from '../hl7v2/message.ts';

/** The faults of a single value. Any other, such as a missing time zone, would spoil the rest of the message too. */
const FAULTS_OF_A_VALUE = new Set(['HL7_BAD_DATA', 'HL7_BAD_NUMBER', 'HL7_BAD_TIME', 'HL7_NO_RESULT_CODE']);

/** The parts of a message that cannot be read. A broken cover note must not hold back a critical result beside it. */
export class UnreadableParts {
  readonly #message: Message;
  #first: PermanentError | undefined = undefined;
  #hasWholeResult = false;

  constructor(message: Message) {
    this.#message = message;
  }

  /** Turns a value's fault into a warning, and throws any other error. The caller marks the value as absent. */
  tolerate(error: unknown): void {
    if (!(error instanceof PermanentError) || !FAULTS_OF_A_VALUE.has(error.code)) throw error;
    const { position = '', message } = error;
    this.#message.warn(position, `${message.slice(position.length + 2)}. It is marked as absent`);
    this.#first ??= error;
  }

  noteWholeResult(): void {
    this.#hasWholeResult = true;
  }

  /** For a message whose purpose is its results or its document: refuses it if a fault has left none of them whole. */
  refuseIfNothingIsLeft(): void {
    if (this.#first && !this.#hasWholeResult) throw this.#first;
  }
}
