import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { generateFeed } from '../../../../bench/feed.ts';
import { newPatient, toRecord, unique } from '../messages.ts';
import { bundleRecord, ofType, storePipeline } from '../pipeline.ts';

export const failures = (fhir) => {
  const put = (resource, request) => ({
    resource,
    request: { method: 'PUT', url: `${resource.resourceType}/${resource.id}`, ...request },
  });

  test('a rejection goes to the error topic with its OperationOutcome, writes nothing, and holds up nobody', async () => {
    const id = unique();
    const pipeline = storePipeline(fhir.url);
    const entries = [
      put({ resourceType: 'Device', id: `d${id}`, patient: { reference: `Patient/p${id}` } }),
      put({ resourceType: 'Patient', id: `p${id}`, birthDate: 'Okafor' }),
    ];
    const events = await pipeline.send(bundleRecord(entries), newPatient().adt('A01', '1000'));
    expect(pipeline.errors()).toMatchObject([
      {
        code: 'FHIR_REJECTED',
        message: expect.not.stringContaining('Okafor'),
        detail: expect.stringContaining('OperationOutcome'),
      },
    ]);
    expect(await fhir.search(`Device?_id=d${id}`)).toEqual([]);
    expect(ofType(events, 'Patient')).toHaveLength(1);
  });

  test('a message that meets a few 500s is not overtaken, and each address has its event', async () => {
    let faults = 4;
    const proxy = createServer(async (request, response) => {
      const { method, headers } = request;
      const body = await text(request);
      if (body.includes('Old Street') && faults-- > 0) return response.writeHead(500).end();
      const answer = await fetch(new URL(request.url, fhir.url), {
        method,
        headers: { 'content-type': 'application/fhir+json', prefer: headers.prefer, 'cache-control': 'no-cache' },
        body: body || undefined,
      });
      response.writeHead(answer.status).end(await answer.text());
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const pipeline = storePipeline(`http://127.0.0.1:${proxy.address().port}${new URL(fhir.url).pathname}`);
    const ada = newPatient();
    const records = ['Old Street', 'New Street'].map((street) => toRecord(ada.adt('A08', '1000', { 11: street })));
    try {
      for (let attempt = 0; attempt < 4; attempt++)
        await expect(pipeline.send(...records)).rejects.toMatchObject({ code: 'STAGE_FAILED' });
      expect(await fhir.search(`Patient?identifier=${ada.mrn}`)).toEqual([]);
      await pipeline.send(...records);
    } finally {
      proxy.close().closeAllConnections();
    }
    const streetOf = ({ address }) => address[0].line[0];
    expect(ofType(pipeline.events(), 'Patient').map(({ resource }) => streetOf(resource))).toEqual([
      'Old Street',
      'New Street',
    ]);
    expect((await fhir.search(`Patient?identifier=${ada.mrn}`)).map(streetOf)).toEqual(['New Street']);
    expect(pipeline.errors()).toEqual([]);
  });

  test("a bundle's own ifMatch is honoured", async () => {
    const device = { resourceType: 'Device', id: `d${unique()}` };
    const pipeline = storePipeline(fhir.url);
    const update = (status) => bundleRecord([put({ ...device, status }, { ifMatch: 'W/"1"' })]);
    await pipeline.send(bundleRecord([put(device)]), update('active'), update('inactive'));
    expect(await fhir.search(`Device?_id=${device.id}`)).toMatchObject([{ status: 'active' }]);
    expect(pipeline.errors()).toMatchObject([{ code: 'FHIR_VERSION_CHANGED' }]);
  });

  test('a deletion that the server refuses goes to the error topic', async () => {
    const pipeline = storePipeline(fhir.url);
    const [{ resource }] = ofType(await pipeline.send(newPatient().adt('A01', '1000')), 'Patient');
    await pipeline.send(bundleRecord([{ request: { method: 'DELETE', url: `Patient/${resource.id}` } }]));
    expect(pipeline.errors()).toMatchObject([{ code: 'FHIR_DELETE_REFUSED' }]);
  });

  test.each(['/wrong', '/Patient', '-r4'])('a URL that wrongly ends in %s blames no record', async (suffix) => {
    const pipeline = storePipeline(fhir.url + suffix);
    for (let attempt = 0; attempt < 6; attempt++)
      await expect(pipeline.send(newPatient().adt('A01', '1000'))).rejects.toThrow();
    expect(pipeline.errors()).toEqual([]);
  });

  test("a hospital's mixed feed is accepted, and sent again changes nothing", async () => {
    const records = [...generateFeed(80)].map(({ bytes }) => toRecord(bytes));
    const pipeline = storePipeline(fhir.url);
    expect((await pipeline.send(...records)).length).toBeGreaterThan(records.length);
    expect(await pipeline.send(...records)).toEqual([]);
    expect(pipeline.errors()).toEqual([]);
  });
};
