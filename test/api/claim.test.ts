import { jest } from '@jest/globals';
import { planReplay } from '../../lib/api/client/resend.ts';
import { openReplayClaim } from '../../lib/api/resend/claim.ts';
import { openTable } from '../../lib/runtime/aws/table.ts';
import { startAws } from '../support/aws.ts';
import { labResult } from '../support/messages.ts';
import { startDeployed } from './deployed.ts';
import { memoryApi } from './memory.ts';

let aws;
let replayClaim;
beforeAll(async () => {
  aws = await startAws();
});
beforeEach(async () => {
  replayClaim = openReplayClaim(openTable(await aws.createTable()));
});
afterEach(() => jest.restoreAllMocks());
afterAll(() => aws.stop());

/** The first is only in the archive. */
const failTwo = async (api) => {
  for (const number of [1, 2])
    await api.fail('transform', api.append({ topic: 'hl7', value: labResult({ patient: 'A', number }) }));
  api.logOf('hl7', 0).start = 1;
};
const copiesIn = (api) =>
  api
    .logOf('hl7', 0)
    .records.slice(2)
    .map(({ value }) => `${value}`.split('|')[9]);

test('of two commands at once, one sends each error and the other says so', async () => {
  await using stack = await startDeployed({ replayClaim });
  await failTwo(stack.api);
  const command = ['replay', '--all', '--yes', '--json', '--stack', 'live'];
  const [reached, opened] = [Promise.withResolvers(), Promise.withResolvers()];
  stack.intercept = (path) => (path.startsWith('/change/replay') ? (reached.resolve() ?? opened.promise) : undefined);
  const first = stack.run(command);
  await reached.promise;
  const second = stack.start(command);
  await second.said(/2 open errors.*Another replay is under way/s);
  opened.resolve();

  expect((await Promise.all([first, second.ended])).map(({ stdout }) => JSON.parse(stdout))).toMatchObject([
    { chosen: 2 },
    { chosen: 0, replayedMeanwhile: 2 },
  ]);
  expect(copiesIn(stack.api)).toEqual(['M1', 'M2']);
});

test('after a stale count, only what is still open is sent', async () => {
  const api = memoryApi({ replayClaim });
  await failTwo(api);
  const stale = await planReplay(api.client, {});
  await (await planReplay(api.client, { ids: (await api.openErrors()).slice(0, 1) })).run();
  expect(await stale.run()).toEqual({ chosen: 1, later: 0, refused: [], replayedMeanwhile: 1 });
  expect(await stale.run()).toMatchObject({ chosen: 0 });
  expect(copiesIn(api).sort()).toEqual(['M1', 'M2']);
});

test('a replay that fails gives its claim back', async () => {
  const api = memoryApi({ replayClaim, beforeSend: () => JSON.parse('') });
  await api.fail('transform', api.append({ topic: 'hl7', value: '' }));
  await expect((await planReplay(api.client, {})).run()).rejects.toThrow();
  expect(await replayClaim.take('another')).toBe(true);
});

test('a replay that stalls loses its claim to the next, and sends nothing when it wakes', async () => {
  const api = memoryApi({ replayClaim });
  await failTwo(api);
  const call = async (name, input) => {
    if (name === 'change/replay-archived') {
      jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 61_000);
      await (await planReplay(api.client, {})).run();
    }
    return api.client.call(name, input);
  };
  await expect((await planReplay({ call }, {})).run()).rejects.toThrow(/does not hold the claim/);
  expect(copiesIn(api)).toEqual(['M1', 'M2']);
});
