import { storePipeline } from '../pipeline/store/pipeline.ts';
import { patientUpdate } from '../support/messages.ts';

const update = (patient, number, marital = '') =>
  patientUpdate({ patient, number }).replace(/\d+ MAIN ST\^\^TOWN/, `|||||${marital}`);
const merge = `${update('NEW', 3).replace('ADT_A05', 'ADT_A39').replaceAll('A31', 'A40')}MRG|OLD^^^WARD^MR\r`;
const before = [update('OLD', 1, 'S'), update('OLD', 2, 'M')];
const after = [4, 5, 6].map((number) => update('OLD', number, 'W'));

test.each([
  ['on time', [...before, merge, ...after]],
  ['late', [...before, ...after, merge]],
])('a retired patient stays as they were before a merge that comes %s', async (_, messages) => {
  const events = await storePipeline().send(...messages);
  const retired = events.findLast(({ resource }) => resource?.active === false).resource;
  expect(retired.maritalStatus.coding[0].code).toBe('M');
});
