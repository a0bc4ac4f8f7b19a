import { withLatestVersion, withResource } from '../../../../lib/fhir/read.ts';
import { connectFhirServer } from '../../../../lib/runtime/fhir-server.ts';
import { outage } from '../../../support/charts.ts';
import { deletingResults, newPatient, toRecord, unique } from '../messages.ts';
import { bundleRecord, newCharts, ofType, storePipeline } from '../pipeline.ts';

export const recovery = (fhir) => {
  /** Sends the records to a process that dies at its `nth` commit, after the server has the message, and then to another. */
  const crashAndRepeat = async (inputs, nth, step) => {
    const topic = `bundles-${unique()}`;
    const records = inputs.map((input) => ({ ...(typeof input === 'string' ? toRecord(input) : input), topic }));
    let commits = 0;
    const crashAt = (here) => {
      if (here === step && ++commits >= nth) throw outage();
    };
    const charts = newCharts();
    const beforeSend = async ([{ topic: to }]) => crashAt(to === 'matching' && 'produce');
    const dying = storePipeline(fhir.url, { charts, concurrency: 1, beforeSend });
    charts.table.beforeWrite = ({ sk }) => crashAt(sk);
    await expect(dying.send(...records)).rejects.toMatchObject({ code: 'TEST_OUTAGE' });
    charts.table.beforeWrite = () => {};
    const next = storePipeline(fhir.url, { charts });
    await next.send(...records);
    return [...dying.events(), ...next.events()];
  };
  const shown = (events, type) =>
    ofType(events, type).map(({ address, operation }) => `${operation} ${address.at(-1)}`);

  describe.each(['journal', 'produce'])('a process that dies before the %s', (step) => {
    test.each([1, 2, 3, 4, 5, 6])('of commit %i loses no event and makes no second version', async (nth) => {
      const ada = newPatient();
      const messages = [
        ada.adt('A01', '1000', {}, { 7: `${unique()}^Reyes^Lin^^^^^^EAST` }),
        ada.adt('A08', '1000', { 5: 'Hart^Ada' }),
        ada.adt('A08', '1005', { 5: 'Hart^Ada' }),
        ada.oru('1010', 'P', [{ 5: '4.10' }]),
        ada.oru('1020', 'F', [{ 5: '4.20' }]),
        deletingResults(ada.oru('1030', 'C', [{ 5: '4.20' }])),
      ];
      const events = await crashAndRepeat(messages, nth, step);
      expect(shown(events, 'Practitioner')).toEqual(['create 1']);
      expect(shown(events, 'Patient')).toEqual(['create 1', 'update 2']);
      expect(ofType(events, 'Observation').map(({ operation }) => operation)).toEqual(['create', 'update', 'delete']);
      expect(await fhir.search(`Patient?identifier=${ada.mrn}`)).toMatchObject([{ meta: { versionId: '2' } }]);
    });

    test("does not make the plain POST of someone else's bundle twice", async () => {
      const identifier = [{ system: 'urn:device', value: unique() }];
      const post = { request: { method: 'POST', url: 'Device' }, resource: { resourceType: 'Device', identifier } };
      expect(shown(await crashAndRepeat([bundleRecord([post])], 1, step), 'Device')).toEqual(['create 1']);
      expect(await fhir.search(`Device?identifier=${identifier[0].value}`)).toHaveLength(1);
    });
  });

  test.each([
    ['keeps', (patient) => patient],
    ['drops', ({ meta, ...patient }) => patient],
  ])("a repeat leaves another client's edit, which %s the stamp", async (_, edit) => {
    const ada = newPatient();
    const admission = ada.adt('A01', '1000');
    const pipeline = storePipeline(fhir.url);
    const [{ resource }] = ofType(await pipeline.send(admission), 'Patient');
    await fhir.send('PUT', `Patient/${resource.id}`, { ...edit(resource), name: [{ family: 'Edited' }] });
    await pipeline.send(admission);
    expect(await fhir.search(`Patient?identifier=${ada.mrn}`)).toMatchObject([{ name: [{ family: 'Edited' }] }]);
  });

  test('an event without its resource is completed from the server, or fails', async () => {
    const client = connectFhirServer({ fhirServerUrl: fhir.url });
    const { id } = await fhir.send('POST', 'Patient', { resourceType: 'Patient', gender: 'other' });
    await fhir.send('PUT', `Patient/${id}`, { resourceType: 'Patient', id, gender: 'female' });
    const event = { operation: 'create', resourceType: 'Patient', id, versionId: '1' };
    expect(await withResource(client, event)).toMatchObject({ versionId: '1', parsed: { gender: 'other' } });
    expect(await withLatestVersion(client, event)).toMatchObject({ versionId: '2', parsed: { gender: 'female' } });
    await expect(withResource(client, { ...event, versionId: '9' })).rejects.toMatchObject({
      code: 'FHIR_RESOURCE_MISSING',
    });
    await fhir.send('DELETE', `Patient/${id}`);
    const deletion = { ...event, operation: 'delete', versionId: '3' };
    expect(await withResource(client, deletion)).toMatchObject({ versionId: '3', parsed: { gender: 'female' } });
  });
};
