import { segment } from '../../pipeline/store/messages.ts';
import { has, obr, obx, pid, pv1 } from '../ward.ts';

const places = ({ all }) =>
  all('Encounter').map(({ location }) => location.map((each) => `${each.status} ${each.location.display}`));
const appointment = (send, trigger, start) =>
  send(`SIU^${trigger}`, segment('SCH', { 1: '#S1^EAST', 11: start && `^^^${start}+0000^${start + 30}+0000` }), pid());
const document = (send, trigger, fields, ...text) =>
  send(`MDM^${trigger}`, pid(), pv1(), segment('TXA', { 1: 1, 2: 'DS', 12: '#D1^EAST', ...fields }), ...text);
const dose = (send, fields) =>
  send(
    'VXU^V04',
    pid(),
    'ORC|RE||#I1^EAST',
    segment('RXA', { 1: 0, 2: 1, 3: '20240501', 5: '03^^CVX', 6: 999, ...fields }),
  );
const adt = (send, trigger, fields) => send(`ADT^${trigger}`, pid(), pv1(fields));
const at = (hour) => `202406010${hour}00+0000`;
const visit = (name) => `#${name}^^^EAST^VN`;
const renumber = (send, trigger, from, to) =>
  send(`ADT^${trigger}`, pid(), `MRG|||||${visit(from)}`, pv1({ 19: visit(to) }));
const billed = (account) => pid('A', { 18: `#${account}^^^EAST^AN` });
/** Each visit as its number, its status, the hours of its start and end, and its places. */
const stays =
  (...expected) =>
  ({ all }) =>
    expect(
      all('Encounter').map(({ identifier, status, period, location = [] }) =>
        [
          identifier.map(({ value }) => value.split('-').at(-1)),
          status,
          `${period?.start?.[12] ?? ''}-${period?.end?.[12] ?? ''}`,
          ...location.map((each) => `${each.status}:${each.location.display}`).sort(),
        ].join(' '),
      ),
    ).toEqual(expected);

export const visits = {
  'an update leaves an inpatient in progress': [
    (send) => [send('ADT^A01', pid(), pv1()), send('ADT^A08', pid(), pv1())],
    has('Encounter', 'in-progress'),
  ],
  'a transfer keeps the bed before it, and a finished visit has no planned bed': [
    (send) => [
      send('ADT^A01', pid(), pv1({ 3: 'ER' })),
      send('ADT^A02', pid(), pv1({ 3: 'ICU', 42: 'W1' })),
      send('ADT^A03', pid(), pv1()),
    ],
    (chart) => expect(places(chart).map((each) => each.sort())).toEqual([['completed ER', 'completed ICU']]),
  ],
  'a cancelled discharge opens the visit again': [
    (send) => [
      send('ADT^A01', pid(), pv1()),
      send('ADT^A03', pid(), pv1({ 45: '202406010200+0000' })),
      send('ADT^A13', pid(), pv1()),
    ],
    ({ all }) =>
      expect(all('Encounter').map(({ status, period }) => [status, period?.end])).toEqual([['in-progress', undefined]]),
  ],
  'either number finds an appointment': [
    (send) => [
      appointment(send, 'S12', 202407010900),
      send('SIU^S14', 'SCH|#S1^EAST|#F1^SCHED', pid()),
      send('SIU^S15', 'SCH||#F1^SCHED', pid()),
    ],
    ({ all }) =>
      expect(all('Appointment')).toMatchObject([{ status: 'cancelled', start: expect.stringContaining('07-01T09') }]),
  ],
  'either number finds an appointment that names no patient': [
    (send) => [
      send('SIU^S12', 'SCH|#S1^EAST||||||||||^^^202407010900+0000^202407010930+0000'),
      send('SIU^S15', 'SCH|#S1^EAST|#F1^SCHED'),
    ],
    has('Appointment', 'cancelled'),
  ],
  'an occurrence that has no filler number yet is not taken for another': [
    (send) => [
      send('SIU^S12', 'SCH|#S1^EAST||1||||||||^^^202407010900+0000^202407010930+0000', pid()),
      send('SIU^S15', 'SCH|#S1^EAST|#F2^SCHED|2', pid()),
    ],
    has('Appointment', 'booked', 'cancelled'),
  ],
  'the appointments of a series that has one placer number stay apart': [
    (send) => [
      send('SIU^S12', 'SCH|#S1^EAST|#F1^SCHED|||||||||^^^202407010900+0000^202407010930+0000', pid()),
      send('SIU^S12', 'SCH|#S1^EAST|#F2^SCHED|||||||||^^^202407080900+0000^202407080930+0000', pid()),
      send('SIU^S15', 'SCH||#F2^SCHED', pid()),
    ],
    has('Appointment', 'booked', 'cancelled'),
  ],
  "a renumbered visit's list of diagnoses takes the place of the old number's": [
    (send) => [
      send('ADT^A01', pid(), pv1({ 19: '#V2^^^EAST^VN' }), 'DG1|1||I21.4^^I10C|||W'),
      send('ADT^A50', pid(), 'MRG|#A^^^EAST^MR||||#V2^^^EAST^VN', pv1()),
      send('ADT^A08', pid(), pv1(), 'DG1|1||K21.9^^I10C|||W'),
    ],
    has('Condition', 'I21.4 inactive', 'K21.9 active'),
  ],
  'a cancelled appointment keeps its last time': [
    (send) => [
      appointment(send, 'S12', 202407010900),
      appointment(send, 'S13', 202407021000),
      appointment(send, 'S15'),
    ],
    ({ all }) =>
      expect(all('Appointment')).toMatchObject([{ status: 'cancelled', start: expect.stringContaining('07-02T10') }]),
  ],
  "a change of status keeps a document's text": [
    (send) => [
      document(send, 'T02', { 17: 'PA' }, 'OBX|1|TX|18842-5^^LN||Went home well||||||F'),
      document(send, 'T03', { 17: 'AU' }),
    ],
    ({ all }) =>
      expect(all('DocumentReference')).toMatchObject([
        { docStatus: 'final', content: [{ attachment: { data: btoa('Went home well') } }] },
      ]),
  ],
  'a vaccination that is deleted does not stand': [
    (send) => [dose(send, { 20: 'CP', 21: 'A' }), dose(send, { 20: 'CP', 21: 'D' })],
    has('Immunization'),
  ],
  'a visit keeps its status, bed and period under a new number': [
    (send) => [adt(send, 'A01', { 3: 'ICU', 44: at(1) }), renumber(send, 'A50', 'V1', 'V2')],
    stays('V2 in-progress 1- active:ICU'),
  ],
  'a discharge under the number of two changes ago finishes the visit': [
    (send) => [
      adt(send, 'A01', { 3: 'ICU', 44: at(1) }),
      renumber(send, 'A50', 'V1', 'V2'),
      renumber(send, 'A50', 'V2', 'V3'),
      adt(send, 'A03', { 45: at(4) }),
    ],
    stays('V3 finished 1-4 completed:ICU'),
  ],
  'a change of number that is reversed brings the first visit back': [
    (send) => [
      adt(send, 'A01', { 3: 'ER' }),
      renumber(send, 'A50', 'V1', 'V2'),
      adt(send, 'A02', { 3: 'ICU', 19: visit('V2') }),
      renumber(send, 'A50', 'V2', 'V1'),
    ],
    stays('V1 in-progress - active:ICU completed:ER'),
  ],
  'of two merged visits the survivor keeps its own bed, though the other is cancelled': [
    (send) => [
      adt(send, 'A01', { 3: 'ICU', 19: visit('V2') }),
      adt(send, 'A04', { 3: 'ER' }),
      renumber(send, 'A42', 'V1', 'V2'),
      adt(send, 'A11'),
    ],
    stays('V2 in-progress - active:ICU'),
  ],
  ...Object.fromEntries(
    ['A41', 'A49'].map((trigger) => [
      `a visit with no number follows its account through an ${trigger}`,
      [
        (send) => [
          send('ADT^A01', billed('AC1'), pv1({ 3: 'ER', 19: '' })),
          send('ORU^R01', billed('AC1'), pv1({ 19: '' }), obr({ 25: 'F' }), obx('2823-3', 4, 'F')),
          send(`ADT^${trigger}`, billed('AC2'), 'MRG|||#AC1^^^EAST^AN'),
          send('ADT^A03', billed('AC2'), pv1({ 19: '' })),
        ],
        (chart) => {
          expect(places(chart)).toEqual([['completed ER']]);
          expect(chart.follow(chart.all('Observation')[0].encounter).status).toBe('finished');
          expect(chart.lines('Account')).toEqual(['active', 'inactive']);
        },
      ],
    ]),
  ),
  'an admission or a transfer after the discharge leaves the visit finished': [
    (send) => [
      adt(send, 'A01', { 3: 'ER', 44: at(1) }),
      adt(send, 'A03', { 45: at(2) }),
      adt(send, 'A01', { 44: at(1) }),
      adt(send, 'A02', { 3: 'ICU' }),
    ],
    stays('V1 finished 1-2 completed:ER completed:ICU'),
  ],
  'an admission with a later time opens the visit again': [
    (send) => [adt(send, 'A01', { 44: at(1) }), adt(send, 'A03', { 45: at(2) }), adt(send, 'A01', { 44: at(3) })],
    stays('V1 in-progress 3-'),
  ],
  'a pre-admission after the admission leaves the patient in their bed': [
    (send) => [adt(send, 'A01', { 3: 'ICU', 44: at(1) }), adt(send, 'A05', { 3: 'ICU', 44: at(9) })],
    stays('V1 in-progress 1- active:ICU'),
  ],
  'an update just before its transfer keeps the bed before it': [
    (send) => [adt(send, 'A01', { 3: 'ER' }), adt(send, 'A08', { 3: 'ICU' }), adt(send, 'A02', { 3: 'ICU' })],
    stays('V1 in-progress - active:ICU completed:ER'),
  ],
  'a cancelled discharge that names no bed gives the last one back': [
    (send) => [adt(send, 'A01', { 3: 'ER' }), adt(send, 'A02', { 3: 'ICU' }), adt(send, 'A03'), adt(send, 'A13')],
    stays('V1 in-progress - active:ICU completed:ER'),
  ],
  "an update corrects a visit's patient": [
    (send) => [adt(send, 'A01'), send('ADT^A08', pid('B'), pv1())],
    ({ ownersOf }) => expect(ownersOf('Encounter')).toEqual(['B']),
  ],
};
