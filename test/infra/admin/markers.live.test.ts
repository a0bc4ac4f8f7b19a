// Plants a marker wherever patient data or a secret can be, and looks for it wherever neither may go.
import { jsonAnswer, serve } from '../../../lib/tools/local/http.ts';
import { startTestPipeline, waitFor } from '../../support/pipeline.ts';
import { startSubscriber } from '../../support/subscriber.ts';

const MARKER = 'zqxjkvwyb';
const mark = (what) => `${MARKER}${what}`;

const header = (type, id) => `MSH|^~\\&|LAB|GENERAL|||20270102030405||${type}|${id}|P|2.5`;
const patient = (birthDate = '19700101') =>
  `PID|1||${mark('Mrn')}^^^GENERAL^MR||${mark('Family')}^${mark('Given')}||${birthDate}|${mark('Sex')}|||${mark('Street')}`;
const result = (id, value, type = 'ST') =>
  [
    header('ORU^R01', id),
    patient(),
    `OBR|1|${id}|${mark(id)}|${mark('Panel')}`,
    `OBX|1|${type}|${mark('Code')}||${value}||||||F`,
  ].join('\r');

const GOOD = [
  `${header('ADT^A01', 'g1')}\r${patient()}\rPV1|1|I|||||||||||||||||${mark('Visit')}`,
  result('g2', mark('Result')),
  result('g3', mark('NotANumber'), 'NM'),
];
const BAD = [
  mark('NotHl7'),
  `${header('ADT^A01', 'b1')}\r${patient(mark('NotADate'))}`,
  `${header('ADT^A01', 'b2')}\rPID|1||||${mark('Nameless')}`,
  `${header(mark('Type'), 'b3')}\r${patient()}`,
  `${header('ADT^A01', 'b4').replace('2027', mark('Time'))}\r${patient()}`,
  `${header('ADT^A01', 'b5')}\r${mark('BrokenLine')}\r${patient()}`,
  Buffer.concat([Buffer.from(`${header('ADT^A01', 'b6')}\r${patient()}`), Buffer.from([0xff])]),
];
const BAD_JSON = [
  `{"name": ${mark('Unquoted')}}`,
  `{"resourceType":"${mark('Type')}"}`,
  `{"resourceType":"Bundle","type":"transaction","entry":["${mark('Entry')}"]}`,
];

let pipeline;
let subscriber;
afterAll(() => Promise.all([pipeline?.stop(), subscriber?.close()]));

/** The text, and each of the three ways in which base64 can carry it. */
const spellingsOf = (text) => [
  text,
  Buffer.from(text).toString('hex'),
  ...[0, 1, 2].map((skip) => btoa(text.slice(skip)).slice(0, 4 * Math.floor((text.length - skip) / 3))),
];

test('no patient data, key or secret reaches a log, a metric or an alert', async () => {
  subscriber = await startSubscriber();
  subscriber.answer = ({ path, text }) => ({
    status: { refusing: 422, down: 503 }[path.split('/')[1]] ?? 200,
    body: `${mark('Echo')} ${text}`,
  });
  const channel = { header: [`Authorization: Bearer ${mark('Token')}`] };
  const subscriptions = ['well', 'refusing', 'down'].map((id) =>
    subscriber.subscription(id, `Observation?code=${mark('Code')}`, channel),
  );
  pipeline = await startTestPipeline({ subscriptions, parameters: { LogLevel: 'DEBUG' } });
  const { hl7v2, bundles, matching, delivery, errors } = pipeline.topics;
  const raw = (topic) => (value) => ({ topic, key: mark('Key'), value, headers: { [mark('Header')]: mark('Value') } });

  await pipeline.send(GOOD);
  await pipeline.produce([
    ...BAD.map(raw(hl7v2)),
    ...[bundles, matching, delivery, errors].flatMap((topic) => BAD_JSON.map(raw(topic))),
  ]);
  await pipeline.drained({ ignoreParked: true });
  const archived = await pipeline.errors();

  // Then outages: a FHIR server that quotes what it was sent, and a wrong password.
  const server = await serve(({ body }) =>
    jsonAnswer(500, { resourceType: 'OperationOutcome', issue: [{ diagnostics: `${mark('Echo')} ${body}` }] }),
  );
  await pipeline.reload({ FhirServerUrl: server.url });
  await pipeline.send(result('g4', mark('Later')));
  await waitFor('store to fail', () => pipeline.problems.some(({ name }) => name === 'store')).finally(server.close);
  await pipeline.changePassword('transform', mark('Password'), { secretOnly: true });
  await pipeline.function('transform').kill();
  await pipeline.send(result('g5', mark('Last')));
  await waitFor('transform to fail', () => pipeline.problems.some(({ name }) => name === 'transform'));

  // The markers did travel, and there is output to search.
  expect(JSON.stringify(subscriber.resourcesOf('well'))).toContain(mark('Result'));
  expect(archived.filter(({ value }) => atob(value).includes(MARKER)).length).toBeGreaterThan(BAD.length);
  const said = [...pipeline.logs, ...pipeline.problems, ...pipeline.alerts].map((entry) => JSON.stringify(entry));
  for (const kind of ['_aws', 'Invoke Error', '"subject"']) expect(said.join()).toContain(kind);

  const passwords = [...pipeline.local.logins.values()].map(({ password }) => password);
  const forbidden = [MARKER, MARKER.toUpperCase(), ...passwords].flatMap(spellingsOf);
  expect(said.filter((line) => forbidden.some((text) => line.includes(text)))).toEqual([]);
});
