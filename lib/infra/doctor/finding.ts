import type { Answer } from './survey.ts';

export interface Finding {
  readonly verdict: 'ok' | 'warning' | 'fault';
  readonly subject: string;
  readonly message: string;
  readonly fix?: string;
}

export const ok = (subject: string, message: string): Finding => ({ verdict: 'ok', subject, message });
export const warning = (subject: string, message: string, fix: string): Finding => ({
  verdict: 'warning',
  subject,
  message,
  fix,
});
export const fault = (subject: string, message: string, fix: string): Finding => ({
  verdict: 'fault',
  subject,
  message,
  fix,
});

/** Examines one of AWS's answers. A call that failed is reported as a fault, so that it is never taken for healthy. */
export const examine = <Value>(
  subject: string,
  answer: Answer<Value>,
  check: (value: Value) => Finding | Finding[],
): Finding[] =>
  answer instanceof Error ? [fault(subject, 'could not be checked', answer.message)] : [check(answer)].flat();

export const answered = <Value>(answers: readonly Answer<Value>[]): Value[] =>
  answers.filter((answer): answer is Value => !(answer instanceof Error));
