import type { Answer, Question } from '../../actions/index.ts';
import { ask } from '../ask.ts';
import { pane, recordPane } from '../documents.ts';
import { type Child, tag } from '../dom.ts';
import { age, number, time } from '../format.ts';
import { always, live, type Region } from '../live.ts';
import { badge, button, empty, facts, heading, leftOut, link, notice, table } from '../parts.ts';
import { offerReplay } from './replay.ts';

const noErrors = () =>
  empty('There are no open errors', 'A record that fails is kept here whole, until it is replayed.');

const replayButton = (choice: Question<'countReplay'>, region: () => Region) =>
  Object.assign(
    button('Replay…', () => offerReplay(choice, region().refresh)),
    { id: `replay-${Object.values(choice).join('-')}` },
  );

const titleOf = (crumb: string): Child => [link(['errors'], 'Errors'), tag('span.crumb', crumb)];

const causesView = (): Child => {
  const row = ({ stage, code, count, lastAt, message }: Answer<'causes'>[number]): Child[] => [
    number(count),
    [link(['errors', stage, code], tag('code', code)), tag('p.muted', message)],
    stage,
    age(lastAt),
    replayButton({ stage, cause: code }, () => region),
  ];
  const region = live({
    load: () => ask('causes', {}),
    render: (causes) =>
      causes.length ? table(['Count.count', 'Cause', 'Stage', 'Last', '.end'], causes.map(row)) : noErrors(),
    isChanging: always,
  });
  return [heading('Errors'), region.element];
};

const causeView = (stage: string, cause: string): Child => {
  const render = ({ errors, omitted }: Answer<'errors'>): Child => {
    const rows = errors.map((each) => [
      link(['errors', each.id], time(each.failedAt)),
      each.type,
      each.key,
      each.controlId,
      each.message,
    ]);
    if (!rows.length) return noErrors();
    return [
      table(['Failed', 'Type.mono', 'Patient.mono', 'Control id.mono', 'Reason'], rows),
      leftOut(omitted, 'error', 'A replay takes those too.'),
    ];
  };
  const region = live({ load: () => ask('errors', { stage, cause }), render });
  return [
    heading(
      titleOf(`${cause} in ${stage}`),
      replayButton({ stage, cause }, () => region),
    ),
    region.element,
  ];
};

const errorView = (id: string): Child => {
  const render = (error: Answer<'error'>): Child => [
    facts({
      State: error.isReplayed ? badge('plain', 'replayed') : badge('bad', 'open'),
      Stage: error.stage,
      Cause: link(['errors', error.stage, error.code], error.code),
      Patient: error.key,
      'Control id': error.controlId,
      Failed: time(error.failedAt),
      Message: link(['messages', error.origin], error.origin),
    }),
    notice('bad', tag('span', error.message), error.stage === 'transform' && link(['try', error.origin], 'Try it now')),
    tag(
      'div.pair',
      recordPane(error.record, [{ ...error, tone: 'bad' }]),
      error.detail && pane("The destination's answer", undefined, tag('pre', error.detail)),
    ),
  ];
  const region = live({ load: () => ask('error', { id }), render });
  return [
    heading(
      titleOf(id),
      replayButton({ id }, () => region),
    ),
    region.element,
  ];
};

export const errorsView = (idOrStage?: string, cause?: string): Child => {
  if (!idOrStage) return causesView();
  return cause ? causeView(idOrStage, cause) : errorView(idOrStage);
};
