// Each vital sign has a profile that fixes its LOINC code and its UCUM units.
import type { Observation, ObservationComponent, Quantity, Ratio } from 'fhir/r4.js';
import { LOINC, UCUM } from '../datatypes/code-systems.ts';
import { conceptOf } from '../datatypes/coded.ts';
import { codesIn, withCodings } from '../datatypes/codings.ts';
import { ownExtension } from '../urls.ts';

export interface VitalSign {
  readonly profile: string;
  /** Any of these makes an Observation this sign, and the profile asks for them all. */
  readonly codes: readonly string[];
  /** How senders spell each UCUM unit. */
  readonly units: Readonly<Record<string, RegExp>>;
}

export const SYSTOLIC = '8480-6';
export const DIASTOLIC = '8462-4';
export const PRESSURE_PANEL = '85354-9';

const PER_MINUTE = { '/min': /^(bpm|(1|\{?(beats?|breaths?|br|resp)\}?)? ?(\/|per) ?min(ute)?)$/i };
const LENGTH = { cm: /^(cm|centimet(er|re)s?)$/i, '[in_i]': /^(in|inch(es)?|\[in_(i|us)\])$/i };

export const BLOOD_PRESSURE: VitalSign = {
  profile: 'blood-pressure',
  codes: [PRESSURE_PANEL],
  units: { 'mm[Hg]': /^mm ?[[(]?hg[\])]?$/i },
};

const VITAL_SIGNS: readonly VitalSign[] = [
  BLOOD_PRESSURE,
  { profile: 'heart-rate', codes: ['8867-4'], units: PER_MINUTE },
  { profile: 'respiratory-rate', codes: ['9279-1'], units: PER_MINUTE },
  {
    profile: 'body-temperature',
    codes: ['8310-5'],
    units: { Cel: /^(°|deg(rees?)? ?)?(c|cel|celsius)$/i, '[degF]': /^\[?(°|deg(rees?)? ?)?(f|fahrenheit)\]?$/i },
  },
  { profile: 'body-height', codes: ['8302-2'], units: LENGTH },
  { profile: 'head-circumference', codes: ['9843-4'], units: LENGTH },
  {
    profile: 'body-weight',
    codes: ['29463-7'],
    units: { kg: /^(kg|kilogram)s?$/i, g: /^(g|gm|grams?)$/i, '[lb_av]': /^(lbs?|pounds?|\[lb_av\])$/i },
  },
  { profile: 'bmi', codes: ['39156-5'], units: { 'kg/m2': /^kg\/m(\^?2|²)$/i } },
  { profile: 'pulse-oximetry', codes: ['59408-5', '2708-6'], units: { '%': /^(%|percent)$/i } },
];

/** 2708-6 alone is any arterial saturation, as from a blood gas, so only the first code of a sign names it. */
export const vitalSignOf = ({ code }: Observation): VitalSign | undefined => {
  const codes = codesIn(code, LOINC);
  return VITAL_SIGNS.find((sign) => codes.includes(sign.codes[0] as string));
};

const inUcum = (quantity: Quantity | undefined, { units }: VitalSign): Quantity | undefined => {
  const spelled = quantity?.code ?? quantity?.unit ?? '';
  const code = Object.keys(units).find((each) => units[each]?.test(spelled));
  return code ? { ...quantity, unit: quantity?.unit ?? code, system: UCUM, code } : quantity;
};

const ratioInText = ({ valueString = '', extension }: Observation): Ratio | undefined => {
  const [, systolic, diastolic, written] = /^(\d{2,3}) ?\/ ?(\d{2,3}) ?(mm ?Hg)?$/i.exec(valueString) ?? [];
  if (!systolic) return undefined;
  const unit = written ?? extension?.find(({ url }) => url === ownExtension('units'))?.valueString;
  return { numerator: { value: Number(systolic), ...(unit && { unit }) }, denominator: { value: Number(diastolic) } };
};

/** Some senders write a whole blood pressure in one OBX, as the ratio or the text 120/80. */
const componentsOfRatio = (observation: Observation): ObservationComponent[] | undefined => {
  const { numerator, denominator } = observation.valueRatio ?? ratioInText(observation) ?? {};
  if (!numerator || numerator.comparator || !denominator) return undefined;
  return [
    { code: conceptOf(LOINC, SYSTOLIC), valueQuantity: numerator },
    { code: conceptOf(LOINC, DIASTOLIC), valueQuantity: { ...numerator, value: denominator.value } },
  ];
};

/** The elements of a vital sign that its profile words otherwise than the sender did. */
export const vitalSignElements = (observation: Observation): Partial<Observation> => {
  const sign = vitalSignOf(observation);
  if (!sign) return {};
  if (sign !== BLOOD_PRESSURE)
    return {
      code: withCodings(observation.code, ...sign.codes.map((code) => ({ system: LOINC, code }))),
      valueQuantity: inUcum(observation.valueQuantity, sign),
    };
  const split = componentsOfRatio(observation);
  const component = (split ?? observation.component)?.map((each) =>
    each.valueQuantity ? { ...each, valueQuantity: inUcum(each.valueQuantity, sign) } : each,
  );
  return { component, ...(split && { valueRatio: undefined, valueString: undefined }) };
};
