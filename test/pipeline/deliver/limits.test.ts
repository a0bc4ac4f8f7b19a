import { notification, useRigs } from './rig.ts';

const newRig = useRigs();
const oneEach = (id, length) => Array.from({ length }, (_, patient) => notification(id, `p${patient}`, 1));

test('an endpoint that is at its limit takes no place from another', async () => {
  const rig = await newRig({ endpointConcurrency: 3, deliveryTimeoutSeconds: 300 });
  await Promise.all([rig.subscribe('stuck'), rig.subscribe('healthy')]);
  const healthyHasAll = Promise.withResolvers();
  let [open, mostOpen, healthy] = [0, 0, 0];
  rig.subscriber.answer = async ({ path }) => {
    if (path.startsWith('/stuck')) {
      mostOpen = Math.max(mostOpen, ++open);
      await healthyHasAll.promise;
      open--;
    } else if (++healthy === 9) healthyHasAll.resolve();
    return { status: 200 };
  };
  await rig.run([...oneEach('stuck', 9), ...oneEach('healthy', 9)]);
  await rig.catchUp();
  expect([mostOpen, rig.subscriber.delivered.length]).toEqual([3, 18]);
});
