// A segment counts as mapped where adding it to a message, or taking it out, changes the bundle.
import { createConverter, type Message } from '../../lib/convert/index.ts';
import { PermanentError } from '../../lib/core/errors.ts';
import { STANDARD_SEGMENTS } from '../../lib/hl7v2/segment-names.ts';

const PATIENT = ['PID|||7001^^^EAST^MR|||||||||||||||A7001', 'PV1||I|||||||||||||||||V7001'];
const ORDER = [...PATIENT, 'ORC|NW|P7001'];
const RESULT = ['OBR||P7001||1^Test', 'OBX||ST|1^Test||Text||||||F', 'SPM||S7001'];

/** The least that each kind of message needs. */
const SKELETONS: Readonly<Record<string, readonly string[]>> = {
  'ADT^A01': PATIENT,
  'ADT^A40': [...PATIENT, 'MRG|7002^^^EAST^MR'],
  'ADT^A60': [...PATIENT, 'IAM|||1^Allergen'],
  'ORU^R01': [...PATIENT, ...RESULT],
  'OUL^R22': [...PATIENT, 'SPM||S7001', ...RESULT.slice(0, 2)],
  'OMI^O23': [...ORDER, ...RESULT.slice(0, 1)],
  'OML^O21': [...ORDER, ...RESULT],
  'ORM^O01': [...ORDER, 'RQD||1^Item', 'ORC|NW|P7002', 'ODS|D||1^Diet'],
  'OMP^O09': [...ORDER, 'RXO|1^Drug'],
  'RDE^O11': [...ORDER, 'RXE||1^Drug'],
  'RDS^O13': [...ORDER, 'RXD|1|1^Drug|20240101'],
  'RAS^O17': [...ORDER, 'RXA|0|1|20240101||1^Drug'],
  'VXU^V04': [...ORDER, 'RXA|0|1|20240101||1^Vaccine'],
  'MDM^T02': [...PATIENT, 'TXA||||||||||||D7001'],
  'SIU^S12': ['SCH||A7001', ...PATIENT],
  'DFT^P03': [...PATIENT, 'FT1||||20240101||CG|1^Item'],
  'BAR^P01': PATIENT,
  'REF^I12': ['RF1||||||R7001', 'PRD|RP|Falk^Ines', ...PATIENT],
  'PPR^PC1': [...PATIENT, 'PRB|AD||1^Problem|B7001'],
  'MFN^M02': ['MFE|MAD|||D7001', 'STF|D7001'],
  'MFN^M05': ['MFE|MAD|||W4', 'LOC|W4|Ward 4'],
};

/** A year is also a number, a code and a text, so it fits nearly any field. */
const FIELDS = '|2024'.repeat(30);

/** The message types in which each segment is mapped. */
export const probeSegments = (): Map<string, Set<string>> => {
  let edit: (message: Message) => unknown;
  // A repair leaves the message's hash as it was, so only the mapping can change the bundle.
  const converter = createConverter({ config: { feeds: { EAST: { repair: (message) => void edit(message) } } } });
  const bundleOf = (text: string, change: typeof edit): string | undefined => {
    edit = change;
    try {
      const result = converter.convert(text);
      return result.status === 'converted' ? result.json : undefined;
    } catch (error) {
      if (error instanceof PermanentError) return undefined;
      throw error;
    }
  };

  const mapped = new Map<string, Set<string>>();
  for (const [type, lines] of Object.entries(SKELETONS)) {
    const text = [`MSH|^~\\&|EHR|EAST|||202401011200-0500||${type}|1|P|2.5.1`, ...lines].join('\r');
    const plain = bundleOf(text, () => {});
    if (!plain) throw new Error(`The skeleton of ${type} does not convert`);
    const places = [0, ...lines.map((_, index) => index + 1)];
    const isMissed = (name: string) =>
      lines.some((line) => line.startsWith(name)) &&
      bundleOf(text, (message) => {
        message.segments = message.segments.filter((segment) => segment.name !== name);
      }) !== plain;
    const isNoticed = (name: string, ...leaders: string[]) =>
      places.some((place) => {
        const add = (names: string[]) => (message: Message) =>
          names.reduce((after, each) => message.insert(each + FIELDS, after), message.segments[place]);
        const changed = bundleOf(text, add([...leaders, name]));
        return changed !== undefined && changed !== (leaders.length ? bundleOf(text, add(leaders)) : plain);
      });
    for (const name of STANDARD_SEGMENTS)
      if (name === 'MSH' || isMissed(name) || isNoticed(name) || (/^IN[23]$/.test(name) && isNoticed(name, 'IN1')))
        mapped.set(name, (mapped.get(name) ?? new Set<string>()).add(type.slice(0, 3)));
  }
  return mapped;
};
