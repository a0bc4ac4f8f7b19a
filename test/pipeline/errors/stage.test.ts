import { PermanentError } from '../../../lib/core/errors.ts';
import { openArchive } from '../../../lib/pipeline/errors/archive.ts';
import { createForwardErrorsStage } from '../../../lib/pipeline/errors/stage.ts';
import { memoryBucket } from '../../../lib/tools/testing/storage.ts';
import { newProgress, stageHarness } from '../../support/stage.ts';

const base64 = (data) => Buffer.from(data).toString('base64');

const setUp = ({ alertFails = false, ...options } = {}) => {
  const [bucket, alerts] = [memoryBucket(), []];
  const archive = openArchive(bucket);
  const alert = async (subject, text) =>
    alertFails ? Promise.reject(new Error('down')) : alerts.push({ subject, text });
  const stage = createForwardErrorsStage({ environment: 'test', archive, bucket, alert });
  const forwarder = stageHarness(stage, { bucket, name: 'forward-errors', destinations: undefined, ...options });
  const refuse = ({ offset }) => {
    throw new PermanentError(offset ? 'BAD_DATE' : 'NO_PATIENT', 'Refused', { position: 'PID-7' });
  };
  const failing = stageHarness({ open: () => ({ handle: refuse }) }, { bucket, name: 'transform' });
  return {
    bucket,
    alerts,
    forwarder,
    async fail(records) {
      await failing.run(records);
      await forwarder.run(failing.sent.filter(({ topic }) => topic === 'errors'));
    },
    archived: async () => Promise.all((await archive.list()).map(archive.read)),
  };
};

test('the archive has the original bytes, key, headers, origin, stage and cause', async () => {
  const { fail, archived } = setUp();
  const bytes = Buffer.from([0xff, 0xe9, 0]);
  await fail([{ key: bytes, value: bytes, headers: { twice: [bytes, 'b'], 'wardwire-replay-stage': 'transform' } }]);
  expect(await archived()).toMatchObject([
    {
      version: 1,
      stage: 'transform',
      code: 'NO_PATIENT',
      position: 'PID-7',
      origin: 'in:0:0',
      key: base64(bytes),
      value: base64(bytes),
      headers: [
        ['twice', base64(bytes)],
        ['twice', base64('b')],
        ['wardwire-replay-stage', base64('transform')],
      ],
    },
  ]);
});

test('the archive tells a record with no value from one with an empty value', async () => {
  const { fail, archived } = setUp();
  await fail([{}, { value: '' }]);
  const tombstones = (await archived()).filter(({ isTombstone }) => isTombstone);
  expect(tombstones.map(({ origin }) => origin)).toEqual(['in:0:0']);
});

test('a key too large to travel with the cause is archived whole', async () => {
  const { fail, archived } = setUp();
  const key = 'k'.repeat(950_000);
  await fail([{ key, value: 'v' }]);
  expect((await archived())[0].key).toBe(base64(key));
});

test('one alert counts a batch by stage and cause, with nothing of the records', async () => {
  const { fail, alerts } = setUp();
  await fail([1, 2, 3].map(() => ({ key: 'Vale', value: 'Vale' })));
  expect(alerts).toEqual([
    {
      subject: 'Wardwire test: 3 failed records',
      text: expect.stringMatching(/^2 x BAD_DATE in transform\n1 x NO_PATIENT in transform\n/),
    },
  ]);
  expect(alerts[0].text).not.toContain('Vale');
});

test('a batch still raises one alert after a crash', async () => {
  const history = { streaks: {}, successes: {} };
  const lease = { progress: newProgress(), history, followsCrash: true, save: async () => {}, clear: async () => {} };
  const { fail, alerts } = setUp({ progress: { claim: async () => lease } });
  await fail([{}, {}, {}]);
  expect(alerts).toHaveLength(1);
});

test('any record at all is archived, also when the alert fails', async () => {
  const { forwarder, archived } = setUp({ alertFails: true });
  await forwarder.run([
    {},
    { value: 'x', headers: { 'wardwire-error': '{', 'wardwire-body': 'nowhere', 'wardwire-version': '9' } },
  ]);
  expect((await archived()).map(({ code, value }) => [code, value]).sort()).toEqual([
    ['CAUSE_UNKNOWN', ''],
    ['CAUSE_UNKNOWN', base64('x')],
  ]);
});

test('while the archive is down, nothing is committed', async () => {
  const { forwarder, bucket } = setUp();
  bucket.put = () => Promise.reject(new Error('down'));
  for (let attempt = 0; attempt < 8; attempt++)
    await expect(forwarder.run([{}, {}])).rejects.toMatchObject({ code: 'ARCHIVE_UNAVAILABLE' });
});
