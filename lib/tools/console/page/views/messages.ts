import type { Answer } from '../../actions/index.ts';
import type { Progress } from '../../actions/progress.ts';
import { ask } from '../ask.ts';
import { pane, recordPane } from '../documents.ts';
import { type Child, tag } from '../dom.ts';
import { time } from '../format.ts';
import { live } from '../live.ts';
import { badge, button, empty, facts, heading, leftOut, link, searchBox, type Tone, table } from '../parts.ts';

const TONES: Readonly<Record<string, Tone>> = { matched: 'good', delivered: 'good', parked: 'warn', failed: 'bad' };

/**
 * The search is kept here for the way back from a message. It stays out of the address, since it can name a patient.
 */
let sought = '';

const outcomeBadge = (outcome: string, text = outcome) => badge(TONES[outcome] ?? 'plain', text);

const progressBadge = ({ state, text }: Progress) => outcomeBadge(state, text);

const renderList = ({ messages, omitted }: Answer<'messages'>): Child => {
  if (!messages.length)
    return sought
      ? empty('No message is found', 'Give a whole patient id or control id. Letter case counts.')
      : empty('There are no messages yet', 'Send some with `wardwire send FILE`. They appear here by themselves.');
  const rows = messages.map((each) => [
    [link(['messages', each.origin], time(each.time)), each.isCopy && tag('span.muted', ' again')],
    each.type,
    each.key,
    each.controlId,
    each.feed,
    progressBadge(each.progress),
  ]);
  return [
    table(['Received', 'Type.mono', 'Patient.mono', 'Control id.mono', 'Feed', 'Outcome'], rows),
    leftOut(omitted, 'message', '`wardwire trace --until TIME` reaches older ones.'),
  ];
};

const listView = (): Child => {
  const list = live({ load: () => ask('messages', { id: sought }), render: renderList, isChanging: () => !sought });
  const search = (text: string) => {
    sought = text;
    void list.restart();
  };
  return [heading('Messages', searchBox('Patient id or control id', sought, search)), list.element];
};

const stepTable = ({ steps, omittedSteps }: Answer<'message'>): Child => {
  if (!steps.length) return empty('No stage has finished with it yet', 'Its steps appear here by themselves.');
  const rows = steps.map(({ at, stage, outcome, resource, subscriptions, detail, errorId }) => [
    time(at),
    stage,
    outcomeBadge(outcome),
    resource,
    subscriptions,
    errorId ? link(['errors', errorId], detail) : detail,
  ]);
  return [
    table(['Time', 'Stage', 'Result', 'Resource.id', 'Subscriptions', 'Detail'], rows),
    leftOut(omittedSteps, 'step', '`wardwire trace` lists them all.'),
  ];
};

const renderMessage = (message: Answer<'message'>): Child => [
  facts({
    Outcome: progressBadge(message.progress),
    Type: message.type,
    Patient: message.key,
    'Control id': message.controlId,
    Feed: message.feed,
    Received: time(message.time),
  }),
  tag(
    'div.pair',
    recordPane(message.record),
    message.bundle
      ? recordPane(message.bundle)
      : pane('FHIR R4', undefined, empty('There is no bundle', 'The steps below say how far the message came.')),
  ),
  tag('h2', 'Matches and deliveries'),
  stepTable(message),
];

const messageView = (origin: string): Child => {
  const region = live({
    load: () => ask('message', { origin }),
    render: renderMessage,
    isChanging: ({ progress }) => progress.state === 'moving',
  });
  const title = [link(['messages'], 'Messages'), tag('span.crumb', origin)];
  return [heading(title, link(['try', origin], 'Try it now'), button('Refresh', region.refresh)), region.element];
};

export const messagesView = (origin?: string): Child => (origin ? messageView(origin) : listView());
