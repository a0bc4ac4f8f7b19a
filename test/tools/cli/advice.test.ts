import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { packageRoot } from '../../../lib/core/paths.ts';
import { createConverter } from '../../../lib/index.ts';

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'wardwire-'));
});
afterEach(() => rmSync(folder, { recursive: true }));

const convert = (messages: string[], ...args: string[]) =>
  spawnSync(process.execPath, [join(packageRoot, 'bin/wardwire.js'), 'convert', ...args], {
    cwd: folder,
    input: messages.join(''),
    encoding: 'utf8',
  });
const configure = (setting: string) =>
  writeFileSync(join(folder, 'wardwire.config.ts'), `export default { ${setting} };`);

const message = (type: string, segments: string[], { sender = 'LAB', time = '20270102030405+0000' } = {}) =>
  [`MSH|^~\\&||${sender}|||${time}||${type}|1|P|2.5`, ...segments, ''].join('\r');
const update = (numbers: string, born: string) => message('ADT^A08', [`PID|1||${numbers}||Quill||${born}`]);
const results = (codes: string[], sender?: string) =>
  message('ORU^R01', ['PID|1||7^^^LAB^MR', 'OBR|1|1|1|1-8^^LN', ...codes.map((code) => `OBX||ST|${code}||x||||||F`)], {
    sender,
  });
const settingsIn = (report: string) => report.match(/feeds: \{.*\}/g) ?? [];

test.each([
  ['a time without a zone', message('ADT^A08', ['PID|1||7^^^LAB^MR'], { sender: "St Mary's", time: '20270102030405' })],
  ['a type that is not supported', message('QRY^A19', [], { sender: '' })],
])('the setting that is printed for %s answers it', (_, refused) => {
  const { status, stderr } = convert([update('7^^^LAB^MR', ''), refused], '--report');
  expect([status, stderr]).toEqual([1, expect.stringContaining('First in stdin, message 2')]);
  configure(settingsIn(stderr)[0]);
  expect(convert([refused]).status).toBe(0);
});

test('it shows what decided each patient, and a number with two birth dates, and no patient data', () => {
  const messages = [
    update('90210^^^LAB^MR~55501^^^REGION^PI', '1971'),
    update('90210^^^LAB^MR~55501^^^REGION^PI', '19710203'),
    update('90211^^^LAB^MR~77123^^^PAYER^MB', '19800101'),
    update('90212^^^LAB^MR~77123^^^PAYER^MB', '20100101'),
    update('90210^^^LAB^MR~55502^^^REGION^PI', '19650708'),
  ];
  const { stderr } = convert(messages, '--report');
  expect(stderr).toMatch(/2 {2}LAB: MR of LAB, before MB of PAYER\n +As in stdin, message 3; stdin, message 4\n/);
  expect(stderr).toMatch(/MB of PAYER: stdin, message 3; stdin, message 4\n +It did not decide/);
  expect(stderr).toMatch(/MR of LAB: stdin, message 2; stdin, message 5\n +Both go to one chart/);
  expect(stderr).not.toMatch(/9021|5550|77123|1971|1965|Quill|PI of REGION: |authority: 'PAYER'/);

  configure(settingsIn(stderr)[0]);
  expect(convert(messages, '--report').stderr).toMatch(/2 {2}LAB: PI of REGION, before MR of LAB/);
});

test('it looks inside components, counts what a hook reads as mapped, and changes no bundle', () => {
  const doctor = '12^Roe^Al^^^^^^LAB&1.2.3&ISO';
  const messages = [
    message('ADT^A08', [
      'PID|1||7^3^^LAB^MR~8^4^^X^PI||||||||',
      `PV1|1|I^Inpatient^HL70004|W&&x||||${doctor}|${doctor}`,
      'ZPI|a^b',
    ]),
  ];
  configure('feeds: { LAB: { segments: { ZPI: (zpi) => void zpi.get(1) } } }');
  const { stdout, stderr } = convert(messages, '--report');
  expect(stderr.match(/(?<= {2})\w{3}-\d+\.[\d.]+$/gm)).toEqual(['PID-3.2', 'PV1-3.1.3', 'ZPI-1.2']);
  expect(stderr).toContain('feeds: { LAB: { segments: { ZPI: ');
  expect(stdout).toBe(convert(messages).stdout);
});

describe('the file of local codes', () => {
  const AWKWARD = ['007', '7', '1E+5', 'MAR1', '=1+1', "'A", 'A;=B', 'a,"b"', 'true', 'Ü'];
  const rowsOf = () => parse(readFileSync(join(folder, 'codes.csv')), { bom: true, columns: true });
  const firstCodes = (stdout: string) =>
    stdout
      .trim()
      .split('\n')
      .flatMap((line) => JSON.parse(line).entry.map(({ resource }) => resource))
      .filter(({ resourceType }) => resourceType === 'Observation')
      .map(({ code }) => code.coding[0].code);

  test('lists by frequency what has no map and no known system, and what refused a message', () => {
    const dose = message('VXU^V04', [
      'PID|1||7^^^LAB^MR',
      'ORC|RE||1',
      `RXA|0|1|20270101||03^^CVX|1${'|'.repeat(14)}GIVEN`,
    ]);
    const messages = [results(['NA^Sodium^L', 'K^Pot', 'CL^^L^2075-0^^LN', '2345-7^^LN']), results(['K']), dose];
    expect(convert(messages, '--codes', 'codes.csv').stderr).toMatch(/2 {2}LAB: OBX-3 K \(Pot\)\n +1 {2}LAB: OBX-3 NA/);
    expect(rowsOf().map((row) => `${row.for_field} ${row.from} ${row.count}`)).toEqual([
      'OBX-3 K 2',
      'OBX-3 NA 1',
      'RXA-20 GIVEN 1',
    ]);
    expect(convert(messages, '--codes', 'codes.csv')).toMatchObject({ status: 2, stdout: '' });
  });

  const listedFor = (...messages: string[]) => {
    convert(messages, '--codes', 'codes.csv');
    return rowsOf().map((row) => `${row.for_field} ${row.from}`);
  };

  test("lists no value of HL7's tables that is understood, unless its text disagrees", () => {
    const patient = 'PID|1||7^^^LAB^MR';
    const allergies = ['AL1|1|DA|1^^RXNORM|MI', 'AL1|2|ZZ|2^^RXNORM|SV^Mild'];
    expect(
      listedFor(
        message('ADT^A08', [patient, ...allergies]),
        message('DFT^P03', [patient, 'FT1|1|1||20270101||CG|1^^C4']),
        message('ORM^O01', [patient, 'ORC|NW|1|||SC', 'OBR|1|1||1-8^^LN', 'ORC|SC|2|||LATE', 'OBR|2|2||1-8^^LN']),
      ).sort(),
    ).toEqual(['AL1-2 ZZ', 'AL1-4 SV', 'ORC-5 LATE']);
  });

  test("lists no number that may be a person's", () => {
    const answers = ['0516199364', '(555) 010-2233', '123-45-6789^Quill', '12345678^Clotted'];
    const segments = answers.map((answer, at) => `OBX||CWE|1234567|${at}|${answer}||||||F`);
    expect(listedFor(message('ORU^R01', ['PID|1||7^^^LAB^MR', 'OBR|1|1|1|1-8^^LN', ...segments]))).toEqual([
      "OBX-3 '1234567",
      "OBX-5 '12345678",
    ]);
  });

  test('holds nothing that a spreadsheet would change, and is read back empty, half filled and by sender', () => {
    const messages = [results(AWKWARD.map((code) => `${code}^@SUM(1)`)), results(['007'], '0100')];
    const { stderr } = convert(messages, '--codes', 'codes.csv');
    const rows = rowsOf();
    for (const { for_sender, from, text } of rows) {
      for (const piece of [for_sender, from, text].flatMap((cell) => cell.split(';')))
        expect(piece).not.toMatch(/^[=+@\d-]/);
      expect(from).not.toMatch(/^(MAR1|true)$/);
    }
    configure(settingsIn(stderr).find((setting) => setting.includes('codes.csv')));
    expect(firstCodes(convert(messages).stdout)).toEqual([...AWKWARD, '007']);

    const filled = rows.map((row, at) => ({ ...row, code: row.from === "'7" ? '' : `${at}-0`, system: 'LN' }));
    writeFileSync(join(folder, 'codes.csv'), stringify(filled, { header: true, delimiter: ';' }));
    const again = convert(messages, '--report');
    expect(firstCodes(again.stdout)).toEqual(rows.map((_, at) => (at === 1 ? '7' : `${at}-0`)));
    expect(again.stderr.match(/OBX-3 \S+/g)).toEqual(['OBX-3 7']);
  });

  const codesUnder = (codeMaps, csv: string) => {
    const config = { feeds: { '*': { codeMaps } }, codeMapFiles: { 'codes.csv': csv } };
    return firstCodes(createConverter({ config }).convert(results(['K', 'NA'])).json);
  };

  test("yields to a field's own map, and serves one field alone", () => {
    const csv = 'For Sender,For Field,from,code\n,OBX-3,K,any\nlab,OBX-3,K,own\n,OBR-4,NA,other';
    expect(codesUnder({ 'OBX-3': 'codes.csv' }, csv)).toEqual(['own', 'NA']);
    expect(codesUnder({ '*': 'codes.csv', 'OBX-3': { K: 'inline' } }, csv)).toEqual(['inline', 'NA']);
  });

  test.each([
    ['from,code\nK,1', /under \* must be a CSV file with the column for_field/],
    ['for_field,from,code\nOBX3,K,1', /line 2: for_field must be a field/],
  ])('%j is refused', (csv, cause) => expect(() => codesUnder({ '*': 'codes.csv' }, csv)).toThrow(cause));
});

test('it says why resources do not claim their profile, and only for a feed that has one', () => {
  const weight = message('ORU^R01', [
    'PID|1||7^^^LAB^MR',
    'OBR|1|1|1|1-8^^LN|||20270102',
    'OBX||NM|29463-7^^LN||11|stone|||||F',
  ]);
  expect(convert([weight], '--report').stderr).not.toContain('US Core');
  configure("feeds: { LAB: { profile: 'us-core' } }");
  expect(convert([weight, weight], '--report').stderr).toMatch(
    /US Core profile\n +2 {2}Observation \(body-weight\): the value is not a number in kg.*\n.*message 1\n.*'OBX-6'/,
  );
});
