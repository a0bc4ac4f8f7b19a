import { message, PID } from '../../../convert/kit.ts';
import { unique } from '../messages.ts';
import { ofType, storePipeline } from '../pipeline.ts';

export const statuses = (fhir) => {
  /** Gives a function that sends a message about one new thing, and tells the status that subscribers get. */
  const thing = (resourceType) => {
    const [{ send }, number] = [storePipeline(fhir.url), unique()];
    const pid = PID({ 3: `${number}^^^MERCY^MR` });
    return async (type, segmentsOf) =>
      ofType(await send(message(type, ...segmentsOf(number, pid))), resourceType)[0].resource.status;
  };

  test('a change to an appointment that states no status leaves the stored one', async () => {
    const statusAfter = thing('Appointment');
    const sch =
      (reason, status = '') =>
      (number, pid) => [`SCH||${number}|||||${reason}${'|'.repeat(18)}${status}`, pid];
    expect(await statusAfter('SIU^S14', sch('CHECKUP'))).toBe('booked');
    expect(await statusAfter('SIU^S14', sch('CHECKUP', 'Arrived'))).toBe('arrived');
    expect(await statusAfter('SIU^S14', sch('FOLLOWUP'))).toBe('arrived');
    expect(await statusAfter('SIU^S13', sch('FOLLOWUP'))).toBe('booked');
  });

  test('an edit that states no availability does not bring back an obsolete document', async () => {
    const statusAfter = thing('DocumentReference');
    const txa =
      (type, availability = '') =>
      (number, pid) => [pid, `TXA|1|${type}${'|'.repeat(10)}${number}^MERCY|||||AU||${availability}`];
    expect(await statusAfter('MDM^T03', txa('DS', 'OB'))).toBe('superseded');
    expect(await statusAfter('MDM^T07', txa('CN'))).toBe('superseded');
    expect(await statusAfter('MDM^T03', txa('CN', 'AV'))).toBe('current');
  });
};
