import { newPatient, toRecord, unique } from '../messages.ts';
import { ofType, storePipeline } from '../pipeline.ts';

/** The identifier that the converter gives a patient's record number. */
const numberOf = (patient) => {
  const { entry } = JSON.parse(toRecord(patient.adt('A01', '1000')).value);
  return entry.find(({ resource }) => resource.resourceType === 'Patient').resource.identifier[0];
};

export const identity = (fhir) => {
  const stored = async ({ mrn }) =>
    (await fhir.search(`Patient?identifier=${mrn}`)).find(({ identifier }) => identifier[0].value === mrn);
  const register = (...identifier) => fhir.send('POST', 'Patient', { resourceType: 'Patient', identifier });
  const subjectOf = (events) => ofType(events, 'Observation')[0].resource.subject;

  test('a patient who is already on the server is reused, and keeps what others added', async () => {
    const ada = newPatient();
    const identifier = [{ system: 'urn:portal', value: 'x' }, numberOf(newPatient()), numberOf(ada)];
    const theirs = {
      resourceType: 'Patient',
      meta: { tag: [{ system: 'urn:t', code: 'vip' }] },
      identifier,
      photo: [{ title: 'a' }],
    };
    const { id } = await fhir.send('POST', 'Patient', theirs);
    const events = await storePipeline(fhir.url).send(ada.adt('A01', '1000'));
    expect(ofType(events, 'Patient')).toMatchObject([
      { operation: 'update', resource: { ...theirs, id, name: [{ family: 'Vale' }] } },
    ]);
    expect(await fhir.search(`Patient?identifier=${ada.mrn}`)).toHaveLength(1);
  });

  test('a record number with characters that mean something in a search finds its own patient', async () => {
    const number = `${unique()},a\\F\\b $\\T\\é+\\E\\`;
    const [ada, pipeline] = [newPatient(), storePipeline(fhir.url)];
    const pid = { 3: `${number}^^^EAST^MR` };
    const events = await pipeline.send(ada.adt('A01', '1000', pid), ada.adt('A08', '1010', { ...pid, 8: 'F' }));
    expect(ofType(events, 'Patient').map(({ operation }) => operation)).toEqual(['create', 'update']);
  });

  test('two patients under one number are refused', async () => {
    const ada = newPatient();
    await register(numberOf(ada));
    await register(numberOf(ada));
    const pipeline = storePipeline(fhir.url);
    expect(await pipeline.send(ada.oru('1000', 'F', [{ 5: '4' }]))).toEqual([]);
    expect(pipeline.errors()).toMatchObject([{ code: 'FHIR_AMBIGUOUS' }]);
  });

  test('a patient is still found by their number when another record lists it too', async () => {
    const [ada, other] = [newPatient(), newPatient()];
    const pipeline = storePipeline(fhir.url);
    await pipeline.send(ada.adt('A01', '1000'));
    await pipeline.send(other.adt('A01', '1010', { 3: `${other.mrn}^^^EAST^MR~${ada.mrn}^^^EAST^PI` }));
    const events = await pipeline.send(ada.oru('1020', 'F', [{ 5: '4' }]));
    expect(await fhir.search(`Patient?identifier=${ada.mrn}`)).toHaveLength(2);
    expect(subjectOf(events).reference).toBe(`Patient/${(await stored(ada)).id}`);
  });

  test('patients on four partitions who name one new doctor at once make one Practitioner', async () => {
    const doctor = unique();
    const admit = () => newPatient().adt('A01', '1000', {}, { 7: `${doctor}^Reyes^Lin^^^^^^EAST` });
    const batches = await Promise.all(
      Array.from({ length: 4 }, () => storePipeline(fhir.url).send(admit(), admit(), admit())),
    );
    const doctors = await fhir.search(`Practitioner?identifier=${doctor}`);
    expect(doctors).toHaveLength(1);
    expect(ofType(batches.flat(), 'Practitioner')).toHaveLength(1);
    expect(await fhir.search(`Encounter?participant=Practitioner/${doctors[0].id}`)).toHaveLength(12);
  });

  test("two feeds that write one patient at once lose neither's fields", async () => {
    const ada = newPatient();
    const details = [{ 7: '19840612' }, { 8: 'F' }, { 11: '1 Elm St^^Salem' }];
    await Promise.all(details.map((pid) => storePipeline(fhir.url).send(ada.adt('A08', '1000', pid))));
    expect(await fhir.search(`Patient?identifier=${ada.mrn}`)).toMatchObject([
      { birthDate: '1984-06-12', gender: 'female', address: [{ city: 'Salem' }] },
    ]);
  });

  test('unlinking two patients leaves their other links', async () => {
    const [a, b, c] = [newPatient(), newPatient(), newPatient()];
    await storePipeline(fhir.url).send(a.pair('A24', b, '1000'), a.pair('A24', c, '1010'), a.pair('A37', b, '1020'));
    expect((await stored(a)).link).toMatchObject([{ other: { identifier: { value: c.mrn } } }]);
    expect((await stored(b)).link).toBeUndefined();
  });

  describe('after a merge', () => {
    const merged = async () => {
      const [retired, survivor, pipeline] = [newPatient(), newPatient(), storePipeline(fhir.url)];
      await pipeline.send(retired.adt('A01', '0900'), survivor.adt('A01', '0900'));
      await pipeline.send(survivor.absorb(retired, '1000'));
      return { retired, survivor, pipeline };
    };
    const referenceTo = async (patient) => ({
      reference: `Patient/${(await stored(patient)).id}`,
      identifier: { value: patient.mrn },
    });

    test('results and updates for the retired number reach the survivor', async () => {
      const { retired, survivor, pipeline } = await merged();
      const events = await pipeline.send(
        retired.oru('1010', 'F', [{ 5: '4' }]),
        retired.adt('A08', '1020', { 8: 'F' }),
      );
      expect(subjectOf(events)).toMatchObject(await referenceTo(survivor));
      expect(await stored(survivor)).toMatchObject({ gender: 'female', identifier: [{ value: survivor.mrn }] });
      expect(await stored(retired)).toMatchObject({ active: false, link: [{ type: 'replaced-by' }] });
    });

    test("the retired record's older messages leave the survivor alone", async () => {
      const { retired, survivor, pipeline } = await merged();
      await pipeline.send(survivor.adt('A08', '0910', { 8: 'F' }));
      expect(ofType(await pipeline.send(retired.adt('A08', '0930', { 8: 'M' })), 'Patient')).toMatchObject([
        { resource: { active: false, identifier: [{ value: retired.mrn }] } },
      ]);
    });

    test('a second merge is followed too', async () => {
      const { retired, survivor, pipeline } = await merged();
      const last = newPatient();
      await pipeline.send(last.absorb(survivor, '1100'));
      expect(subjectOf(await pipeline.send(retired.oru('1110', 'F', [{ 5: '4' }])))).toMatchObject(
        await referenceTo(last),
      );
    });

    test('a reversed merge turns both around, and a replay of the first does not turn them back', async () => {
      const [a, b, pipeline] = [newPatient(), newPatient(), storePipeline(fhir.url)];
      const first = b.absorb(a, '1000');
      for (const message of [first, a.absorb(b, '1100'), first]) await pipeline.send(message);
      expect(await stored(a)).toMatchObject({ active: true, link: [{ type: 'replaces' }] });
      expect(subjectOf(await pipeline.send(b.oru('1110', 'F', [{ 5: '4' }])))).toMatchObject(await referenceTo(a));
    });

    test('a patient who holds both numbers already stays active', async () => {
      const [a, b] = [newPatient(), newPatient()];
      await register(numberOf(b), numberOf(a));
      await storePipeline(fhir.url).send(b.absorb(a, '1000'));
      const { active, link } = await stored(b);
      expect([active, link]).toEqual([true, undefined]);
    });
  });
};
