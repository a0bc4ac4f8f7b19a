// The placer's and the filler's number of an order or a report.
import type { Identifier } from 'fhir/r4.d.ts';
import { LOCAL_SYSTEMS } from '../convert/datatypes/authority.ts';
import { isPlaceholder } from '../convert/datatypes/identifier.ts';
import { codesOf, identifierOfType } from './content.ts';
import type { Said, Statement } from './statement.ts';

export type Role = 'PLAC' | 'FILL';

const ORDER_TYPES = new Set(['ServiceRequest', 'MedicationRequest', 'NutritionOrder', 'SupplyRequest']);
/** SNOMED's "Patient referral". A referral has a number of another series, and no ORC controls it. */
const REFERRAL = '3457005';
const SENDERS_SYSTEM = `${LOCAL_SYSTEMS}sender/`;

export const isOrder = ({ type, resource, isForeign }: Pick<Said, 'type' | 'resource' | 'isForeign'>): boolean =>
  ORDER_TYPES.has(type) && !isForeign && !codesOf(resource?.category).includes(REFERRAL);

export const numberOf = ({ resource }: Pick<Said, 'resource'>, role: Role): Identifier | undefined =>
  identifierOfType(resource, role);

/** The section of the orders and reports that have this number. A placer's sorts before a filler's. */
export const sectionOfNumber = ({ value }: Identifier, role: Role): string =>
  `order ${role === 'PLAC' ? 1 : 2} ${value}`;

export const isAppointment = ({ type, resource, isForeign, key }: Said): boolean =>
  type === 'Appointment' && resource !== undefined && !isForeign && !key;

/** Either of its two numbers must find it, so it is kept where the other number's are. */
export const hasTwoNumbers = (said: Said): boolean => isOrder(said) || isAppointment(said);

/** The sections of the numbers of an order or an appointment, the placer's first. */
export const sectionsOfNumbers = (said: Said): string[] =>
  (['PLAC', 'FILL'] as const).flatMap((role) => {
    const number = hasTwoNumbers(said) && numberOf(said, role);
    if (!number || isPlaceholder(`${number.value}`)) return [];
    return isOrder(said) ? sectionOfNumber(number, role) : `appointment ${sectionOfNumber(number, role)}`;
  });

export const isOrderSection = (key: string): boolean => key.startsWith('order ');

/** Whether a number came without a namespace, or with one that many sites use. It is then its facility's own. */
export const isBare = ({ system }: Identifier): boolean => system?.startsWith(SENDERS_SYSTEM) ?? true;

const facilityOf = ({ system = '' }: Identifier): string | undefined =>
  system.startsWith(SENDERS_SYSTEM) ? system.slice(SENDERS_SYSTEM.length) : undefined;

/** A namespace that many sites use, such as `EHR`. */
export const genericNameOf = (number: Identifier): string | undefined => facilityOf(number)?.split('/')[1];

export const hasNamespace = (number: Identifier): boolean => !isBare(number) || genericNameOf(number) !== undefined;

/** Whether `bare` is the number `other` without its namespace, from the facility that `other` came from or names. */
const isShortFor = (bare: Identifier, other: Identifier, { message: { sender } }: Statement): boolean => {
  const facility = facilityOf(bare);
  if (facility === undefined) return false;
  if (isBare(other)) return other.system?.startsWith(`${bare.system}/`) ?? false;
  return sender === undefined || sender === facility || other.system === LOCAL_SYSTEMS + facility;
};

/** Unset where either lacks that number. */
export const haveSameNumber = (a: Statement, b: Statement, role: Role): boolean | undefined => {
  const [one, other] = [numberOf(a, role), numberOf(b, role)];
  if (!one || !other) return undefined;
  return (
    one.value === other.value && (one.system === other.system || isShortFor(one, other, b) || isShortFor(other, one, a))
  );
};
