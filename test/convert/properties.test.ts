import * as fc from 'fast-check';
import { MAPPERS } from '../../lib/convert/triggers.ts';
import { PermanentError } from '../../lib/core/errors.ts';
import { parseMessage } from '../../lib/hl7v2/parse.ts';
import { splitBytes } from '../../lib/hl7v2/splitter.ts';
import { lines, MSH, message, NTE, OBR, OBX, ORC, oru, PID, PV1, read, segment } from './kit.ts';

const RUNS = Number(process.env.FUZZ_RUNS ?? 400);
const check = (...args) => fc.assert(fc.property(...args), { seed: 7, numRuns: RUNS });

const convertsOrIsRefused = (input) => {
  try {
    read(input);
  } catch (error) {
    if (!(error instanceof PermanentError)) throw error;
  }
};

test('any bytes give messages or clear refusals', () =>
  check(fc.uint8Array({ maxLength: 200 }), fc.constantFrom('', 'MSH', 'MSH|^~\\&|', oru(OBX())), (bytes, start) => {
    const input = Buffer.concat([Buffer.from(start), bytes]);
    convertsOrIsRefused(input);
    for (const piece of splitBytes(input)) convertsOrIsRefused(piece.bytes);
  }));

test('a damaged message converts or is refused', () =>
  check(
    fc.array(fc.tuple(fc.nat(), fc.constantFrom(...Buffer.from('|^~\\&"\r\n\0 0xé'))), { maxLength: 6 }),
    (changes) => {
      const bytes = Buffer.from(message('ORU^R01', PID(), PV1(), ORC(), OBR(), OBX(), NTE('a\\T\\b')));
      for (const [place, byte] of changes) bytes[place % bytes.length] = byte;
      convertsOrIsRefused(bytes);
    },
  ));

const word = fc.constantFrom(
  ...'^ ^ ^ & ~ "" \\ \\.br\\ \\H\\ 1 0 -2.50 20250101 202501011200 A D Y NM SN ED TX CA constructor'.split(' '),
  ' ',
);
const fields = fc.dictionary(
  fc.integer({ min: 1, max: 50 }).map(String),
  fc.array(word, { maxLength: 6 }).map((words) => words.join('')),
  { maxKeys: 25 },
);
const others = 'PD1 NK1 PV2 AL1 IAM IAR DG1 ROL PRT MRG TQ1 SPM SAC NTE EVN SFT IPC CTD'.split(' ');
const builders = [PID, PV1, ORC, OBR, OBX, OBX, ...others.map((name) => (values) => segment(name, values))];
const anySegment = fc.tuple(fc.constantFrom(...builders), fields).map(([build, values]) => build(values));

test('any segments under any trigger give a refusal, or a bundle with nothing empty or dangling', () =>
  check(fc.constantFrom(...MAPPERS.keys()), fc.array(anySegment, { maxLength: 8 }), (type, segments) =>
    convertsOrIsRefused(message(type, PID(), ...segments)),
  ));

test('any text survives escaping', () =>
  check(fc.string({ unit: fc.constantFrom(...'|^~\\&EFXR09 é日"') }), (text) => {
    const escaped = text.replace(/[|^~\\&]/g, (sign) => `\\${'FSRET'['|^~\\&'.indexOf(sign)]}\\`);
    expect(
      parseMessage(Buffer.from(lines(MSH('ORU^R01'), NTE(`<${escaped}>`))))
        .find('NTE')
        .text(3),
    ).toBe(`<${text}>`);
  }));

test('any decimal keeps its digits', () =>
  check(fc.stringMatching(/^-?(0|[1-9]\d{0,20})(\.\d{1,20})?$/), (decimal) => {
    expect(read(oru(OBX({ 5: decimal }))).json).toContain(`"valueQuantity":{"value":${decimal},`);
  }));
