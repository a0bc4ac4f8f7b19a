import type { Answer } from '../../actions/index.ts';
import { ask } from '../ask.ts';
import { type Child, element, fill, tag } from '../dom.ts';
import { age, count, number, time } from '../format.ts';
import { always, live } from '../live.ts';
import { badge, empty, facts, heading, leftOut, link, notice, table } from '../parts.ts';

type Status = Answer<'status'>;
type Stage = Status['stages'][number];

const CHART_MS = 5 * 60_000;
/** A stage counts as behind only after this long, since records also wait for a batch to fill. */
const BEHIND_MS = 60_000;
const MAX_FEEDS = 50;

let samples: Pick<Status, 'at' | 'stages'>[] = [];

const svg = (name: string, attributes: Readonly<Record<string, string>>, ...children: Child[]) => {
  const made = document.createElementNS('http://www.w3.org/2000/svg', name);
  for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, value);
  fill(made, children);
  return made;
};

/** The stage's rate over the last minutes in which this view was open. */
const chart = (name: string) => {
  const rates = samples.map(({ stages }) => stages.find(({ stage }) => stage === name)?.perMinute ?? 0);
  const highest = Math.max(1, ...rates);
  const heights = (rates.length > 1 ? rates : [...rates, ...rates]).map((rate) => 29 - (rate / highest) * 24);
  const line = heights.map((y, index) => `${(index / (heights.length - 1)) * 100},${y}`).join(' ');
  const frame = { viewBox: '0 0 100 30', preserveAspectRatio: 'none', 'aria-hidden': 'true' };
  return svg('svg', frame, svg('polygon', { points: `0,30 ${line} 100,30` }), svg('polyline', { points: line }));
};

const isBehind = ({ oldestWaitingAt }: Stage, at: number) => at - (oldestWaitingAt ?? at) > BEHIND_MS;

const errorsOf = ({ openErrors }: Stage): Child =>
  openErrors ? link(['errors'], badge('bad', number(openErrors))) : '0';

const stageRow = (each: Stage, at: number): Child[] => [
  [each.stage, ' ', isBehind(each, at) && badge('warn', 'behind')],
  each.topic,
  number(each.perMinute),
  number(each.lag),
  errorsOf(each),
];

const stageCard = (each: Stage, at: number) =>
  element(
    'li.card.stage',
    { ariaLabel: each.stage },
    tag('header', tag('h2', each.stage), isBehind(each, at) && badge('warn', 'behind')),
    tag('code.muted', each.topic),
    tag('p.rate', tag('strong', number(each.perMinute)), ' in the last minute'),
    chart(each.stage),
    facts({
      Lag: number(each.lag),
      Errors: errorsOf(each),
      Oldest: each.oldestWaitingAt !== undefined && age(each.oldestWaitingAt),
    }),
  );

const summary = ({ stages, openErrors, subscriptions, at }: Status): Child => {
  const behind = stages.filter((each) => isBehind(each, at)).length;
  const parked = subscriptions.reduce((sum, each) => sum + each.parked, 0);
  const concerns = [
    behind > 0 && tag('span', `${count(behind, 'stage')} behind`),
    openErrors > 0 && link(['errors'], count(openErrors, 'open error')),
    parked > 0 && link(['subscriptions'], count(parked, 'parked notification')),
  ].filter(Boolean);
  return concerns.length ? notice('warn', concerns) : notice('good', 'Nothing is behind, parked or failed.');
};

const feedTable = ({ feeds }: Status): Child => {
  if (!feeds.length) return empty('No message has arrived yet', 'Send some with `wardwire send FILE`.');
  const rows = feeds
    .slice(0, MAX_FEEDS)
    .map(({ feed, lastMessageAt: at, late }) => [feed, age(at), time(at), number(late)]);
  return [
    table(['Feed', 'Last message', 'At', 'Set aside as late'], rows),
    leftOut(feeds.length - rows.length, 'feed', '`wardwire status` lists them all.'),
  ];
};

const render = (status: Status): Child => {
  const { at, stages, mainLine } = status;
  samples = [...samples.filter((sample) => at - sample.at < CHART_MS), { at, stages }];
  const line = mainLine.flatMap((name) => stages.filter(({ stage }) => stage === name));
  const others = stages.filter((each) => !line.includes(each));

  return [
    summary(status),
    tag(
      'ol.stages',
      line.map((each) => stageCard(each, at)),
    ),
    tag(
      'div.pair.uneven',
      tag('div', feedTable(status)),
      table(
        ['Other stage', 'Topic.mono', 'Last minute.count', 'Lag.count', 'Errors.count'],
        others.map((each) => stageRow(each, at)),
      ),
    ),
  ];
};

export const pipelineView = (): Child => [
  heading('Pipeline'),
  live({ load: () => ask('status', {}), render, isChanging: always }).element,
];
