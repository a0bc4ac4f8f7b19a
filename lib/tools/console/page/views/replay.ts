import type { Answer, Question } from '../../actions/index.ts';
import { ask } from '../ask.ts';
import { type Child, element, fill, tag } from '../dom.ts';
import { count, number } from '../format.ts';
import { button, failure, leftOut, loading, notice } from '../parts.ts';

const MAX_REFUSALS = 10;

const describe = ({ chosen, later }: { chosen: number; later: number }): string =>
  count(chosen, 'failed record') +
  (later ? `, followed by ${count(later, 'later record')} so that the newest state arrives last` : '');

const outcome = (sent: Answer<'replay'>): Child => [
  sent.chosen ? notice('good', `Sent ${describe(sent)}. Any that fails again comes back as a new error.`) : undefined,
  sent.replayedMeanwhile
    ? notice('warn', `Left out ${count(sent.replayedMeanwhile, 'error')} that had been replayed since the count.`)
    : undefined,
  sent.refused.slice(0, MAX_REFUSALS).map(({ id, reason }) => notice('warn', `${id} stays open. ${reason}`)),
  leftOut(sent.refused.length - MAX_REFUSALS, 'refusal'),
];

/** Counts, asks, and only then sends. */
export const offerReplay = async (choice: Question<'countReplay'>, onSent: () => unknown): Promise<void> => {
  const [body, buttons] = [tag('div.stack'), tag('div.tools')];
  const title = `Replay ${'id' in choice ? `error ${choice.id}` : `${choice.cause} in ${choice.stage}`}`;
  const dialog = element(
    'dialog',
    { ariaLabel: title, onclose: () => dialog.remove() },
    tag('h2', title),
    body,
    buttons,
  );
  /** The focus starts on the button that sends nothing. */
  const show = (content: Child, dismissal: string, confirmation?: Child) => {
    const dismiss = button(dismissal, () => dialog.close());
    fill(body, content);
    fill(buttons, dismiss, confirmation);
    dismiss.focus();
  };
  const send = async (id: string) => {
    show(loading('Sending… It goes on if you close this.'), 'Close');
    show(await ask('replay', { id }).then(outcome, failure), 'Close');
    onSent();
  };

  document.body.append(dialog);
  dialog.showModal();
  show(loading('Counting…'), 'Cancel');
  try {
    const [plan, pipeline] = await Promise.all([ask('countReplay', choice), ask('name', {})]);
    if (!plan.chosen) return show(tag('p', 'There is no open error to replay.'), 'Close');
    const question = [
      tag('p', `To send on ${pipeline}: ${describe(plan)}.`),
      plan.expired > 0 && tag('p', `Only in the archive by now: ${number(plan.expired)}.`),
    ];
    show(
      question,
      'Cancel',
      button(`Replay ${number(plan.chosen)}`, () => send(plan.id), 'primary'),
    );
  } catch (error) {
    show(failure(error), 'Close');
  }
};
