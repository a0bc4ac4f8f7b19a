import { extensionValues, message, NTE, OBX, ORC, PID, PV1, read, refusal, segment } from '../kit.ts';

const AMOXICILLIN = '308191^Amoxicillin 500 MG^RXNORM';
const RXO = (fields = {}) => segment('RXO', { 1: AMOXICILLIN, 2: '500', 4: 'mg^^UCUM', ...fields });
const RXE = (fields = {}) => segment('RXE', { 2: AMOXICILLIN, 3: '500', 5: 'mg^^UCUM', ...fields });
const RXD = (fields = {}) => segment('RXD', { 1: 1, 2: AMOXICILLIN, 3: '202503121100', 4: '21', 5: 'CAP', ...fields });
const RXA = (fields = {}) =>
  segment('RXA', { 1: 0, 2: 1, 3: '202503121200', 5: AMOXICILLIN, 6: '500', 7: 'mg', ...fields });
const TQ1 = (fields) => segment('TQ1', fields);
const ORAL = 'RXR|PO^Oral^HL70162';
const send = (type, ...segments) => read(message(type, PID(), PV1(), ...segments));
const doseOf = (request, step = 0) => request.dosageInstruction[step].doseAndRate[0];

describe('orders', () => {
  test('OMP^O09 prescribes a drug, and only mentions the patient', () => {
    const result = send(
      'OMP^O09',
      ORC({ 12: 'D1^Falk' }),
      TQ1({ 3: 'TID' }),
      RXO({ 3: '1000', 9: 'N', 11: 21, 12: 'CAP', 13: 0 }),
      NTE('With food'),
      ORAL,
    );
    expect(result.one('MedicationRequest')).toMatchObject({
      status: 'active',
      intent: 'original-order',
      medicationCodeableConcept: { coding: [{ code: '308191' }] },
      subject: { reference: result.url('Patient') },
      requester: { display: 'Falk' },
      note: [{ text: 'With food' }],
      dosageInstruction: [
        {
          timing: { repeat: { frequency: 3, period: 1, periodUnit: 'd' } },
          route: { coding: [{ code: 'PO' }] },
          doseAndRate: [{ doseRange: { low: { value: 500, code: 'mg' }, high: { value: 1000 } } }],
        },
      ],
      dispenseRequest: { quantity: { value: 21 }, numberOfRepeatsAllowed: 0 },
      substitution: { allowedBoolean: false },
    });
    expect(result.entry('Patient').request.method).toBe('POST');
  });

  test("RDE^O11 reaches the same order, and never mixes the RXO's dose with the RXE's product", () => {
    const encoded = send(
      'RDE^O11',
      ORC({ 1: 'XO', 3: 'RX7^PHARM' }),
      RXO(),
      ORAL,
      RXE({ 2: '239191^Amoxicillin 50 MG/ML^RXNORM', 3: '10', 5: 'mL' }),
    );
    const request = encoded.one('MedicationRequest');
    expect(encoded.url(request)).toBe(send('OMP^O09', ORC(), RXO()).url('MedicationRequest'));
    expect(request.medicationCodeableConcept.coding[0].code).toBe('239191');
    expect(doseOf(request).doseQuantity).toEqual({ value: 10, unit: 'mL' });
    expect(extensionValues(request, 'requested-medication')[0].coding[0].code).toBe('308191');
  });

  test.each([
    ['CA', 'cancelled'],
    ['DC', 'stopped'],
    ['HD', 'on-hold'],
  ])('ORC-1 %s makes the same order %s, even with no drug', (control, status) => {
    const result = send('OMP^O09', ORC({ 1: control }));
    expect(result.one('MedicationRequest').status).toBe(status);
    expect(result.url('MedicationRequest')).toBe(send('ORM^O01', ORC(), RXO()).url('MedicationRequest'));
  });

  test('several orders keep their own routes and notes, even under one number', () => {
    const result = send('RDE^O11', ORC(), RXE(), NTE('First'), ORAL, ORC(), RXE({ 2: '1^Heparin' }), 'RXR|IV');
    expect(
      result
        .all('MedicationRequest')
        .map(({ dosageInstruction, note }) => [dosageInstruction[0].route.coding[0].code, note?.[0].text]),
    ).toEqual([
      ['PO', 'First'],
      ['IV', undefined],
    ]);
    expect(result.warned).toEqual([]);
  });

  test('"" clears a field of a drug, and an empty field does not', () => {
    expect(send('RDE^O11', ORC({ 1: 'XO' }), RXE({ 7: '""', 12: '""' }), ORAL).cleared('MedicationRequest')).toEqual([
      'dosageInstruction.text',
      'dispenseRequest.numberOfRepeatsAllowed',
    ]);
    expect(send('RDE^O11', ORC({ 1: 'XO' }), RXE({ 7: '', 12: '' }), ORAL).cleared('MedicationRequest')).toEqual([]);
  });

  test('a taper has a step for each TQ1', () => {
    const request = send(
      'RDE^O11',
      ORC(),
      RXE(),
      TQ1({ 2: '40^mg', 3: 'QD' }),
      TQ1({ 2: '20^mg', 3: 'QD', 9: 'PRN' }),
    ).one('MedicationRequest');
    expect([0, 1].map((step) => doseOf(request, step).doseQuantity.value)).toEqual([40, 20]);
    expect(request.dosageInstruction[1]).toMatchObject({ sequence: 2, asNeededBoolean: true });
  });

  test('a mixture lists its components', () => {
    const result = send('RDE^O11', ORC(), RXE(), 'RXC|B|1^Dextrose|1000|mL', 'RXC|A|2^Potassium|20|meq');
    const { ingredient } = result.follow(result.one('MedicationRequest').medicationReference);
    expect(ingredient.map(({ strength }) => strength.numerator)).toEqual([
      { value: 1000, unit: 'mL' },
      { value: 20, unit: 'meq' },
    ]);
  });

  test('a dose keeps its digits, and one that is no number refuses the message', () => {
    expect(send('RDE^O11', ORC(), RXE({ 3: '.50' })).json).toContain('"value":0.50');
    expect(refusal(message('RDE^O11', PID(), ORC(), RXE({ 3: '1,5' }))).position).toBe('RXE-3');
  });

  test('a drug without an ORC of its own is refused', () => {
    expect(refusal(message('RDE^O11', PID(), ORC(), RXE(), RXE({ 2: '1^Heparin' }))).position).toBe('RXE (RXE 2)');
    expect(refusal(message('RDE^O11', PID(), RXE())).position).toBe('RXE');
  });

  test('RDE^O25 asks for a refill, and its denial leaves the prescription alone', () => {
    const [asked, denied] = ['RF', 'DF'].map((control) => send('RDE^O25', ORC({ 1: control }), RXE()));
    expect(asked.one('MedicationRequest')).toMatchObject({
      intent: 'proposal',
      status: 'active',
      priorPrescription: { identifier: { value: 'PL1' } },
    });
    expect(denied.one('MedicationRequest').status).toBe('cancelled');
    expect(denied.url('MedicationRequest')).toBe(asked.url('MedicationRequest'));
    expect(denied.url('MedicationRequest')).not.toBe(send('RDE^O11', ORC(), RXE()).url('MedicationRequest'));
  });

  test('ORM^O01 also orders diets and supplies', () => {
    const result = send(
      'ORM^O01',
      ORC(),
      'ODS|D||LS^Low sodium',
      'ODS|S||EN^Shake',
      'ODT|EARLY^Early tray',
      ORC({ 1: 'CA', 2: 'PL2' }),
      'RQD|1|77^Splint|||2|EA',
    );
    expect(result.one('NutritionOrder')).toMatchObject({
      status: 'active',
      oralDiet: { type: [{ coding: [{ code: 'LS' }] }] },
      supplement: [{ type: { coding: [{ code: 'EN' }] } }],
      note: [{ text: 'Early tray' }],
    });
    expect(result.one('SupplyRequest')).toMatchObject({ status: 'cancelled', quantity: { value: 2 } });
  });
});

describe('RDS^O13', () => {
  test('dispenses against an order that it only mentions', () => {
    const result = send('RDS^O13', ORC({ 1: 'RE' }), RXE(), RXD({ 11: 'G' }));
    expect(result.one('MedicationDispense')).toMatchObject({
      status: 'completed',
      quantity: { value: 21 },
      whenHandedOver: '2025-03-12T11:00:00-05:00',
      substitution: { wasSubstituted: true },
      authorizingPrescription: [{ reference: send('RDE^O11', ORC(), RXE()).url('MedicationRequest') }],
    });
    expect(result.entry('MedicationRequest').request.method).toBe('POST');
  });

  test('a reversal reaches the same dispense, and a refill is another', () => {
    const url = send('RDS^O13', ORC({ 1: 'RE' }), RXD()).url('MedicationDispense');
    const reversed = send('RDS^O13', ORC({ 1: 'OC' }), RXD());
    expect([reversed.url('MedicationDispense'), reversed.one('MedicationDispense').status]).toEqual([url, 'cancelled']);
    expect(reversed.one('MedicationRequest').status).toBe('unknown');
    expect(send('RDS^O13', ORC({ 1: 'RE' }), RXD({ 3: '20250412' })).url('MedicationDispense')).not.toBe(url);
  });
});

describe('RAS^O17', () => {
  const give = (...segments) => send('RAS^O17', ORC({ 1: 'RE' }), ...segments);

  test('records each dose, with the route that they share', () => {
    const result = give(RXA(), RXA({ 3: '202503121800', 6: '999' }), ORAL, OBX());
    const doses = result.all('MedicationAdministration');
    expect(doses.map(({ status, dosage }) => [status, dosage.dose.value, dosage.route.coding[0].code])).toEqual([
      ['completed', 500, 'PO'],
      ['completed', 999, 'PO'],
    ]);
    expect(result.follow(result.one('Observation').partOf[0])).toBe(doses[1]);
  });

  test.each([
    [{ 20: 'RE' }, 'not-done', undefined],
    [{ 21: 'D' }, 'entered-in-error', 500],
    [{ 6: '250', 21: 'U' }, 'completed', 250],
  ])('%j reaches the same dose, as %s', (fields, status, amount) => {
    const result = give(RXA(fields));
    const dose = result.one('MedicationAdministration');
    expect([dose.status, dose.dosage?.dose.value]).toEqual([status, amount]);
    expect(result.url(dose)).toBe(give(RXA()).url('MedicationAdministration'));
  });

  test('two doses that look the same are two', () => {
    expect(give(RXA(), RXA()).all('MedicationAdministration')).toHaveLength(2);
  });

  test('a cancelled record is not a dose given', () => {
    expect(send('RAS^O17', ORC({ 1: 'OC' }), RXA()).one('MedicationAdministration').status).toBe('entered-in-error');
  });

  test('a status that is not understood refuses the message', () => {
    expect(refusal(message('RAS^O17', PID(), ORC(), RXA({ 20: 'HELD' }))).position).toBe('RXA-20');
  });
});
