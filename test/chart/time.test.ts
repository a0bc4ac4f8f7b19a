// Late, repeated and reprocessed messages, and those that are refused.
import { newPatient, toRecord } from '../pipeline/store/messages.ts';
import { ofType, storePipeline } from '../pipeline/store/pipeline.ts';
import { mirrorOf } from './subscriber.ts';
import { chartOf, obr, obx, pid } from './ward.ts';

const chartAfter = (pipeline) => chartOf(mirrorOf(pipeline.outputs()), '');
const message = (type, at, ...segments) =>
  [`MSH|^~\\&|EHR|EAST|WW|HUB|20240601${at}+0000||${type}|${at}|P|2.5.1`, pid('1001^^^EAST^MR'), ...segments].join(
    '\r',
  );
const withHeaders = (record, headers) => ({ ...record, headers: { ...record.headers, ...headers } });

test('a message from the future yields to those that arrive after it', async () => {
  const ada = newPatient();
  const tomorrow = new Date(Date.now() + 86_400_000).toISOString().replace(/\D/g, '').slice(0, 12);
  const pipeline = storePipeline();
  await pipeline.send(ada.adt('A08', '1000', { 5: 'Slip^Ada' }).replace('202406011000', tomorrow));
  await pipeline.send(ada.adt('A08', '1010', { 5: 'Hart^Ada' }));
  expect(chartAfter(pipeline).lines('Patient')).toEqual(['Hart active']);
});

test('what is refused for one patient does not keep back the next one of the message', async () => {
  const pipeline = storePipeline();
  const next = [pid('1002^^^EAST^MR'), obr({ 25: 'F' }), obx('2951-2', 140, 'F')];
  await pipeline.send(
    message('ORU^R01', '1000', obr({ 25: 'F' }), obx('2823-3', 4, 'F'), obx('2823-3', 5, 'F')),
    message('ORU^R01', '1100', obr({ 25: 'C' }), obx('2823-3', 6, 'C'), ...next),
  );
  expect(pipeline.errors()).toMatchObject([{ code: 'RESULT_AMBIGUOUS' }]);
  expect(chartAfter(pipeline).lines('Observation')).toContain('2951-2 140 final');
});

test('a late message is counted for its feed once, and a repeat gives no event', async () => {
  const ada = newPatient();
  const [admission, discharge] = [ada.adt('A01', '1000'), ada.adt('A03', '1100')].map((hl7) =>
    withHeaders(toRecord(hl7), { 'wardwire-feed': 'EHR|EAST' }),
  );
  const pipeline = storePipeline();
  await pipeline.send(discharge, admission);
  expect(await pipeline.send(admission, discharge)).toEqual([]);
  expect([...pipeline.late]).toEqual([['EHR|EAST', 1]]);
});

test('a reprocessing withdraws a field that it no longer gives, and the older bundle does not bring it back', async () => {
  const ada = newPatient();
  const first = withHeaders(toRecord(ada.adt('A04', '1000', { 11: '^^Ashby' })), { 'wardwire-converted': '1' });
  const { value } = toRecord(ada.adt('A04', '1000'));
  const pipeline = storePipeline();
  await pipeline.send(first);
  const mended = withHeaders({ ...first, value }, { 'wardwire-reprocess': 'tell', 'wardwire-converted': '2' });
  expect(ofType(await pipeline.send(mended), 'Patient').map(({ resource }) => resource.address)).toEqual([undefined]);
  expect(await pipeline.send(first)).toEqual([]);
});

test('a withdrawal that is reprocessed with another time stays with its report', async () => {
  const withdrawal = (time) => toRecord(message('ORU^R01', '1100', obr({ 7: time, 25: 'X' })));
  const first = withdrawal('202406010000+0000');
  const pipeline = storePipeline();
  await pipeline.send(message('ORU^R01', '1000', obr({ 25: 'F' }), obx('2823-3', 4, 'F')), first);
  const { value } = withdrawal('202406010000-0400');
  await pipeline.send(withHeaders({ ...first, value }, { 'wardwire-reprocess': 'tell', 'wardwire-converted': '2' }));
  expect(chartAfter(pipeline).lines('Observation')).toEqual(['2823-3 4 cancelled']);
});

describe('what could mean several things is refused, whichever arrives first', () => {
  const twins = message('ORU^R01', '1000', obr({ 25: 'F' }), obx('2823-3', 4, 'F'), obx('2823-3', 5, 'F'));
  const correction = message('ORU^R01', '1100', obr({ 25: 'C' }), obx('2823-3', 6, 'C'));
  const [one, other] = ['EHR', 'RAD'].map((namespace, index) =>
    message(
      'ORM^O01',
      `100${index}`,
      `ORC|NW|P9001^${namespace}`,
      obr({ 2: `P9001^${namespace}`, 3: '', 4: `${index}^^LN` }),
    ),
  );
  const cancellation = message('ORM^O01', '1100', 'ORC|CA|P9001');
  const potassium = (fields) => message('ORU^R01', '1000', obr({ 25: 'F', ...fields }), obx('2823-3', 4, 'F'));
  const revision = (fields, ...results) => message('ORU^R01', '1100', obr(fields), ...results);
  const line = (setId, text, status) => obx('22637-3', text, status, { 1: setId });
  const text = message(
    'ORU^R01',
    '1000',
    obr({ 25: 'F' }),
    ...['A', 'B', 'C'].map((each, at) => line(at + 1, each, 'F')),
  );
  const refused = (messages, standing) => ['RESULT_AMBIGUOUS', messages, 'Observation', [standing]];

  test.each([
    ['RESULT_AMBIGUOUS', [twins, correction], 'Observation', ['2823-3 4 final', '2823-3 5 final']],
    ['RESULT_AMBIGUOUS', [correction, twins], 'Observation', ['2823-3 6 corrected']],
    refused([potassium(), revision({ 7: '202406020000+0000', 25: 'X' })], '2823-3 4 final'),
    refused([potassium({ 3: '5' }), revision({ 3: '5', 7: '', 25: 'X' })], '2823-3 4 final'),
    refused(
      [potassium({ 2: '', 3: '' }), revision({ 2: '', 3: '', 7: '', 25: 'C' }, obx('2823-3', 6, 'C'))],
      '2823-3 4 final',
    ),
    refused(
      [potassium({ 3: '' }), revision({ 3: '', 7: '202406030000+0000', 25: 'C' }, obx('2823-3', 6, 'C'))],
      '2823-3 4 final',
    ),
    [
      'RESULT_AMBIGUOUS',
      [potassium(), potassium({ 3: 'F2^LAB' }).replace('|1000|', '|1001|'), revision({ 3: '', 4: '', 25: 'X' })],
      'Observation',
      ['2823-3 4 final', '2823-3 4 final'],
    ],
    refused([text, revision({ 25: 'C' }, line(2, 'D', 'C'))], '22637-3 A\nB\nC final'),
    refused([text, revision({ 25: 'C' }, line(1, 'D', 'C'), line(3, 'E', 'C'))], '22637-3 A\nB\nC final'),
    ['ORDER_AMBIGUOUS', [one, other, cancellation], 'ServiceRequest', ['0 active', '1 active']],
    ['ORDER_AMBIGUOUS', [one, cancellation, other], 'ServiceRequest', ['0 revoked']],
  ])('%s %#', async (code, messages, type, lines) => {
    const pipeline = storePipeline();
    await pipeline.send(...messages);
    expect(pipeline.errors()).toMatchObject([{ code }]);
    expect(chartAfter(pipeline).lines(type)).toEqual(lines);
  });
});
