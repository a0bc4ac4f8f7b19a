// One user's visit, in order: each test goes on from the pipeline that the last one left.
import { createClient } from '../../../lib/api/client/client.ts';
import { startConsole } from '../../../lib/tools/console/server.ts';
import { brokenMessage, labResult } from '../../support/messages.ts';
import { startTestPipeline } from '../../support/pipeline.ts';
import { startSubscriber } from '../../support/subscriber.ts';
import { launchBrowser } from './browser.ts';

const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>';

const withMarkup = [
  `MSH|^~\\&|A|${MARKUP}|||20260101120000+0000||ADT^A31|${MARKUP}|P|2.5.1`,
  `PID|1||${MARKUP}^^^WARD^MR||${MARKUP}^JO||19700101|F`,
].join('\r');
const zoneless = labResult({ patient: 'P2', number: 99 }).replaceAll('+0000', '');
const attachment = `OBX|2|ED|11502-2^Report^LN||^AP^PDF^Base64^${'QUJD'.repeat(2_500_000)}||||||F`;
const huge = labResult({ patient: 'P3', number: 3, more: [attachment] });

let pipeline;
let subscriber;
let running;
let browser;
let page;
const complaints = [];
const requests = [];

const see = (text, within = page.locator('main')) => within.getByText(text).first().waitFor();
const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
const row = (hasText) => page.getByRole('row').filter({ hasText });
const pane = (name) => page.getByRole('region', { name });
const visit = async (name) => {
  await page.getByRole('navigation').getByRole('link', { name }).click();
  await page.getByRole('heading', { name, exact: true }).waitFor();
};
const deliver = async (messages) => {
  await pipeline.send(messages);
  await pipeline.drained({ ignoreParked: true });
};
const openMessage = async (id) => {
  await visit('Messages');
  await page.getByRole('searchbox').fill(id);
  await press('Search');
  await row(id).getByRole('link').click();
};

beforeAll(async () => {
  browser = await launchBrowser();
  subscriber = await startSubscriber();
  pipeline = await startTestPipeline({ parameters: { Timezone: null } });
  running = await startConsole({ ...createClient(pipeline.api), name: 'the test pipeline' });
  page = await (await browser.newContext({ permissions: ['clipboard-read', 'clipboard-write'] })).newPage();
  page.setDefaultTimeout(120_000);
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('console', (entry) => /Content.Security.Policy/i.test(entry.text()) && complaints.push(entry.text()));
  page.on('request', (request) => requests.push(new URL(request.url()).origin));
});
afterEach(() => expect(complaints).toEqual([]));
afterAll(async () => {
  await Promise.all([browser?.close(), running?.stop(), subscriber?.close()]);
  await pipeline?.stop();
});

test('shows nothing without the token, and takes the token out of the address', async () => {
  await page.goto(new URL(running.url).origin);
  await see('Open the whole link');
  await page.goto(running.url);
  await see('Nothing is behind, parked or failed');
  expect(page.url()).not.toContain('token');
  await page.reload();
  await see('test pipeline', page.getByRole('banner'));
});

test.each([
  ['2', 'There are no messages yet'],
  ['3', 'There are no open errors'],
  ['4', 'There are no subscriptions'],
  ['1', 'No message has arrived yet'],
])('key %s leads to a view that says: %s', async (key, words) => {
  await page.keyboard.press(key);
  await see(words);
});

test('lag and rates change with no reload', async () => {
  await pipeline.subscriptions.seed([
    subscriber.subscription('high-glucose', 'Observation?code=2345-7&value-quantity=gt180'),
    { ...subscriber.subscription('patients', 'Patient'), reason: MARKUP },
  ]);
  const transform = page.getByRole('listitem', { name: 'transform' });
  await pipeline.poller('transform').pause();
  await pipeline.send([labResult({ patient: 'P1', number: 212 }), zoneless, withMarkup]);
  await see(/^Lag3$/, transform);
  await see('3 in the last minute', transform);
  await pipeline.poller('transform').resume();
  await see(/^Lag0$/, transform);
  await see('1 open error');
});

test('a message is found by its patient, and shown beside its bundle with its deliveries', async () => {
  await pipeline.drained();
  await openMessage('P1');
  await see('Patient Name', pane('HL7 v2'));
  await see('"value": 212', pane('FHIR R4'));
  expect(await row('delivered').allTextContents()).toEqual([
    expect.stringMatching(/deliver.*Patient\/.*patients/),
    expect.stringMatching(/deliver.*Observation\/.*high-glucose/),
  ]);
  await press('Show as sent');
  await see('OBX|1|NM|2345-7^Glucose^LN||212', pane('HL7 v2'));
  expect(page.url()).not.toContain('P1');
});

test('markup in a message stays text in every view', async () => {
  const expectText = async (within) => {
    await see(MARKUP, within);
    expect(await page.locator('main img, main script').count()).toBe(0);
  };
  await visit('Pipeline');
  await expectText();
  await visit('Subscriptions');
  await expectText();
  await openMessage(MARKUP);
  await expectText(pane('HL7 v2'));
  await expectText(pane('FHIR R4'));
  await page.getByRole('link', { name: 'Try it now' }).click();
  await see('converted');
  await expectText(pane('FHIR R4'));
});

test('an error is marked at its field, and replayed only after a count and a yes', async () => {
  await visit('Errors');
  await row('transform').getByRole('link').click();
  await row('M99').getByRole('link').click();
  expect(await page.locator('.field.bad').textContent()).toMatch(/^OBR-7.*zone/);
  await pipeline.reload({ Timezone: 'UTC' });

  const dialog = page.getByRole('dialog');
  await visit('Errors');
  await press('Replay…');
  await see('To send on the test pipeline: 1 failed record.', dialog);
  await page.keyboard.press('Enter');
  await dialog.waitFor({ state: 'detached' });
  expect(await pipeline.read(pipeline.topics.hl7v2)).toHaveLength(3);

  await press('Replay…');
  await press('Replay 1');
  await see('Sent 1 failed record', dialog);
  await page.keyboard.press('Escape');
  await see('There are no open errors');
  await openMessage('M99');
  // Its patient is new, and its glucose is not high.
  await see('1 delivered');
  await see('"value": 99', pane('FHIR R4'));
});

test('a failing subscription shows why, and can be tested, paused and resumed', async () => {
  subscriber.answer = () => ({ status: 503, body: MARKUP });
  await deliver(labResult({ patient: 'P1', number: 300 }));
  await openMessage('M300');
  await see('1 parked');
  await visit('Subscriptions');
  const glucose = row('high-glucose');
  await see('503', glucose);
  await press('Send a test', glucose);
  await see(MARKUP, page.getByRole('alert'));
  await press('Pause', glucose);
  await see('paused', glucose);
  subscriber.answer = () => ({ status: 200 });
  await press('Resume', glucose);
  await see('active', glucose);
  await pipeline.drained();
  await openMessage('M300');
  await see('1 delivered');
});

test('a pasted message shows its bundle, warnings and matches, and is not sent', async () => {
  const before = (await pipeline.read(pipeline.topics.hl7v2)).length;
  const convert = async (message) => {
    await page.getByRole('textbox').fill(message);
    await page.keyboard.press('Control+Enter');
  };
  await visit('Try a message');
  await convert(labResult({ patient: 'P4', number: 181 }).replace('19700101', 'NEVER'));
  await see('matches', row('high-glucose'));
  await see('PID-7', page.locator('.notice.warn'));
  await convert(labResult({ patient: 'P4', number: 180 }));
  await see('value-quantity=gt180', row('no match'));
  await page.getByRole('textbox').clear();
  expect(await pane('FHIR R4').count()).toBe(0);
  await page.evaluate((text) => navigator.clipboard.writeText(text), brokenMessage(1));
  await page.keyboard.press('ControlOrMeta+V');
  await see('PID-3', page.getByRole('alert'));
  expect(await pipeline.read(pipeline.topics.hl7v2)).toHaveLength(before);
});

test('a file is read in the character set that it names', async () => {
  const text = labResult({ patient: 'P5', number: 5 }).replace('2.5.1', '2.5.1||||||8859/1').replace('TESTER', 'MUÑOZ');
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), press('Open a file…')]);
  await chooser.setFiles({ name: 'result.hl7', mimeType: 'text/plain', buffer: Buffer.from(text, 'latin1') });
  await see('MUÑOZ', pane('FHIR R4'));
  expect(await page.getByRole('textbox').inputValue()).toContain('MUÑOZ');
});

test('a message of 10 MB, pasted or stored, leaves the page small', async () => {
  const pageLength = () => page.evaluate(() => document.body.textContent.length);
  await page.evaluate((text) => navigator.clipboard.writeText(text), huge);
  await page.getByRole('textbox').press('ControlOrMeta+V');
  await see('Attachments were cut short');
  await see('DiagnosticReport', pane('FHIR R4'));
  expect(await page.getByRole('textbox').inputValue()).toBe('');
  expect(await pageLength()).toBeLessThan(100_000);

  await deliver(huge);
  await openMessage('P3');
  await see('This is only the start of 10,000,', pane('HL7 v2'));
  await see('more characters', pane('HL7 v2'));
  expect(await pageLength()).toBeLessThan(100_000);
});

test('the page asks only its own server, and stores only its token', async () => {
  expect(new Set(requests)).toEqual(new Set([new URL(running.url).origin]));
  const stored = await page.evaluate(() => [Object.keys(sessionStorage), localStorage.length, document.cookie]);
  expect(stored).toEqual([['token'], 0, '']);
});

test('says when the console has stopped', async () => {
  await visit('Pipeline');
  await see('in the last minute');
  await running.stop();
  running = undefined;
  await see('The console has stopped', page.getByRole('alert'));
});
