import { chartOf } from '../../../chart/ward.ts';
import { AFTER, BEFORE } from '../../../upgrade/messages.ts';
import { RELEASE, restoreServer } from '../../../upgrade/release.ts';
import { storePipeline } from '../pipeline.ts';

const TYPES = ['Encounter', 'AllergyIntolerance', 'MedicationRequest', 'ServiceRequest', 'Observation'];

export const upgrade = (fhir) =>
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
