// Some senders admit a baby under the mother's visit number. One Encounter cannot be both of theirs.
import { PermanentError } from '../core/errors.ts';
import { survivorOf } from './people.ts';
import { isUpdate, type Message, type Statement, statedStatus } from './statement.ts';
import type { View } from './view.ts';

const NEWBORN_MS = 28 * 86_400_000;
const GIVEN_UP = new Set<unknown>(['cancelled', 'entered-in-error']);

/**
 * Only a newborn is sure to be another person. Between others, the visit may have been opened under a wrong or a
 * provisional number, whose move or merge is still on its way.
 */
const takesOver = (earlier: Statement, later: Statement, key: string, view: View): boolean => {
  const { people } = view.ownership.patients;
  const ageAt = ({ number }: Statement) => {
    const record = people.recordOf(`${number}`);
    return (later.message.time ?? Number.NaN) - Date.parse(`${record && survivorOf(record).traits.birthDate}`);
  };
  if ([earlier, later].some((each) => GIVEN_UP.has(statedStatus(each)))) return false;
  const ages = [earlier, later].map(ageAt);
  const areMotherAndBaby = Math.min(...ages) < NEWBORN_MS && Math.max(...ages) > NEWBORN_MS;
  return areMotherAndBaby && view.ownerOf(earlier, key) !== view.ownerOf(later, key);
};

/** Refuses the message by which a visit would pass between a mother and her baby. */
export const refuseSharedVisit = (keys: readonly string[], { id }: Message, view: View): void => {
  for (const key of keys)
    for (const { type, history } of view.thingsIn(key).all) {
      const updates = type === 'Encounter' ? history.filter((each) => isUpdate(each) && !each.isForeign) : [];
      const isShared = updates.slice(1).some((later, index) => {
        const earlier = updates[index] as Statement;
        return [earlier, later].some(({ message }) => message.id === id) && takesOver(earlier, later, key, view);
      });
      if (isShared)
        throw new PermanentError(
          'HL7_SHARED_VISIT',
          "PV1-19: a newborn and another patient have one visit number. Set the feed's visitNumbersPerPatient, and reprocess the messages of both",
          { position: 'PV1-19' },
        );
    }
};
