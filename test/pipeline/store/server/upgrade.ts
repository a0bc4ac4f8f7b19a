import { chartOf } from '../../../chart/ward.ts';
import { AFTER, BEFORE } from '../../../upgrade/messages.ts';
import { RELEASE, restoreServer } from '../../../upgrade/release.ts';
import { newPatient, toRecord, unique } from '../messages.ts';
import { storePipeline } from '../pipeline.ts';

const TYPES = ['Encounter', 'AllergyIntolerance', 'MedicationRequest', 'ServiceRequest', 'Observation'];

export const upgrade = (fhir) => {
  test('what release 0.1.0 wrote is revised in place, and its stamps still tell what is late', async () => {
    await restoreServer(fhir);
    const pipeline = storePipeline(fhir.url);
    await pipeline.send(...Object.values(AFTER), BEFORE.preliminary, BEFORE.card);
    expect(pipeline.errors()).toEqual([]);

    const patients = await fhir.search('Patient?identifier=U100A,U100B,U100C');
    const theirs = (type) => fhir.search(`${type}?patient=${patients.map(({ id }) => id)}`);
    const resources = [...patients, ...(await Promise.all(TYPES.map(theirs))).flat()];
    const isOfRelease = ({ id }) => RELEASE.server.some((each) => each.id === id.replace(/^r/, ''));
    expect(resources.filter((each) => !isOfRelease(each))).toEqual([]);
    const { patients: numbers, lines, ownersOf } = chartOf(resources, 'U100');
    expect(numbers()).toEqual(['A', 'C,CARD']);
    expect(patients.flatMap(({ address = [] }) => address.map(({ city }) => city)).sort()).toEqual(['Ashby', 'Colne']);
    expect(lines('Observation')).toEqual(['2823-3 6 corrected']);
    expect(lines('MedicationRequest')).toEqual(['855332 stopped']);
    expect(lines('Encounter')).toEqual(['in-progress']);
    expect(ownersOf('AllergyIntolerance')).toEqual(['A', 'A']);
  });

  test('a visit, an account and a payor that release 0.1.0 stored under a default authority are not doubled', async () => {
    const system = 'https://east.example/mrn';
    const config = { feeds: { '*': { authorities: { MAIN: system }, defaultAuthority: 'MAIN' } } };
    const ada = newPatient();
    const [account, payor] = [unique(), unique()];
    const record = (trigger, at) =>
      toRecord(`${ada.adt(trigger, at, { 3: ada.mrn, 18: account }, { 19: ada.visit })}\rIN1|1||${payor}|Acme`, {
        config,
      });
    // That release listed each of these numbers in the system of the record numbers, and the server chose the ids.
    const store = (resourceType, value, fields) =>
      fhir.send('POST', resourceType, { resourceType, identifier: [{ system, value }], ...fields });
    const subject = { reference: `Patient/${(await store('Patient', ada.mrn)).id}` };
    const stored = [
      await store('Encounter', ada.visit, { status: 'in-progress', class: { code: 'IMP' }, subject }),
      await store('Account', account, { status: 'active', subject: [subject] }),
      await store('Organization', payor, { name: 'Acme' }),
    ];

    const pipeline = storePipeline(fhir.url);
    await pipeline.send(record('A08', '1000'));
    await pipeline.send(record('A03', '1100'));
    expect(pipeline.errors()).toEqual([]);

    const found = await Promise.all(
      stored.map(({ resourceType, identifier }) => fhir.search(`${resourceType}?identifier=${identifier[0].value}`)),
    );
    expect(found.map((each) => each.map(({ id }) => id))).toEqual(stored.map(({ id }) => [id]));
    expect(found[0]).toMatchObject([
      { status: 'finished', subject, account: [{ reference: `Account/${stored[1].id}` }] },
    ]);
  });
};
