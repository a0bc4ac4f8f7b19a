// Messages of these errors reach logs and alerts: they name causes and positions, and never quote patient data.

export interface FaultDetails {
  /** Where the fault is, such as `PID-3`. */
  readonly position?: string | undefined;
  /** What a destination answered, such as an OperationOutcome. It may hold patient data, so it is only archived. */
  readonly detail?: string | undefined;
  readonly cause?: unknown;
}

/**
 * This input is at fault, and repeating it cannot help. In a stage, the record goes to the error topic.
 *
 * @example
 * throw new PermanentError('NO_WARD', 'The visit names no ward', { position: 'PV1-3' });
 */
export class PermanentError extends Error {
  override readonly name: string = 'PermanentError';
  /** Stable, in upper snake case: errors are counted and grouped by it. */
  readonly code: string;
  readonly position: string | undefined;
  readonly detail: string | undefined;

  constructor(code: string, message: string, { position, detail, cause }: FaultDetails = {}) {
    super(message, { cause });
    this.code = code;
    this.position = position;
    this.detail = detail;
  }
}

/**
 * Something that a stage depends on is down or set up wrongly. The batch repeats, and no record is failed for it.
 *
 * @example
 * if (response.status >= 500) throw new OutageError('CRM_DOWN', `The CRM answered ${response.status}`);
 */
export class OutageError extends Error {
  override readonly name: string = 'OutageError';
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/**
 * Wrong usage or settings. The message says how to mend it, and the CLI exits 2.
 *
 * @example
 * assert.throws(() => createConverter({ timezone: 'Mars/Olympus' }), UsageError);
 */
export class UsageError extends Error {
  override readonly name: string = 'UsageError';
}

/** A `catch` handler that turns a `PermanentError` into `undefined`, and throws any other error again. */
export const ignorePermanent = (error: unknown): undefined => {
  if (!(error instanceof PermanentError)) throw error;
};

/**
 * A cause that is safe to log. Other errors' messages can quote their input (`JSON.parse` does), so of those it keeps
 * only the class, the code and where they were thrown.
 */
export const describeSafely = (error: unknown): string => {
  if (error instanceof PermanentError || error instanceof OutageError || error instanceof UsageError)
    return error.message;
  const { name = 'Error', code, stack, message = '' } = Object(error) as Partial<NodeJS.ErrnoException>;
  const frames = stack?.slice(stack.indexOf(message) + message.length);
  const frame = frames?.match(/^ +(at .*:\d+:\d+\)?)$/m)?.[1];
  return [name, /^[A-Z_]{3,40}$/.test(`${code}`) && code, frame].filter(Boolean).join(' ');
};
