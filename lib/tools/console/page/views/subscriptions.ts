import type { Answer } from '../../actions/index.ts';
import { ask } from '../ask.ts';
import { type Child, fill, tag } from '../dom.ts';
import { age, number } from '../format.ts';
import { always, live } from '../live.ts';
import { badge, button, empty, failure, heading, leftOut, loading, notice, searchBox, table } from '../parts.ts';

type Subscription = Answer<'subscriptions'>['subscriptions'][number];

const healthOf = ({ status, isPaused, error, nextAttemptAt }: Subscription): Child => {
  if (status === 'off') return badge('plain', 'off');
  if (isPaused) return badge('warn', 'paused');
  if (!error) return badge('good', 'active');
  return [
    badge('bad', 'failing'),
    tag('p', error),
    nextAttemptAt && tag('p.muted.whole', 'Next try ', age(nextAttemptAt)),
  ];
};

const test = async (id: string): Promise<Child> => {
  const { isDelivered, summary, ms, body } = await ask('test', { id });
  const verdict = `The test of ${id} ${isDelivered ? 'was delivered' : 'failed'}: ${summary} (${number(ms)} ms)`;
  return notice(isDelivered ? 'good' : 'bad', tag('div', verdict, body && tag('pre', body)));
};

export const subscriptionsView = (): Child => {
  let filter = '';
  const result = tag('div.result');

  const actionButton = (text: string, id: string, act: () => Promise<Child>) => {
    const onClick = async () => {
      fill(result, loading('Working…'));
      const outcome = await act().catch(failure);
      fill(result, outcome, outcome && button('Close', () => fill(result)));
      await list.refresh();
    };
    return Object.assign(button(text, onClick), { id });
  };

  const buttonsOf = ({ id, isPaused, error }: Subscription): Child => {
    const change = (name: 'pause' | 'resume') => () => ask(name, { id }).then(() => undefined);
    return tag(
      'div.tools',
      error && !isPaused && actionButton('Retry now', `retry-${id}`, change('resume')),
      actionButton('Send a test', `test-${id}`, () => test(id)),
      actionButton(isPaused ? 'Resume' : 'Pause', `pause-${id}`, change(isPaused ? 'resume' : 'pause')),
    );
  };

  const render = ({ subscriptions, omitted }: Answer<'subscriptions'>): Child => {
    if (!subscriptions.length)
      return filter
        ? empty('No subscription is found', 'The search looks in ids, criteria and endpoints.')
        : empty('There are no subscriptions', '`wardwire subscriptions add` makes one.');
    const rows = subscriptions.map((each) => [
      [tag('strong', each.id), tag('p.muted', each.reason)],
      [tag('code', each.criteria), tag('p.muted', each.endpoint)],
      healthOf(each),
      [number(each.parked), each.oldestParkedAt && tag('p.muted', age(each.oldestParkedAt))],
      buttonsOf(each),
    ]);
    return [
      table(['Subscription', 'Criteria and endpoint', 'Health', 'Parked.count', '.end'], rows),
      leftOut(omitted, 'subscription', 'Those that need care are shown first. Search for the others.'),
    ];
  };

  const list = live({ load: () => ask('subscriptions', { filter }), render, isChanging: always });
  const search = (text: string) => {
    filter = text;
    void list.restart();
  };
  return [heading('Subscriptions', searchBox('Id, criteria or endpoint', filter, search)), result, list.element];
};
