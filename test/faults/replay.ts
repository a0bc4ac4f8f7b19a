// Failures that an operator mends, and then sends again with the real commands while the feed goes on.
import { waitFor } from '../support/pipeline.ts';
import { numberIn } from './charts.ts';
import { REFUSABLE_NUMBER } from './feed.ts';

const CAUSES = ['HL7_BAD_CHARSET', 'DELIVERY_REJECTED'];
const PATIENCE_MS = 400_000;

const resend = async ({ desk }, ...args) => {
  const count = await desk.resend(...args);
  console.error(`    wardwire ${args.join(' ')} sent ${count}`);
  return count;
};

export const replay = {
  name: 'mend a feed and a subscriber, replay their errors, and reprocess a merged patient',

  /** Until the mend, a subscriber refuses one result, whatever else is wrong with it at the time. */
  prepare(rig) {
    rig.subscribers[1].refuses = ({ resource }) => numberIn(resource) === REFUSABLE_NUMBER;
  },

  async strike(rig) {
    const { pipeline, desk, subscribers, sent } = rig;
    const haveFailed = async () => {
      const codes = new Set((await pipeline.archive.list()).map(({ code }) => code));
      return CAUSES.every((cause) => codes.has(cause)) && sent.some(({ retired }) => retired !== undefined);
    };
    await waitFor('errors to replay', haveFailed, { timeoutMs: PATIENCE_MS });
    subscribers[1].refuses = undefined;
    await desk.configure({ charset: '8859/1' });
    await pipeline.reload();
    const { retired, patient } = sent.find((each) => each.retired !== undefined);
    const commands = [
      ...CAUSES.map((cause) => ['replay', '--cause', cause]),
      ['reprocess', '--patient', `P${patient}`],
    ];
    for (const args of commands) if (!(await resend(rig, ...args))) throw new Error(`${args.join(' ')} sent nothing`);
    await resend(rig, 'reprocess', '--patient', `P${retired}`);
  },

  /** For a message that failed before the mend, and reached the archive after the replay. */
  async finish(rig) {
    await rig.drained();
    await resend(rig, 'replay', '--cause', CAUSES[0]);
  },
};
