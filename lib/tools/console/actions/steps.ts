import type { Step } from '../../../api/operations/trace.ts';
import { formatCount } from '../../text/terminal.ts';
import { cellsOf } from '../../text/views.ts';
import { clip } from '../documents/text.ts';

interface Words {
  readonly outcome?: string;
  readonly subscriptions?: string;
  readonly detail?: string;
}

const wordsOf = ({ stage, result, code, outputs = 0, note = {} }: Step): Words => {
  if (result === 'failed') return { outcome: 'failed', detail: code };
  if (stage === 'transform') {
    const detail = note.warnings ? formatCount(Number(note.warnings), 'warning') : '';
    return { outcome: note.ignored ? 'ignored' : 'converted', detail };
  }
  if (stage === 'match') {
    const named = Array.isArray(note.subscriptions) ? note.subscriptions : [];
    const detail = outputs > named.length ? `${formatCount(outputs, 'subscription')} in all` : '';
    return { outcome: outputs ? 'matched' : 'no match', subscriptions: named.join(', '), detail };
  }
  if (stage !== 'deliver' || !note.subscription) return {};
  const detail = `${note.reason}${Number(note.attempt) > 1 ? `, attempt ${note.attempt}` : ''}`;
  return { subscriptions: `${note.subscription}`, detail };
};

/** Other stages, and routes, read as in `wardwire trace`. */
export const showStep = (step: Step) => {
  const [, , outcome = '', resource, detail = ''] = cellsOf(step);
  const words = { outcome, resource, detail, ...wordsOf(step) };
  return { at: step.at, stage: step.stage, errorId: step.errorId, ...words, detail: clip(words.detail ?? '', 500) };
};
