import type { Address } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Context } from '../context.ts';
import { joined, list, table } from '../lists.ts';
import { wholeOf } from './name.ts';
import { toPeriod } from './time.ts';

const USES = table<Address['use']>({ B: 'work', BA: 'old', BI: 'billing', BR: 'old', C: 'temp', H: 'home', O: 'work' });

const streetOf = (sad: Field) => joined(' ', sad.get(3), sad.get(2));

/** Table 0190's `BDL` is the place of delivery, and `N` the address of birth. */
export const isBirthPlace = (xad: Field): boolean => /^(BDL|N)$/i.test(xad.get(7) ?? '');

/** XAD or AD, as a place where someone can be found. A birthplace or a country of origin (`F`) is none. */
export const toAddress = (xad: Field | undefined, context: Context): Address | undefined =>
  xad && !isBirthPlace(xad) && xad.get(7)?.toUpperCase() !== 'F' ? toAnyAddress(xad, context) : undefined;

export const toAnyAddress = (xad: Field | undefined, context: Context): Address | undefined => {
  if (!xad) return undefined;
  const type = xad.get(7)?.toUpperCase();
  const address: Address = {
    use: type ? USES.get(type) : undefined,
    type: type === 'M' || type === 'SH' ? 'postal' : undefined,
    line: list(wholeOf(xad, 1, streetOf), xad.get(2)),
    city: xad.get(3),
    district: xad.part(9)?.get(2) ?? xad.part(9)?.get(1),
    state: xad.get(4),
    postalCode: xad.get(5),
    country: xad.get(6),
    period: toPeriod(xad, context, 13) ?? toPeriod(xad.part(12), context),
  };
  const { line, city, district, state, postalCode, country } = address;
  return line || city || district || state || postalCode || country ? address : undefined;
};
