import type { CodeableConcept, Dosage, Extension, Quantity } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context } from '../context.ts';
import { UCUM } from '../datatypes/code-systems.ts';
import { conceptOf, textOf, toCodeableConcept, vocabulary } from '../datatypes/coded.ts';
import { quantityOf, toCompositeQuantity, toQuantity, toUnits } from '../datatypes/quantity.ts';
import type { Schedule } from '../datatypes/timing.ts';
import { ROUTE, SITE } from '../datatypes/user-tables.ts';
import { filled, joined, list } from '../lists.ts';
import { ownExtension, terminology } from '../urls.ts';

const ROUTES = vocabulary(
  {
    'v2-0162':
      'AP B DT EP ET GTT GU IA IB IC ICV ID IH IHA IM IMR IN IO IP IS IT IU IV MM MTH NG NP NS NT OP OT OTH PF PO PR RM SC SD SL TD TL TP TRA UR VG VM WND',
  },
  ROUTE,
);
const SITES = vocabulary({ 'v2-0163': 'LA LD LG LLFA LT LVL RA RD RG RLFA RT RVL' }, SITE);
const ORDERED = conceptOf(terminology('dose-rate-type'), 'ordered');
const ONE_DAY: Quantity = { value: 1, unit: 'd', system: UCUM, code: 'd' };

/** Where RXO or RXE says how much to give. The greatest amount and the units follow `amount`, and units follow `rate`. */
export interface DoseFields {
  readonly amount: number;
  readonly per: number;
  readonly rate: number;
  readonly dailyTotal: number;
}

/** An amount of a drug. Leaving out one that is not a number would change the order, so it refuses the message. */
export const toDose = (nm: Field | undefined, units: Field | undefined, context: Context): Quantity | undefined => {
  const text = nm?.text();
  const dose = quantityOf(text, toUnits(units, context));
  if (nm && text && !dose) throw nm.fault('HL7_BAD_NUMBER', 'this amount is not a number');
  return dose;
};

/** Coded instructions, in words. */
export const wordsOf = (segment: Segment, number: number): string | undefined =>
  segment.map(number, textOf)?.join('\n');

export const toRoute = (
  rxr: Segment | undefined,
  context: Context,
): Record<'route' | 'site' | 'method', CodeableConcept | undefined> => ({
  route: toCodeableConcept(rxr?.field(1), context, ROUTES),
  site: toCodeableConcept(rxr?.field(2), context, SITES),
  method: toCodeableConcept(rxr?.field(4), context),
});

const doseOf = (segment: Segment, at: DoseFields, step: Quantity | undefined, context: Context) => {
  const units = segment.field(at.amount + 2);
  const low = toDose(segment.field(at.amount), units, context);
  const high = toDose(segment.field(at.amount + 1), units, context);
  const rateQuantity = toQuantity(segment.field(at.rate), segment.field(at.rate + 1), context);
  // A step of a tapering schedule has an amount and units of its own.
  if (step?.unit) return { doseQuantity: step, rateQuantity };
  const isRange = high && segment.get(at.amount) !== segment.get(at.amount + 1);
  return filled({
    doseRange: isRange ? { low, high } : undefined,
    doseQuantity: isRange ? undefined : low,
    rateQuantity,
  });
};

/** One Dosage for each step of the schedule. Further RXR segments are other routes that may be used instead. */
export const toDosages = (
  segment: Segment,
  at: DoseFields,
  schedules: readonly Schedule[],
  routes: readonly Segment[],
  context: Context,
): Dosage[] | undefined => {
  const [route, ...otherRoutes] = routes.map((rxr) => toRoute(rxr, context));
  const dailyTotal = toCompositeQuantity(segment.field(at.dailyTotal), context);
  const per = segment.get(at.per);
  const instructions = wordsOf(segment, 7);
  const steps = schedules.length ? schedules : [undefined];
  segment.countCopies(steps.length, 7, at.per, at.dailyTotal);
  for (const rxr of routes) rxr.countCopies(steps.length, 1, 2, 4);
  return list(
    steps.flatMap((step, index) => {
      const dose = doseOf(segment, at, step?.quantity, context);
      const multiple = step?.quantity?.unit || step?.quantity?.value === 1 ? undefined : step?.quantity?.value;
      const dosage = filled<Dosage>({
        extension: list<Extension>(
          multiple === undefined ? undefined : { url: ownExtension('dose-multiple'), valueDecimal: multiple },
          per ? { url: ownExtension('give-per'), valueString: per } : undefined,
          otherRoutes.flatMap((other) =>
            other.route ? { url: ownExtension('other-route'), valueCodeableConcept: other.route } : [],
          ),
        ),
        sequence: steps.length > 1 ? index + 1 : undefined,
        text: joined('\n', instructions, step?.text),
        additionalInstruction: routes[0]?.map(5, toCodeableConcept, context),
        timing: step?.timing,
        asNeededBoolean: step?.isAsNeeded || undefined,
        site: route?.site,
        route: route?.route,
        method: route?.method,
        doseAndRate: dose && [{ type: ORDERED, ...dose }],
        maxDosePerPeriod: dailyTotal && { numerator: dailyTotal, denominator: ONE_DAY },
      });
      return dosage ?? [];
    }),
  );
};
