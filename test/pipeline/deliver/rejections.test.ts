import { answer, everyone, notification, range, rounds, useRigs } from './rig.ts';

const newRig = useRigs();
const retryOften = async (rig) => {
  for (const _ of range(7)) await rig.tickAfter(301_000);
};

test.each([400, 413, 422])(
  'a subscriber that answers %i to everything is in an outage, and loses nothing',
  async (status) => {
    const rig = await newRig();
    await rig.subscribe('a');
    await rig.run(rounds('a', 4, [1]));
    answer(rig, status);
    await rig.run(rounds('a', 4, [2, 3, 4]));
    await retryOften(rig);
    expect(await rig.registry.get('a')).toMatchObject({ parked: 12, resource: { status: 'error' } });
    answer(rig, 200);
    await rig.catchUp();
    expect([rig.errors(), rig.numbers('a')]).toEqual([[], everyone(4, [1, 2, 3, 4])]);
    expect((await rig.registry.get('a')).resource.status).toBe('active');
  },
);

test('what it took while a bad release was still spreading blames no notification', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  for (const [patient, status] of [400, 200, 400].entries()) {
    answer(rig, status);
    rig.skip(10);
    await rig.run([notification('a', `p${patient}`, 1)]);
  }
  await retryOften(rig);
  expect([rig.errors(), await rig.parked()]).toEqual([[], 2]);
});

test.each([0, 1])('a notification is blamed once its subscriber takes another, on partition %i', async (partition) => {
  const rig = await newRig();
  await Promise.all([rig.subscribe('a'), rig.subscribe('b')]);
  answer(rig, ({ resource }) => (resource.valueInteger === 1 ? 422 : 200));
  await rig.run(rounds('a', 1, [1, 2]));
  rig.skip(10);
  await rig.run([notification('b', 'p1', 2)]);
  await retryOften(rig);
  expect(rig.errors()).toEqual([]);

  await rig.run([{ ...notification('a', 'p1', 2), partition }]);
  await rig.catchUp();
  expect(rig.errors()).toMatchObject([{ code: 'DELIVERY_REJECTED', stage: 'deliver', eventId: 'p0-1' }]);
  expect(rig.numbers('a')).toEqual({ p0: [2], p1: [2] });
});

test('with nothing else taken, a rejected notification is given up when the retry time is over', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  answer(rig, 400);
  await rig.run(rounds('a', 1, [1]));
  await rig.tickAfter(73 * 3_600_000);
  expect([rig.errors(), await rig.parked()]).toMatchObject([[{ code: 'DELIVERY_REJECTED' }], 0]);
});
