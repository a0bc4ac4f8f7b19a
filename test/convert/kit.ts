// Builds small messages by field number and reads their bundles. All people are made up.
import { type ConverterOptions, convert } from '../../lib/convert/index.ts';
import { PermanentError } from '../../lib/core/errors.ts';

type Fields = Record<number, string | number>;

export const segment = (name: string, fields: Fields) => {
  const values = [];
  for (const [number, value] of Object.entries(fields)) values[Number(number) - (name === 'MSH' ? 2 : 1)] = value;
  return [name, ...values].join('|');
};

const withDefaults =
  (name: string, defaults: Fields) =>
  (fields: Fields = {}) =>
    segment(name, { ...defaults, ...fields });

export const MSH = (type: string, fields: Fields = {}) =>
  segment('MSH', {
    2: '^~\\&',
    3: 'REG',
    4: 'MERCY',
    7: '20250312143000-0500',
    9: type,
    10: 'M1',
    11: 'P',
    12: '2.5.1',
    ...fields,
  });
export const PID = withDefaults('PID', { 3: '4711^^^MERCY^MR', 5: 'Quill^Nora', 7: '19710203', 8: 'F' });
export const PV1 = withDefaults('PV1', { 2: 'I', 3: 'ICU^4^B^MERCY', 19: 'V900^^^MERCY^VN', 44: '202503120800' });
export const ORC = withDefaults('ORC', { 1: 'NW', 2: 'PL1^MERCY' });
export const OBR = withDefaults('OBR', {
  2: 'PL1^MERCY',
  3: 'FL1^CORELAB',
  4: '24326-1^Electrolytes^LN',
  7: '202503121000',
  25: 'F',
});
export const OBX = withDefaults('OBX', { 2: 'NM', 3: '2823-3^Potassium^LN', 5: '4.2', 6: 'mmol/L^^UCUM', 11: 'F' });
export const NTE = (text: string) => segment('NTE', { 3: text });

export const lines = (...segments: string[]) => `${segments.join('\r')}\r`;
export const message = (type: string, ...segments: string[]) => lines(MSH(type), ...segments);
export const adt = (trigger: string, ...segments: string[]) => message(`ADT^${trigger}`, ...segments);
export const oru = (...segments: string[]) => message('ORU^R01', PID(), OBR(), ...segments);

const extensionsIn = (element, name: string) => (element.extension ?? []).filter(({ url }) => url.endsWith(`/${name}`));

/** The values of an element's extensions of that name. */
export const extensionValues = (element, name: string) =>
  extensionsIn(element, name).map(({ url: _, ...value }) => Object.values(value)[0]);

/** Converts a message that must convert, and checks that no reference dangles and that nothing in it is empty. */
export const read = (input: string | Uint8Array, options?: ConverterOptions) => {
  const result = convert(typeof input === 'string' ? Buffer.from(input) : input, options);
  if (result.status !== 'converted') throw new Error('the message was ignored');
  const references = [];
  const bundle = JSON.parse(result.json, (name, value) => {
    if (name === 'reference') references.push(value);
    if (value === null || value === '' || (typeof value === 'object' && !Object.keys(value).length))
      throw new Error(`${name} is empty`);
    return value;
  });
  const byUrl = new Map(bundle.entry.map((entry) => [entry.fullUrl, entry.resource]));
  if (references.some((reference) => !byUrl.has(reference))) throw new Error('a reference dangles');
  const all = (type: string) => [...byUrl.values()].filter((resource) => resource?.resourceType === type);
  const one = (type: string) => {
    expect(all(type)).toHaveLength(1);
    return all(type)[0];
  };
  /** The entry of a resource, or of the only resource of a type. */
  const entry = (of) => bundle.entry.find(({ resource }) => resource === (typeof of === 'string' ? one(of) : of));
  return {
    ...result,
    bundle,
    all,
    one,
    entry,
    url: (of) => entry(of).fullUrl,
    cleared: (of) => extensionValues(entry(of), 'cleared'),
    follow: ({ reference }) => byUrl.get(reference),
    warned: result.warnings.map(({ position }) => position),
  };
};

/** The error that refuses a message. It must not quote the patient. */
export const refusal = (input: string | Uint8Array, options?: ConverterOptions) => {
  try {
    convert(typeof input === 'string' ? Buffer.from(input) : input, options);
  } catch (error) {
    if (!(error instanceof PermanentError)) throw error;
    expect(error.message).not.toMatch(/Quill|4711|19710203/);
    return error;
  }
  throw new Error('the message was not refused');
};
