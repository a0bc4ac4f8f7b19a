import { newPatient, unique } from '../messages.ts';
import { bundleRecord, ofType, storePipeline } from '../pipeline.ts';

const DETAILS = {
  7: '19840612',
  8: 'F',
  11: '1 Elm St^^Salem^OR^97301',
  13: '^PRN^PH^^^503^5550100',
  14: '^WPN^PH^^^503^5550199',
};

export const fields = (fhir) => {
  const stored = async ({ mrn }) => (await fhir.search(`Patient?identifier=${mrn}`))[0];

  test("events carry the server's ids and versions, and references the record number", async () => {
    const ada = newPatient();
    const events = await storePipeline(fhir.url).send(ada.adt('A01', '1000'));
    const { id } = await stored(ada);
    expect(ofType(events, 'Patient')).toMatchObject([{ operation: 'create', address: `Patient/${id}/_history/1` }]);
    expect(ofType(events, 'Encounter')).toMatchObject([
      { key: `EAST|${ada.mrn}`, resource: { subject: { reference: `Patient/${id}`, identifier: { value: ada.mrn } } } },
    ]);
  });

  test('the same message twice writes nothing and tells nobody', async () => {
    const ada = newPatient();
    const messages = [ada.adt('A01', '1000', DETAILS, { 7: '77^Reyes^Lin' }), ada.oru('1005', 'F', [{ 5: '4.50' }])];
    const pipeline = storePipeline(fhir.url);
    await pipeline.send(...messages);
    const count = pipeline.outputs().length;
    await pipeline.send(...messages);
    expect(pipeline.outputs()).toHaveLength(count);
    expect(await fhir.search(`Patient?identifier=${ada.mrn}`)).toMatchObject([{ meta: { versionId: '1' } }]);
    expect(await fhir.search(`Observation?patient.identifier=${ada.mrn}`)).toMatchObject([
      { meta: { versionId: '1' } },
    ]);
  });

  test('a newer message tells only of what it changes', async () => {
    const ada = newPatient();
    const pipeline = storePipeline(fhir.url);
    await pipeline.send(ada.adt('A01', '1000', DETAILS));
    const events = await pipeline.send(ada.adt('A08', '1010', { ...DETAILS, 5: 'Hart^Ada' }));
    expect(events).toMatchObject([{ operation: 'update', resource: { name: [{ family: 'Hart' }] } }]);
  });

  test('an empty field leaves the stored value alone, and "" clears it', async () => {
    const ada = newPatient();
    await storePipeline(fhir.url).send(ada.adt('A01', '1000', DETAILS), ada.adt('A08', '1010', { 11: '""', 13: '""' }));
    const patient = await stored(ada);
    expect(patient).toMatchObject({ birthDate: '1984-06-12', gender: 'female', telecom: [{ use: 'work' }] });
    expect(patient.address).toBeUndefined();
  });

  test('a choice holds one type at a time', async () => {
    const ada = newPatient();
    await storePipeline(fhir.url).send(
      ada.adt('A01', '1000', { 30: 'N' }),
      ada.adt('A08', '1010', { 29: '20240601', 30: 'Y' }),
    );
    const { deceasedBoolean, deceasedDateTime } = await stored(ada);
    expect([deceasedBoolean, deceasedDateTime]).toEqual([undefined, '2024-06-01']);
  });

  test('a discharge keeps the admission time, and a later update does not reopen the visit', async () => {
    const ada = newPatient();
    await storePipeline(fhir.url).send(
      ada.adt('A01', '1000', {}, { 44: '202406011000+0000' }),
      ada.adt('A03', '1500', {}, { 45: '202406011500+0000' }),
      ada.adt('A08', '1600'),
    );
    const period = { start: expect.stringContaining('T10:00'), end: expect.stringContaining('T15:00') };
    expect(await fhir.search(`Encounter?identifier=${ada.visit}`)).toMatchObject([{ status: 'finished', period }]);
  });

  test('a visit keeps the places of which a message says nothing', async () => {
    const ada = newPatient();
    const pipeline = storePipeline(fhir.url);
    const placesAfter = async (trigger, at, pv1) => {
      await pipeline.send(ada.adt(trigger, at, {}, pv1));
      const [{ location }] = await fhir.search(`Encounter?identifier=${ada.visit}`);
      return location.map((place) => `${place.status} ${place.location.display}`);
    };
    expect(await placesAfter('A15', '1000', { 3: 'ER', 42: 'ICU' })).toEqual(['active ER', 'planned ICU']);
    expect(await placesAfter('A08', '1010', { 3: 'ER' })).toEqual(['active ER', 'planned ICU']);
    expect(await placesAfter('A02', '1020', { 3: 'ICU' })).toEqual(['active ICU', 'completed ER']);
    expect(await placesAfter('A03', '1030', {})).toEqual(['completed ICU', 'completed ER']);
  });

  test('a result that is made final without being sent again keeps its value', async () => {
    const ada = newPatient();
    await storePipeline(fhir.url).send(ada.oru('1000', 'P', [{ 5: '4.2' }]), ada.oru('1010', 'F', [{ 11: 'U' }]));
    expect(await fhir.search(`Observation?patient.identifier=${ada.mrn}`)).toMatchObject([
      { status: 'final', valueQuantity: { value: 4.2 } },
    ]);
  });

  test.each(['push', 'unshift'])(
    "a change of status keeps a document's text, whichever comes first (%s)",
    async (add) => {
      const id = `d${unique()}`;
      const absent = { url: 'http://hl7.org/fhir/StructureDefinition/data-absent-reason', valueCode: 'unknown' };
      const version = (time, docStatus, attachment) => {
        const resource = {
          resourceType: 'DocumentReference',
          id,
          status: 'current',
          docStatus,
          content: [{ attachment }],
        };
        const request = { method: 'PUT', url: `DocumentReference/${id}` };
        return bundleRecord([{ resource, request }], { timestamp: `2024-06-01T${time}:00Z` });
      };
      const records = [version('10:00', 'preliminary', { data: 'dGV4dA==' })];
      records[add](version('11:00', 'final', { extension: [absent] }));
      await storePipeline(fhir.url).send(...records);
      expect(await fhir.search(`DocumentReference?_id=${id}`)).toMatchObject([
        { docStatus: 'final', content: [{ attachment: { data: 'dGV4dA==' } }] },
      ]);
    },
  );

  test('a lab result never changes demographics, and creates a patient who is missing', async () => {
    const [ada, stranger] = [newPatient(), newPatient()];
    const pipeline = storePipeline(fhir.url);
    await pipeline.send(ada.adt('A01', '1000', DETAILS));
    const before = await stored(ada);
    const events = await pipeline.send(
      ada.oru('1010', 'F', [{ 5: '4' }], { 5: 'VALE^A', 11: '""' }),
      stranger.oru('1010', 'F', [{ 5: '4' }]),
    );
    expect(await stored(ada)).toEqual(before);
    expect(ofType(events, 'Patient')).toMatchObject([{ operation: 'create', key: `EAST|${stranger.mrn}` }]);
  });

  test('decimals keep their digits, and a change of precision is a change', async () => {
    const ada = newPatient();
    const events = await storePipeline(fhir.url).send(
      ada.oru('1000', 'F', [{ 5: '4.50' }]),
      ada.oru('1010', 'F', [{ 5: '4.5' }]),
    );
    expect(ofType(events, 'Observation').map(({ json }) => /"valueQuantity":\{"value":([\d.]+)/.exec(json)[1])).toEqual(
      ['4.50', '4.5'],
    );
  });

  test('a corrected result loses its old flag, and its report keeps the other results', async () => {
    const ada = newPatient();
    const pipeline = storePipeline(fhir.url);
    await pipeline.send(
      ada.oru('1000', 'F', [
        { 5: '7.1', 8: 'H' },
        { 3: '2951-2^Sodium^LN', 5: '140' },
      ]),
    );
    const events = await pipeline.send(ada.oru('1010', 'C', [{ 5: '4.1' }]));
    const [{ resource }] = ofType(events, 'Observation');
    expect([resource.valueQuantity.value, resource.interpretation]).toEqual([4.1, undefined]);
    expect(ofType(events, 'DiagnosticReport')[0].resource.result).toHaveLength(2);
  });

  test('a panel of more results than fit a page is found again', async () => {
    const ada = newPatient();
    const panel = ada.oru(
      '1000',
      'F',
      Array.from({ length: 120 }, (_, index) => ({ 3: `T${index}^Test^L`, 5: index })),
    );
    const pipeline = storePipeline(fhir.url);
    expect(ofType(await pipeline.send(panel), 'Observation')).toHaveLength(120);
    expect(await pipeline.send(panel)).toEqual([]);
  });
};
