import { generateFeed } from '../../bench/feed.ts';
import { convert, createConverter } from '../../lib/convert/index.ts';
import { withoutProfile } from '../../lib/convert/us-core/entries.ts';
import { danglingReferences } from '../../scripts/samples/judge.ts';
import { claimOf, diastolic, pressureOf, systolic } from '../chart/us-core.ts';
import { obr, obx, pid, pv1 } from '../chart/ward.ts';

const withProfile = (feed) => ({ config: { feeds: { '*': { profile: 'us-core', ...feed } } }, report: true });
const hl7 = (type, segments) => [`MSH|^~\\&|EHR|EAST|||202406011000+0000||${type}|1|P|2.5.1`, ...segments].join('\r');

const read = (type, segments, options = withProfile()) => {
  const { json, unclaimed } = convert(hl7(type, segments), options);
  expect(danglingReferences(json)).toEqual([]);
  const resources = JSON.parse(json).entry.map(({ resource }) => resource);
  const all = (wanted) => resources.filter(({ resourceType }) => resourceType === wanted);
  return { json, unclaimed, all, the: (wanted) => all(wanted)[0] };
};
const result = (fields, ...results) => read('ORU^R01', [pid(), obr({ 25: 'F', ...fields }), ...results]);
const codesOf = (concepts) => [concepts].flat().flatMap(({ coding }) => coding.map(({ code }) => code));

test('another profile is a wrong setting', () =>
  expect(() => createConverter(withProfile({ profile: 'uscore' }))).toThrow('feeds.*.profile'));

test.each([
  [{ 24: 'CH' }, [], ['CH', 'LAB']],
  [{ 24: 'LAB' }, [], ['LAB']],
  [{ 24: 'RAD' }, [], ['RAD']],
  [{}, ['SPM|1|S1||119297000^Blood^SCT'], ['LAB']],
])('with no setting, the report %j %j has the categories %j, and no claim', (fields, rest, codes) => {
  const { the, json } = read('ORU^R01', [pid(), obr(fields), obx('2823-3', 4, 'F'), ...rest], {});
  expect(codesOf(the('DiagnosticReport').category)).toEqual(codes);
  expect(json).not.toMatch(/profile|Provenance/);
});

test.each([
  ['CH', 'diagnosticreport-lab', ['CH', 'LAB'], 'observation-lab'],
  ['SP', 'diagnosticreport-lab', ['SP', 'LAB', 'LP7839-6'], 'observation-lab'],
  ['CT', 'diagnosticreport-note', ['CT', 'LP29684-5'], 'observation-clinical-result'],
  ['EC', 'diagnosticreport-note', ['EC', 'LP29708-2'], 'simple-observation'],
  ['', 'diagnosticreport-note', ['unknown'], 'simple-observation'],
])('OBR-24 "%s" gives %s', (section, report, categories, observation) => {
  const { the } = result({ 24: section }, obx('2823-3', 4, 'F'));
  expect([claimOf(the('DiagnosticReport')), claimOf(the('Observation'))]).toEqual([report, observation]);
  expect(codesOf(the('DiagnosticReport').category)).toEqual(categories);
});

test.each([
  [
    10,
    '2106-3^White^CDCREC~2034-7^Chinese^CDCREC',
    'ombCategory 2028-9|ombCategory 2106-3|detailed 2034-7|text White, Chinese',
  ],
  [10, '2054-5', 'ombCategory 2054-5|text Black or African American'],
  [10, '2131-1^Other Race^CDCREC', 'text Other Race'],
  [10, 'ASKU^Declined^NULLFL', 'ombCategory ASKU|text Declined'],
  [10, 'W^Caucasian', 'text Caucasian'],
  [10, '2106-3^Black or African American', 'text Black or African American'],
  [10, '2106-3^Declined', 'text Declined'],
  [10, '2106-3^Caucasian', 'ombCategory 2106-3|text Caucasian'],
  [10, '2028-9^Caucasian', 'text Caucasian'],
  [10, '2028-9^Asian Indian', 'ombCategory 2028-9|text Asian Indian'],
  [10, '2054-5^Haitian', 'ombCategory 2054-5|text Haitian'],
  [22, '2135-2^Not Hispanic or Latino', 'text Not Hispanic or Latino'],
  [22, '2135-2^Cuban', 'ombCategory 2135-2|text Cuban'],
  [22, '2186-5^Hispanic', 'text Hispanic'],
  [22, '2186-5^Non-Hispanic', 'ombCategory 2186-5|text Non-Hispanic'],
  [22, 'N', 'ombCategory 2186-5|text Not Hispanic or Latino'],
  [22, '2148-5^Mexican^CDCREC', 'ombCategory 2135-2|detailed 2148-5|text Mexican'],
  [22, 'H^Asian or Asian British - Indian', 'text Asian or Asian British - Indian'],
  [22, 'H~N', 'text Hispanic or Latino, Not Hispanic or Latino'],
])('PID-%i %s', (field, value, expected) => {
  const { extension } = read('ADT^A08', [pid('A', { [field]: value })]).the('Patient');
  const { url, extension: parts } = extension.at(-1);
  expect(url).toMatch(field === 10 ? /us-core-race$/ : /us-core-ethnicity$/);
  expect(parts.map((part) => `${part.url} ${part.valueString ?? part.valueCoding.code}`).join('|')).toBe(expected);
});

test.each([
  ['DS', ['DS', '18842-5']],
  ['11506-3^Progress note^LN', ['11506-3']],
  ['DS^Dietary screening', ['DS', 'UNK']],
  ['', ['UNK']],
])('TXA-2 "%s" gives the type %j', (type, codes) => {
  const document = read('MDM^T02', [pid(), `TXA|1|${type}||||||||||D1`, 'OBX|1|TX|||Well||||||F']).the(
    'DocumentReference',
  );
  expect([claimOf(document), codesOf(document.type), codesOf(document.category)]).toEqual([
    'documentreference',
    codes,
    ['clinical-note'],
  ]);
});

test.each([
  ['8867-4', 'bpm', 'heart-rate', '/min'],
  ['9279-1', 'breaths/min', 'respiratory-rate', '/min'],
  ['8310-5', 'degF', 'body-temperature', '[degF]'],
  ['8310-5', 'cel^^ISO+', 'body-temperature', 'Cel'],
  ['8302-2', 'in', 'body-height', '[in_i]'],
  ['29463-7', 'lbs', 'body-weight', '[lb_av]'],
  ['39156-5', 'kg/m2', 'bmi', 'kg/m2'],
  ['59408-5', '%', 'pulse-oximetry', '%'],
  ['29463-7', 'stone', undefined, undefined],
  ['8310-5', '', undefined, undefined],
])('the vital sign %s in "%s" claims %s', (code, unit, claim, ucum) => {
  const { the, json } = result({}, obx(code, '37.50', 'F', { 2: 'NM', 6: unit }));
  expect([claimOf(the('Observation')), the('Observation').valueQuantity.code]).toEqual([claim, ucum]);
  expect(json).toContain('"valueQuantity":{"value":37.50');
});

test('a blood pressure is one Observation, with the flags of both halves', () => {
  const { all, the } = result({}, systolic(190, 'F', { 4: '1.1', 8: 'HH' }), diastolic(80, 'F', { 4: '1.2', 8: 'N' }));
  expect(all('Observation').map(pressureOf)).toEqual(['190/80 final']);
  expect(codesOf(the('Observation').interpretation)).toEqual(['HH', 'N']);
  expect(the('DiagnosticReport').result).toHaveLength(1);
});

test('so is a ratio under the code of the panel', () => {
  const pressure = result({}, obx('85354-9', '^120^/^80', 'F', { 2: 'SN', 6: 'mmHg' })).the('Observation');
  expect([pressureOf(pressure), claimOf(pressure), pressure.valueRatio]).toEqual([
    '120/80 final',
    'blood-pressure',
    undefined,
  ]);
});

test.each([
  ['120/80', 'mmHg', '120/80 final', 'blood-pressure'],
  ['120 / 80 mmHg', '', '120/80 final', 'blood-pressure'],
  ['120/80', '', '120/80 final', undefined],
  ['120/80 sitting, 90/60 standing', 'mmHg', '- final', undefined],
])('the text "%s" in "%s" under the code of the panel is %s', (text, unit, expected, claim) => {
  const pressure = result({}, obx('85354-9', text, 'F', { 2: 'ST', 6: unit })).the('Observation');
  expect([pressureOf(pressure), claimOf(pressure)]).toEqual([expected, claim]);
  expect(pressure.valueString).toBe(pressure.component ? undefined : text);
});

test('the saturation in a blood gas is still a laboratory result, and a weight on its form is none', () => {
  const results = result({ 24: 'CH' }, obx('2708-6', 97, 'F'), obx('29463-7', 70, 'F')).all('Observation');
  expect(results.map(({ category }) => category.map(({ coding }) => coding[0].code))).toEqual([
    ['laboratory', 'vital-signs'],
    ['vital-signs'],
  ]);
});

test('a relationship that has an end is not said to be active', () => {
  const relative = read('ADT^A08', [pid(), 'NK1|1|Roe^Al|SPO|||||20000101|20100101']).the('RelatedPerson');
  expect([relative.active, claimOf(relative)]).toEqual([undefined, 'relatedperson']);
});

test('halves of two reports are not joined', () =>
  expect(
    result({}, systolic(120, 'F'), obr({ 3: 'F2^LAB' }), diastolic(80, 'F'))
      .all('Observation')
      .map(pressureOf),
  ).toEqual(['120/- final', '-/80 final']));

// HAPI's validator passes this one wrongly.
test('a lab unit in another system than UCUM costs the claim, until a code map translates it', () => {
  const segments = [pid(), obr({ 24: 'CH' }), obx('2823-3', 4, 'F', { 6: 'MMOL/L^^ISO+' })];
  const { the, unclaimed } = read('ORU^R01', segments);
  expect(claimOf(the('Observation'))).toBeUndefined();
  expect(unclaimed).toEqual([
    { resourceType: 'Observation', profile: 'observation-lab', reasons: [expect.stringContaining('UCUM')] },
  ]);
  const mapped = read('ORU^R01', segments, withProfile({ codeMaps: { 'OBX-6': { 'MMOL/L': 'mmol/L' } } }));
  expect([claimOf(mapped.the('Observation')), mapped.unclaimed]).toEqual(['observation-lab', []]);
});

test.each([
  ['a wrong NPI', 'ADT^A08', [pid(), pv1({ 7: '1234567890^Lund^^^^^^^^^^^NPI' })], /NPI/],
  ['a state in words', 'ADT^A08', [pid('A', { 11: '^^Salem^Oregon' })], /USPS/],
  ['a short OID', 'ADT^A08', [pid('7^^^&2.6.1&ISO^MR')], /OID/],
  ['a vital sign with no time', 'ADT^A08', [pid(), obx('8867-4', 70, 'F', { 6: 'bpm' })], /day/],
  ['a result of a month', 'ORU^R01', [pid(), obr({ 7: '202406', 24: 'CH' }), obx('2823-3', 4, 'F')], /day/],
  ['a document with no content', 'MDM^T01', [pid(), 'TXA|1|DS||||||||||D1'], /content/],
])('%s is the one reason, and its value is not quoted', (_, type, segments, reason) => {
  const { unclaimed } = read(type, segments);
  expect(unclaimed.flatMap(({ reasons }) => reasons)).toEqual([expect.stringMatching(reason)]);
  expect(JSON.stringify(unclaimed)).not.toMatch(/Vale|Lund|Oregon|\d{3}|2\.6/);
});

test('a right NPI claims, and whoever entered an event acts for its facility', () => {
  const { the, unclaimed } = read('ADT^A08', ['EVN|A08||||1234567893^Lund^^^^^^^^^^^NPI', pid()]);
  expect([unclaimed, claimOf(the('Practitioner'))]).toEqual([[], 'practitioner']);
  const [author, enterer] = the('Provenance').agent;
  expect(enterer.onBehalfOf).toEqual(author.who);
});

test("a hook's malformed resource only goes without its claim", () => {
  const segments = { ZIN: (_, { add }) => void add({ resourceType: 'Coverage', status: 'active' }, 'one') };
  const { unclaimed } = read('ADT^A08', [pid(), 'ZIN|1'], withProfile({ segments }));
  expect(unclaimed).toMatchObject([{ resourceType: 'Coverage', reasons: ['it is not valid FHIR'] }]);
});

test('the chart gets back just what the feed says without the profile, under the same ids', () => {
  const [plain, profiled] = [createConverter(), createConverter(withProfile())];
  const said = (entries) =>
    entries.flatMap(({ fullUrl, resource, request }) =>
      resource.resourceType === 'Provenance' ? [] : { fullUrl, resource, request },
    );
  const pressure = hl7('ORU^R01', [pid(), obr(), diastolic(80, 'F'), systolic(120, 'F')]);
  for (const message of [pressure, ...generateFeed(60).map(({ bytes }) => bytes)]) {
    const [one, other] = [plain, profiled].map((converter) => JSON.parse(converter.convert(message).json).entry);
    expect(said(withoutProfile(other))).toEqual(said(one));
  }
});
