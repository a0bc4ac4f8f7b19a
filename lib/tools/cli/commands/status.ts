import type { Output } from '../../../api/client/client.ts';
import { connect } from '../../../api/client/connect.ts';
import { readStatus } from '../../../api/client/status.ts';
import { formatCount, formatTable, printJson } from '../../text/terminal.ts';
import { formatAge, formatTime } from '../../text/time.ts';
import type { ExitCode, Values } from '../command.ts';
import { PIPELINE_OPTIONS } from '../operating/options.ts';

export const description = `\
Shows each feed's last message, each stage's rate, lag and open errors, and each subscription's parked deliveries.`;

export const OPTIONS = PIPELINE_OPTIONS;

/** Past this many, subscriptions that are well are only counted. */
const LISTED_SUBSCRIPTIONS = 20;

type Status = Output<'read/status'>;

const feedsOf = ({ feeds }: Status): string => {
  if (!feeds.length) return 'No message has arrived yet.';
  const rows = feeds.map(({ feed, lastMessageAt, late }) => [
    feed,
    formatTime(lastMessageAt),
    formatAge(lastMessageAt),
    late,
  ]);
  return formatTable(['FEED', 'LAST MESSAGE', '', 'SET ASIDE AS LATE'], rows);
};

const stagesOf = ({ stages }: Status): string =>
  formatTable(
    ['STAGE', 'TOPIC', 'IN LAST MINUTE', 'LAG', 'OLDEST WAITING', 'OPEN ERRORS'],
    stages.map((each) => [
      each.stage,
      each.topic,
      each.perMinute,
      each.lag,
      formatAge(each.oldestWaitingAt),
      each.openErrors,
    ]),
  );

const subscriptionsOf = ({ subscriptions }: Status): string => {
  if (!subscriptions.length) return 'There are no subscriptions. `wardwire subscriptions add` makes one.';
  const isFew = subscriptions.length <= LISTED_SUBSCRIPTIONS;
  const listed = subscriptions.filter(({ parked, isPaused, error }) => isFew || parked || isPaused || error);
  const rows = listed.map(({ id, status, isPaused, parked, oldestParkedAt, error }) => [
    id,
    isPaused ? 'paused' : status,
    parked,
    oldestParkedAt && formatAge(Date.parse(oldestParkedAt)),
    error,
  ]);
  const rest = subscriptions.length - listed.length;
  return [
    listed.length && formatTable(['SUBSCRIPTION', 'STATUS', 'PARKED', 'OLDEST PARKED', 'LAST FAILURE'], rows),
    rest && `${formatCount(rest, 'subscription')} with nothing parked.`,
  ]
    .filter(Boolean)
    .join('\n');
};

export const run = async (values: Values<typeof OPTIONS>): Promise<ExitCode> => {
  const pipeline = await connect(values);
  const status = await readStatus(pipeline);
  if (values.json) printJson(status);
  else
    console.log(
      [`Status of ${pipeline.name}`, feedsOf(status), stagesOf(status), subscriptionsOf(status)].join('\n\n'),
    );
  return 0;
};
