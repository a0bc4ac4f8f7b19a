import { deletingResults, newPatient, toRecord } from '../messages.ts';
import { ofType, storePipeline } from '../pipeline.ts';

export const lateMessages = (fhir) => {
  const cityAfter = async ({ mrn }, ...messages) => {
    await storePipeline(fhir.url).send(...messages);
    return (await fhir.search(`Patient?identifier=${mrn}`))[0].address?.[0].city;
  };
  const move = (patient, at, city, more) =>
    patient.adt('A08', at, { 11: city === '""' ? city : `1 Elm St^^${city}`, ...more });
  const resultsOf = ({ mrn }) => fhir.search(`Observation?patient.identifier=${mrn}`);

  test('a late message overwrites nothing newer, but brings what no newer one spoke of', async () => {
    const ada = newPatient();
    const pipeline = storePipeline(fhir.url);
    const events = await pipeline.send(move(ada, '1100', 'New'), move(ada, '1000', 'Old', { 7: '19840612' }));
    const { resource } = ofType(events, 'Patient').at(-1);
    expect(resource).toMatchObject({ address: [{ city: 'New' }], birthDate: '1984-06-12' });
    expect(pipeline.audit()[1].note.kept).toMatchObject({ [`Patient/${resource.id}`]: 'stale' });
  });

  test('it does not undo what a newer message confirmed, or cleared', async () => {
    const [a, b] = [newPatient(), newPatient()];
    expect(await cityAfter(a, move(a, '0900', 'Home'), move(a, '1100', 'Home'), move(a, '1000', 'Away'))).toBe('Home');
    expect(await cityAfter(b, move(b, '1100', '""'), move(b, '1000', 'Old'))).toBeUndefined();
  });

  test('within one minute arrival decides, and a replay does not arrive anew', async () => {
    const ada = newPatient();
    const first = move(ada, '1000', 'First');
    expect(await cityAfter(ada, first, move(ada, '1000', 'Second'), first)).toBe('Second');
  });

  test('a message from the far future does not shut out those that follow', async () => {
    const ada = newPatient();
    const slip = {
      ...toRecord(move(ada, '1000', 'Slip').replace('|2024', '|2924')),
      timestamp: Date.UTC(2024, 5, 1, 10),
    };
    expect(await cityAfter(ada, slip, move(ada, '1100', 'Next'))).toBe('Next');
  });

  test("a newer lab result does not make the patient's admission late", async () => {
    const ada = newPatient();
    expect(await cityAfter(ada, ada.oru('1100', 'F', [{ 5: '4' }], { 11: '^^Lab' }), move(ada, '1000', 'Desk'))).toBe(
      'Desk',
    );
  });

  test('a reprocessed message takes effect, unless newer data exists', async () => {
    const ada = newPatient();
    const admission = ada.adt('A01', '1000', { 29: '202406010800' }, { 44: '202406010700' }).replace('+0000', '');
    const pipeline = storePipeline(fhir.url);
    await pipeline.send(toRecord(admission), ada.adt('A08', '1100', { 29: '20240602' }));
    const events = await pipeline.send(toRecord(admission, { timezone: 'Europe/Berlin' }));
    expect(events).toMatchObject([{ resource: { period: { start: '2024-06-01T07:00:00+02:00' } } }]);
  });

  test('a reprocessed message takes back what it no longer says', async () => {
    const ada = newPatient();
    const wrong = toRecord(move(ada, '1000', 'Wrong'));
    expect(
      await cityAfter(ada, wrong, { ...toRecord(ada.adt('A08', '1000')), headers: wrong.headers }),
    ).toBeUndefined();
  });

  test.each([
    ['a newer preliminary result', ['1000', 'F', 1], ['1100', 'P', 2], 1],
    ['an older preliminary result', ['1100', 'F', 1], ['1000', 'P', 2], 1],
    ['an older final result', ['1100', 'P', 1], ['1000', 'F', 2], 2],
    ['a final result that was corrected', ['1100', 'C', 1], ['1000', 'F', 2], 1],
    ['a correction', ['1000', 'F', 1], ['1100', 'C', 2], 2],
  ])('when %s arrives second, the right value stands', async (_, first, second, value) => {
    const ada = newPatient();
    await storePipeline(fhir.url).send(
      ...[first, second].map(([at, status, each]) => ada.oru(at, status, [{ 5: each }])),
    );
    expect(await resultsOf(ada)).toMatchObject([{ valueQuantity: { value } }]);
    expect(await fhir.search(`DiagnosticReport?patient.identifier=${ada.mrn}&status=preliminary`)).toEqual([]);
  });

  test('an admission that arrives after the discharge brings its start and its doctor, but not its status', async () => {
    const ada = newPatient();
    await storePipeline(fhir.url).send(
      ada.adt('A03', '1500', {}, { 7: '^Night^Kim', 45: '202406011500+0000' }),
      ada.adt('A01', '1000', {}, { 7: '^Day^Sam', 17: '^Reyes^Lin', 44: '202406011000+0000' }),
    );
    const [{ status, period, participant }] = await fhir.search(`Encounter?identifier=${ada.visit}`);
    expect([status, Object.keys(period)]).toEqual(['finished', ['start', 'end']]);
    expect(participant.map(({ individual }) => individual.display)).toEqual(['Kim Night', 'Lin Reyes']);
  });

  test('a deleted result leaves its report, stays deleted on a replay, and can be reported anew', async () => {
    const ada = newPatient();
    const pipeline = storePipeline(fhir.url);
    const original = ada.oru('1000', 'F', [{ 5: '4.50' }]);
    await pipeline.send(original);
    const events = await pipeline.send(deletingResults(ada.oru('1100', 'C', [{ 5: '4.50' }])), original);
    expect(ofType(events, 'Observation')).toMatchObject([
      { operation: 'delete', json: expect.stringContaining('4.50') },
    ]);
    expect([await resultsOf(ada), pipeline.errors()]).toEqual([[], []]);
    await pipeline.send(ada.oru('1200', 'F', [{ 5: '5' }]));
    expect(await resultsOf(ada)).toMatchObject([{ valueQuantity: { value: 5 } }]);
  });
};
