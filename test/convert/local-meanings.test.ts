import { adt, extensionValues, message, OBR, OBX, oru, PID, PV1, read, segment } from './kit.ts';

const codesOf = (concept) => concept.coding.map(({ code }) => code);
const patientWith = (fields, options?) => read(adt('A28', PID(fields)), options).one('Patient');

describe("a site's own code", () => {
  test.each([
    ['H^Asian or Asian British - Indian', ['H']],
    ['N^Black or Black British - African', ['N']],
    ['H^Not Hispanic', ['H']],
    ['H^Hispanic or Latino', ['2135-2', 'H']],
    ['N^Non-Hispanic', ['2186-5', 'N']],
    ['H', ['2135-2', 'H']],
    ['H^Whatever^HL70189', ['2135-2', 'H']],
    ['H^Hispanic^99LOCAL', ['H']],
  ])('the ethnic group %s has the codes %j', (sent, codes) => {
    const [group] = extensionValues(patientWith({ 22: sent }), 'ethnic-group');
    expect(codesOf(group)).toEqual(codes);
    if (sent.includes('^')) expect(JSON.stringify(group)).toContain(sent.split('^')[1]);
  });

  test.each([
    ['C^Célibataire', undefined],
    ['S^Separated', undefined],
    ['M^Not married', undefined],
    ['M^Marié', 'M'],
    ['A^Separated', 'L'],
    ['S^ledig', 'S'],
    ['W^未亡人', 'W'],
  ])('the marital status %s is %s in the standard system', (sent, code) => {
    const { coding } = patientWith({ 16: sent }).maritalStatus;
    expect(coding.find(({ system }) => system)?.code).toBe(code);
    expect(coding.at(-1).code).toBe(sent[0]);
  });

  test('a code map decides against the text', () => {
    const config = { feeds: { MERCY: { codeMaps: { 'PID-16': { C: 'S' }, 'PID-8': { M: 'F' } } } } };
    const patient = patientWith({ 8: 'M^Mujer', 16: 'C^Célibataire' }, { config });
    expect([patient.gender, codesOf(patient.maritalStatus)]).toEqual(['female', ['S', 'C']]);
  });

  test('a sex whose text says the opposite is left out, with a warning', () => {
    const result = read(adt('A28', PID({ 8: 'M^Mujer' })));
    expect([result.one('Patient').gender, result.warned]).toEqual([undefined, ['PID-8']]);
    expect(['M^Mies', 'F^Female', 'F^Woman'].map((sex) => patientWith({ 8: sex }).gender)).toEqual([
      'male',
      'female',
      'female',
    ]);
  });

  test('a private, elective patient is neither planned nor an emergency', () => {
    const visit = read(adt('A04', PID(), PV1({ 2: 'P^Private', 4: 'E^Elective' }))).one('Encounter');
    expect(visit).toMatchObject({ status: 'in-progress' });
    expect([visit.class, visit.type[0].coding]).toEqual([
      { code: 'P', display: 'Private' },
      [{ code: 'E', display: 'Elective' }],
    ]);
  });

  test('a text that names both sexes does not disagree', () =>
    expect(patientWith({ 8: 'M^Female to male' }).gender).toBe('male'));

  test.each([
    ['I^I/P', 'IMP'],
    ['I^vollstationär', 'IMP'],
    ['O^Day case', 'AMB'],
    ['E^Notaufnahme', 'EMER'],
    ['E^Externe', 'E'],
  ])('the patient class %s is %s', (sent, code) =>
    expect(read(adt('A01', PID(), PV1({ 2: sent }))).one('Encounter').class.code).toBe(code),
  );

  test.each(['SV^Anaphylaxis', 'SV^schwer', 'SV^Grave'])('an allergy that is %s is critical', (severity) => {
    const al1 = segment('AL1', { 2: 'DA^Arzneimittel', 3: 'PEN^Penicillin^L', 4: severity });
    expect(read(adt('A01', PID(), PV1(), al1)).one('AllergyIntolerance')).toMatchObject({
      category: ['medication'],
      criticality: 'high',
    });
  });

  test('a mother-in-law is no mother', () => {
    const systemOf = (sent) =>
      read(adt('A01', PID(), PV1(), segment('NK1', { 2: 'Quill^Ida', 3: sent }))).one('RelatedPerson').relationship[0]
        .coding[0].system;
    expect([systemOf('MTH^Mutter'), systemOf('MTH^Mother in law')]).toEqual([expect.any(String), undefined]);
  });

  test('cytology is no scan, a side is no thigh, and a scheduled order is not stat', () => {
    const result = read(message('ORU^R01', PID(), OBR({ 24: 'CT^Cytology' }), 'TQ1|1||||||||S^Scheduled', OBX()));
    expect(result.json).not.toMatch(/"imaging"|"stat"/);
    const dose = message('VXU^V04', PID(), segment('RXA', { 3: '20250301', 5: '03^MMR^CVX' }), 'RXR|SC|LT^Left');
    expect(read(dose).one('Immunization').site).toEqual({ coding: [{ code: 'LT', display: 'Left' }] });
  });

  test('an established allergy is not an erroneous one', () => {
    const iam = segment('IAM', { 3: 'PEN^Penicillin^L', 6: 'A', 17: 'E^Established' });
    const allergy = read(adt('A60', PID(), iam)).one('AllergyIntolerance');
    expect([codesOf(allergy.clinicalStatus), allergy.verificationStatus]).toEqual([['active'], undefined]);
  });

  test.each([
    ['HI', 'H'],
    ['lo', 'L'],
    ['CH', 'HH'],
    ['PANIC', 'AA'],
    ['H^Élevé', 'H'],
    ['H^Haemolysed', undefined],
    ['Critical High', 'HH'],
    ['R^Resistant', 'R'],
    ['R^Reactive', undefined],
    ['B^Bas', undefined],
    ['E^Erhöht', undefined],
  ])('the flag %s is %s', (flag, code) => {
    const [{ coding }] = read(oru(OBX({ 8: flag }))).one('Observation').interpretation;
    expect(coding.find(({ system }) => system)?.code).toBe(code);
  });
});

describe('no guess is stated as fact', () => {
  test.each([
    ['S72.001A', '', 'sid/icd-10-cm'],
    ['E11.65', 'USA', 'sid/icd-10-cm'],
    ['C7A.00', '', 'sid/icd-10-cm'],
    ['S72.00', '', 'sid/icd-10'],
    ['I10', '', 'sid/icd-10'],
    ['A17.0†', '', 'sid/icd-10'],
    ['E11.65', 'AUS', 'MERCY/ICD10'],
    ['R69X', '', 'MERCY/ICD10'],
  ])('%s from the country "%s" is in %s', (code, country, system) => {
    const input = adt('A01', PID(), PV1(), segment('DG1', { 3: `${code}^^I10` })).replace(
      '2.5.1',
      `2.5.1|||||${country}`,
    );
    expect(read(input).one('Condition').code.coding[0].system).toMatch(new RegExp(`${system}$`));
  });

  test('so is a code whose system DG1-2 names', () => {
    const { code } = read(adt('A01', PID(), PV1(), segment('DG1', { 2: 'I10', 3: 'S72.001A' }))).one('Condition');
    expect(code.coding[0].system).toMatch(/icd-10-cm$/);
  });

  test.each(['HC', 'CON', 'PEN', 'GN', 'NII'])('a national number outranks one of the type %s', (type) =>
    expect(read(adt('A28', PID({ 3: `295011^^^A^${type}~800360^^^B^NI` }))).key).toBe('B|800360'),
  );

  test('a health card stays the identity where there is no national number', () =>
    expect(read(adt('A28', PID({ 3: '295011^^^A^HC~800360^^^B^DL' }))).key).toBe('A|295011'));

  test.each([
    ['+0100', undefined],
    ['', 'Europe/Berlin'],
  ])('a German code is not ICD-10-CM, by the offset "%s" or the zone %s', (offset, timezone) => {
    const input = adt('A01', PID(), PV1(), segment('DG1', { 3: 'E11.90^^I10' })).replace('-0500', offset);
    expect(read(input, { timezone }).one('Condition').code.coding[0].system).toMatch(/MERCY\/ICD10$/);
  });

  test('a birthplace and a country of origin are no addresses', () => {
    const patient = patientWith({
      11: '^^Cork^^^IRL^N~^^^^^IRL^F~9 Elm St^^Dayton^^^^H',
      12: 'Greene',
      23: 'Erinville',
    });
    expect(patient.address).toMatchObject([{ city: 'Dayton', district: 'Greene' }]);
    expect(extensionValues(patient, 'patient-birthPlace')).toEqual([
      { city: 'Cork', country: 'IRL', text: 'Erinville' },
    ]);
  });

  test("a coding system's name in the wrong component is no text", () => {
    const textOf = (code) => read(oru(OBX({ 3: code }))).one('Observation').code.text;
    expect([textOf('R100^DRB1^^^LN'), textOf('K^^L^^Potassium')]).toEqual([undefined, 'Potassium']);
  });

  test('a time of receipt shows a specimen only in a laboratory', () => {
    const specimensIn = (section) =>
      read(
        message(
          'ORU^R01',
          PID(),
          segment('OBR', { 3: 'F1', 4: 'X', 10: '7^Ash', 14: '202503121000', 24: section }),
          OBX(),
        ),
      ).all('Specimen');
    expect(['', 'NMR', 'CH'].map((section) => specimensIn(section).length)).toEqual([0, 0, 1]);
  });

  describe('under a default authority', () => {
    const MRN = 'https://mercy.example/mrn';
    const options = { config: { feeds: { MERCY: { authorities: { MAIN: MRN }, defaultAuthority: 'MAIN' } } } };
    const admission = (authority) =>
      read(
        adt(
          'A01',
          PID({ 3: '4711', 18: `A900${authority}` }),
          segment('NK1', { 2: 'Quill^Abe', 33: '4712' }),
          PV1({ 19: `V900${authority}` }),
          segment('IN1', { 3: `4713${authority}`, 4: 'Acme' }),
        ),
        options,
      );

    test("only the patient's number is in the record numbers' system", () => {
      const listed = admission('').bundle.entry.filter(({ resource }) =>
        resource.identifier?.some(({ system }) => system === MRN),
      );
      expect(listed.map(({ resource }) => resource.resourceType)).toEqual(['Patient']);
    });

    test.each(['Encounter', 'Account', 'Coverage'])(
      'the %s is the same as where the sender names the authority',
      (type) => expect(admission('').url(type)).toBe(admission('^^^MAIN').url(type)),
    );

    test('billing closes the account that the admission opened', () => {
      const purge = read(message('BAR^P02', PID({ 3: '4711', 18: 'A900' })), options);
      expect([purge.url('Account'), purge.one('Account').status]).toEqual([admission('').url('Account'), 'inactive']);
    });

    test('a merge of visits reaches the retired one', () => {
      const merge = read(adt('A42', PID({ 3: '4711' }), segment('MRG', { 5: 'V900' }), PV1({ 19: 'V901' })), options);
      expect(merge.follow({ reference: admission('').url('Encounter') }).status).toBe('entered-in-error');
    });
  });
});
