import { newPatient } from './messages.ts';
import { ofType, storePipeline } from './pipeline.ts';

test('a lab result gives its results under stable ids, and does not speak for its patient', async () => {
  const ada = newPatient();
  const pipeline = storePipeline();
  const [patient] = ofType(await pipeline.send(ada.adt('A01', '1000')), 'Patient');
  const events = await pipeline.send(ada.oru('1010', 'P', [{ 5: '4.10' }]), ada.oru('1020', 'F', [{ 5: '4.50' }]));
  const [preliminary, final] = ofType(events, 'Observation');
  expect(ofType(events, 'Patient')).toEqual([]);
  expect(final).toMatchObject({
    key: `EAST|${ada.mrn}`,
    address: preliminary.address.replace(/1$/, '2'),
    json: expect.stringContaining('"value":4.50'),
    resource: { subject: { reference: `Patient/${patient.resource.id}`, identifier: { value: ada.mrn } } },
  });
  expect(events.map(({ json }) => json).join()).not.toContain('"reference":"urn:uuid:');
  expect(Date.parse(pipeline.outputs().at(-1).headers['wardwire-event-time'])).toBe(Date.UTC(2024, 5, 1, 10, 20));
});

test('a record with no key is keyed by its patient', async () => {
  const value = JSON.stringify({ resourceType: 'Observation', id: 'o', subject: { reference: 'Patient/p' } });
  expect(await storePipeline().send({ value })).toMatchObject([{ key: 'Patient/p' }]);
});

test('what is no FHIR goes to the error topic, and its neighbours go on', async () => {
  const pipeline = storePipeline();
  const events = await pipeline.send({ value: 'MSH|^~\\&|' }, {}, { value: '[]' }, newPatient().adt('A01', '1000'));
  expect(pipeline.errors().map(({ code }) => code)).toEqual(['JSON_INVALID', 'JSON_INVALID', 'FHIR_NOT_A_RESOURCE']);
  expect(ofType(events, 'Patient')).toHaveLength(1);
});
