import { segment } from '../../store/messages.ts';
import { has, pid, pv1 } from '../ward.ts';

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
};
