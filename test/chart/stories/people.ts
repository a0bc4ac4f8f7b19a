import { obr, obx, pid, pv1 } from '../ward.ts';

const result = (send, ...patient) => send('ORU^R01', ...patient, obr({ 25: 'F' }), obx('2823-3', 4, 'F'));
const [EAST, WEST] = ['#A^^^EAST^MR', '#W^^^WEST^MR'];
const UNNAMED = { 5: 'Doe^Trauma', 7: '19000101', 8: 'U', 11: '^^Nowhere' };
const survivor =
  (expected) =>
  ({ all }) =>
    expect(all('Patient').filter(({ active }) => active !== false)).toMatchObject([expected]);
const merge = (send, trigger, fields) => send(`ADT^${trigger}`, pid('A', fields), 'MRG|#B^^^EAST^MR');

export const people = {
  'an empty field keeps a value, and "" clears it': [
    (send) => [
      send('ADT^A04', pid('A', { 11: '^^Ashby', 13: '5550100' })),
      send('ADT^A08', pid('A', { 7: '', 11: '""' })),
    ],
    ({ all }) => {
      expect(all('Patient')).toMatchObject([{ birthDate: '1980-01-01', telecom: [{ value: '5550100' }] }]);
      expect(all('Patient')[0].address).toBeUndefined();
    },
  ],
  "a laboratory's thin copy leaves the registered patient": [
    (send) => [send('ADT^A04', pid('A', { 11: '^^Ashby' })), result(send, pid('A', { 5: 'VALE^A' }))],
    ({ all }) => expect(all('Patient')).toMatchObject([{ name: [{ family: 'Vale' }], address: [{ city: 'Ashby' }] }]),
  ],
  'a second record number finds the patient': [
    (send) => [send('ADT^A04', pid(`${EAST}~${WEST}`)), result(send, pid(WEST))],
    ({ patients, ownersOf }) => expect([patients(), ownersOf('Observation')]).toEqual([['A,W'], ['A,W']]),
  ],
  "a stranger's number in PID-3 joins nobody": [
    (send) => [
      send('ADT^A04', pid(WEST, { 5: 'Roe^Ben', 7: '19550505', 8: 'M' })),
      send('ADT^A04', pid(`${EAST}~${WEST}`)),
      result(send, pid(WEST, { 5: 'Roe^Ben', 7: '19550505', 8: 'M' })),
    ],
    ({ patients, ownersOf }) => expect([patients(), ownersOf('Observation')]).toEqual([['A', 'W'], ['W']]),
  ],
  'twins who share an insurance card stay two': [
    (send) => ['A', 'B'].map((each) => send('ADT^A04', pid(`#CARD^^^STATE^MA~#${each}^^^EAST^MR`))),
    ({ patients }) => expect(patients()).toEqual(['A,CARD', 'B,CARD']),
  ],
  'a number that was retired two merges ago finds the survivor, who has everything': [
    (send) => [
      send('ADT^A01', pid('A'), pv1(), 'AL1|1|DA|7980^^RXNORM'),
      send('ADT^A40', pid('B'), `MRG|${EAST}`),
      send('ADT^A40', pid('C'), 'MRG|#B^^^EAST^MR'),
      result(send, pid('A')),
    ],
    ({ patients, ownersOf }) => {
      expect(patients()).toEqual(['C']);
      expect(['Encounter', 'AllergyIntolerance', 'Observation'].flatMap(ownersOf)).toEqual(['C', 'C', 'C']);
    },
  ],
  "a move of an account takes its results, and leaves the patient's allergies": [
    (send) => {
      const billed = (number) => pid(number, { 18: '#AC^^^EAST^AN' });
      return [
        send('ADT^A01', billed('A'), pv1(), 'AL1|1|DA|7980^^RXNORM'),
        result(send, billed('A'), pv1()),
        send('ADT^A44', billed('B'), `MRG|${EAST}||#AC^^^EAST^AN`),
      ];
    },
    ({ ownersOf }) =>
      expect(['Encounter', 'Observation', 'AllergyIntolerance'].flatMap(ownersOf)).toEqual(['B', 'B', 'A']),
  ],
  'PID-30 alone keeps the time of death': [
    (send) => [send('ADT^A08', pid('A', { 29: '202405311200+0000', 30: 'Y' })), send('ADT^A08', pid('A', { 30: 'Y' }))],
    ({ all }) => expect(all('Patient')).toMatchObject([{ deceasedDateTime: expect.stringContaining('2024-05-31') }]),
  ],
  'what repeats the retired record leaves the survivor, and what is new reaches them': [
    (send) => [
      send('ADT^A04', pid('B', UNNAMED), pv1()),
      merge(send, 'A40', { 11: '^^Ashby' }),
      send('ADT^A03', pid('B', { ...UNNAMED, 13: '5550100' }), pv1()),
    ],
    survivor({
      name: [{ family: 'Vale' }],
      birthDate: '1980-01-01',
      gender: 'female',
      address: [{ city: 'Ashby' }],
      telecom: [{ value: '5550100' }],
    }),
  ],
  'a retired number that the chart never knew does not rename the survivor': [
    (send) => [merge(send, 'A40'), send('ADT^A03', pid('B', UNNAMED), pv1())],
    survivor({ name: [{ family: 'Vale' }], birthDate: '1980-01-01', gender: 'female' }),
  ],
  'a survivor takes from the retired record what nothing has said of them': [
    (send) => [
      send('ADT^A04', pid('B', { 11: '^^Dover', 13: '5550100', 29: '202405010000+0000', 30: 'Y' })),
      merge(send, 'A47', { 7: '', 8: '', 13: '""' }),
    ],
    (chart) => {
      survivor({
        birthDate: '1980-01-01',
        address: [{ city: 'Dover' }],
        deceasedDateTime: expect.stringContaining('2024-05-01'),
      })(chart);
      expect(chart.all('Patient').find(({ active }) => active).telecom).toBeUndefined();
    },
  ],
  "a death under the retired number outdates the survivor's older PID-30 N": [
    (send) => [
      send('ADT^A08', pid('A', { 30: 'N' })),
      send('ADT^A08', pid('B', { 29: '202406010100+0000', 30: 'Y' })),
      merge(send, 'A40'),
    ],
    survivor({ deceasedDateTime: '2024-06-01T01:00:00+00:00' }),
  ],
  'what an A44 has moved stays moved when its visit gets another account': [
    (send) => {
      const stranger = pid('B', { 5: 'Roe^Bea', 18: '#C1^^^EAST' });
      return [
        send('ADT^A04', stranger, pv1()),
        result(send, stranger, pv1()),
        send('ADT^A44', pid('A', { 18: '#C1^^^EAST' }), 'MRG|#B^^^EAST^MR||#C1^^^EAST'),
        send('ADT^A06', pid('A', { 18: '#C2^^^EAST' }), pv1()),
      ];
    },
    ({ ownersOf }) => expect([...ownersOf('Encounter'), ...ownersOf('Observation')]).toEqual(['A', 'A']),
  ],
};
