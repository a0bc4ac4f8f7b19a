import { merge } from '../../../lib/chart/merge.ts';
import { message, PID, read } from '../../convert/kit.ts';

const appointmentOf = (trigger, ...segments) =>
  read(message(`SIU^${trigger}`, 'SCH||FA1', PID(), ...segments)).one('Appointment');
const booked = appointmentOf('S12', 'RGS|1', 'AIP|1||D1^Falk');
const actorsAfter = (update) => merge(booked, update).participant.map(({ actor }) => actor.display ?? actor.type);

test('a cancellation that names only the patient keeps the doctor', () => {
  expect(actorsAfter(appointmentOf('S15'))).toEqual(['Patient', 'Falk']);
});

test('another doctor takes the place of the first', () => {
  expect(actorsAfter(appointmentOf('S14', 'RGS|1', 'AIP|1||D2^Sato'))).toEqual(['Patient', 'Sato']);
});
