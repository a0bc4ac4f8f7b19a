import { compileSearchParameters, explain, matches, parseCriteria, SubscriptionIndex } from '../../lib/index.ts';
import { createMemoryPipeline } from '../../lib/testing.ts';

const BASE = 'https://hospital.example/fhir.r4';
const on = (name: string) => `extension('${BASE}/${name}')`;
const searchParameters = compileSearchParameters([
  { code: 'race', type: 'token', expression: `Patient.${on('race')}.extension('category').value` },
  { code: 'flag', type: 'token', expression: `Patient.${on('flag')} | Encounter.${on('flag')}` },
  { code: 'born', type: 'date', expression: `Patient.birthDate.${on('time')}.value as dateTime` },
  { code: 'weight', type: 'quantity', expression: `Patient.extension.where(url = '${BASE}/weight').value` },
  { code: 'nurse', type: 'reference', expression: `Patient.${on('nurse')}.value.ofType(Reference)` },
  { code: 'maiden', type: 'string', expression: "Patient.name.where(use='maiden').family" },
  { code: 'twin', type: 'number', expression: 'Patient.multipleBirth' },
]);
const patient = {
  resourceType: 'Patient',
  extension: [
    { url: `${BASE}/race`, extension: [{ url: 'category', valueCoding: { system: 'urn:race', code: '2028-9' } }] },
    { url: `${BASE}/flag`, valueString: 'VIP' },
    { url: `${BASE}/other`, valueCode: 'staff' },
    { url: `${BASE}/weight`, valueQuantity: { value: 1.6, system: 'http://unitsofmeasure.org', code: 'kg' } },
    { url: `${BASE}/nurse`, valueReference: { reference: 'Practitioner/n1' } },
  ],
  name: [{ family: 'Doe' }, { use: 'maiden', family: 'Roe' }],
  _birthDate: { extension: [{ url: `${BASE}/time`, valueDateTime: '2026-03-14T09:30:00Z' }] },
  multipleBirthInteger: 2,
};

test.each([
  ['race=urn:race|2028-9', 'race=2106-3'],
  ['flag=VIP', 'flag=staff'],
  ['flag:missing=false', 'flag:not=VIP'],
  ['born=gt2026-03-14T09:00:00Z', 'born=lt2026-03-14T09:00:00Z'],
  ['weight=gt1500||g', 'weight=lt1500||g'],
  ['nurse=Practitioner/n1', 'nurse=n2'],
  ['maiden=ro', 'maiden=do'],
  ['twin=2', 'twin=1'],
])('a declared parameter finds %s and not %s', (...searches) => {
  const criteria = searches.map((search) => parseCriteria(`Patient?${search}`, { searchParameters }));
  const index = new SubscriptionIndex<number>();
  for (const [at, each] of criteria.entries()) index.add(`${at}`, each, at);
  expect(criteria.map((each) => matches(each, patient))).toEqual([true, false]);
  expect(index.match(patient)).toEqual([0]);
});

test('a parameter exists only where it is declared, and an explanation names its expression', () => {
  expect(() => parseCriteria('Patient?flag=VIP')).toThrow('no such search parameter');
  expect(() => parseCriteria('Encounter?race=x', { searchParameters })).toThrow('no such search parameter');
  const { reasons } = explain(parseCriteria('Encounter?flag=VIP', { searchParameters }), { resourceType: 'Encounter' });
  expect(reasons[1].reason).toBe(`there is no value at Encounter.${on('flag')}`);
});

test.each([
  [{ code: '_mine' }, 'searchParameters[1].code: expected a letter'],
  [{ type: 'composite' }, 'searchParameters[1].type: Invalid option'],
  [{ expression: undefined }, 'searchParameters[1].expression'],
  [{ code: 'status' }, 'R4 already gives Encounter a parameter of this name'],
  [{ code: 'first' }, 'declared twice for Encounter'],
  [{ expression: 'Encouter.priority' }, 'must start with a resource type; did you mean Encounter?'],
  [{ expression: 'Encounter.priorty' }, '(mine): Encounter has no element priorty; did you mean priority?'],
  [{ expression: `Encounter.${on('x')}.valueCode` }, 'write value.ofType(Code)'],
  [{ expression: 'Encounter.priority | Encounter.period' }, 'it leads to Period, and a token parameter searches'],
  [{ expression: 'Encounter.priority.ofType(Coding)' }, 'it leads to nothing'],
  [{ expression: 'Encounter.subject.resolve().gender' }, '"resolve()" is not'],
  [{ expression: "Encounter.identifier.where(type='MR')" }, 'where() compares plain text'],
  [{ expression: `Encounter${'.extension.value'.repeat(6)}` }, 'it leads to too many places'],
])('the declaration %j is refused', (fault, message) => {
  const sound = { code: 'first', type: 'token', expression: 'Encounter.priority' };
  expect(() => compileSearchParameters([sound, { ...sound, code: 'mine', ...fault }])).toThrow(message);
});

test("a test of the user's own sees declared parameters and converted units", async () => {
  const pipeline = await createMemoryPipeline({
    config: { searchParameters: [{ code: 'flag', type: 'token', expression: 'Observation.interpretation' }] },
    timezone: 'UTC',
    subscriptions: [{ id: 'low', criteria: 'Observation?flag=L&value-quantity=gt1500||g' }],
  });
  const { matches } = await pipeline.send(
    'MSH|^~\\&|LAB|WARD|||20270102030405||ORU^R01|1|P|2.5\rPID|1||7^^^WARD^MR\rOBR|1|1|1|P\r' +
      'OBX|1|NM|A||1.6|kg||L|||F\rOBX|2|NM|B||1.4|kg||L|||F\rOBX|3|NM|C||3.4|kg||N|||F',
  );
  expect(matches.map(({ resource }) => resource.valueQuantity.value)).toEqual([1.6]);
});
