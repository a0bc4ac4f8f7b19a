import { toRecord } from '../pipeline/store/messages.ts';
import { storePipeline } from '../pipeline/store/pipeline.ts';
import { mirrorOf } from './subscriber.ts';
import { chartOf, pid, pv1 } from './ward.ts';

const admit = (hour, patient) =>
  toRecord(
    [`MSH|^~\\&|EHR|EAST|WW|HUB|20240601${hour}00+0000||ADT^A01|${hour}|P|2.5.1`, 'EVN|A01', patient, pv1()]
      .join('\r')
      .replaceAll('#', '5000-'),
  );

test.each([
  ['a newborn is refused', '20240601', ['HL7_SHARED_VISIT'], 'A'],
  ['anyone else corrects its patient', '19900202', [], 'B'],
])("under another's visit number, the admission of %s", async (_, born, errors, owner) => {
  const pipeline = storePipeline();
  await pipeline.send(admit('07', pid()), admit('09', pid('B', { 7: born })));
  expect(pipeline.errors().map(({ code }) => code)).toEqual(errors);
  expect(chartOf(mirrorOf(pipeline.outputs()), '5000-').ownersOf('Encounter')).toEqual([owner]);
});
