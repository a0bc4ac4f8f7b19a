import { createRegistry } from '../../../lib/pipeline/subscriptions/registry.ts';
import { openTable } from '../../../lib/runtime/aws/table.ts';
import { startAws } from '../../support/aws.ts';
import { HAPI, OURS } from '../deliver/rig.ts';

const policy = {
  allowedEndpoints: [],
  topics: { errors: 'errors' },
  topicExists: async (topic) => topic !== 'missing',
};
const subscription = (channel = {}, rest = {}) => ({
  resourceType: 'Subscription',
  id: 'a',
  status: 'requested',
  criteria: 'Observation?code=1',
  channel: { type: 'rest-hook', endpoint: 'https://clinic.example/hook', ...channel },
  ...rest,
});
const oauth = (tokenUrl) => ({
  url: `${OURS}oauth`,
  extension: Object.entries({ tokenUrl, clientId: 'c', clientSecret: 'SECRET' }).map(([url, valueString]) => ({
    url,
    valueString,
  })),
});
const signing = { url: `${OURS}signing-secret`, valueString: `whsec_${'SECRET00'.repeat(5)}` };
const withSecrets = subscription({ header: ['X-Key: SECRET'], extension: [signing, oauth('https://login.example')] });

let aws: Awaited<ReturnType<typeof startAws>>;
let registry: ReturnType<typeof createRegistry>;
beforeAll(async () => {
  aws = await startAws();
});
beforeEach(async () => {
  registry = createRegistry(openTable(await aws.createTable()), policy);
});
afterAll(() => aws.stop());

test.each([
  [subscription({ type: 'email' }), 'channel.type must be'],
  [subscription({ endpoint: 'clinic.example' }), 'must be an HTTP or HTTPS URL'],
  [subscription({ endpoint: 'http://clinic.example' }), 'must use HTTPS'],
  [subscription({ endpoint: 'https://me:SECRET@clinic.example' }), 'may not hold credentials'],
  [subscription({ payload: 'application/fhir+xml' }), 'channel.payload must be'],
  [subscription({ header: ['X-Key: SECRET\r\nHost: b'] }), 'channel.header[0] must be'],
  [subscription({ header: ['Host: b'] }), 'may not set host'],
  [subscription({ header: 'X-Key: SECRET' }), 'must be a list'],
  [subscription({ extension: [{ ...signing, valueString: 'SECRET' }] }), '24 to 64 bytes'],
  [subscription({ extension: [oauth('https://10.0.0.1')] }), 'tokenUrl must have a public address'],
  [subscription({ extension: [oauth('nowhere')] }), 'tokenUrl'],
  [subscription({ extension: [{ url: `${HAPI}resthook-deliver-latest-version`, valueBoolean: true }] }), 'FHIR server'],
  [subscription({}, { extension: [signing] }), 'belongs in channel.extension'],
  [subscription({}, { extension: [{ url: `${HAPI}payload-search-criteria` }] }), 'is not supported'],
  [subscription({}, { criteria: 'Observation?subject.name=x' }), 'subject.name'],
  [subscription({}, { end: 'tomorrow', status: 'on' }), 'off; end must be an instant'],
  [subscription({}, { channel: undefined }), 'channel.type must be'],
  [subscription({ type: 'message', endpoint: 'channel:errors' }), 'belongs to the pipeline'],
  [subscription({ type: 'message', endpoint: 'channel:missing' }), 'does not exist'],
  [null, 'must be a JSON object'],
])('refusal %#', async (resource, problem) => {
  const { code, message } = await registry.put(resource).catch((error) => error);
  expect([code, message]).toEqual(['SUBSCRIPTION_REFUSED', expect.stringContaining(problem)]);
  expect(message).not.toContain('SECRET');
});

test('no read shows a secret, and what was read can be written back', async () => {
  const views = [
    await registry.put(withSecrets),
    await registry.pause('a'),
    await registry.get('a'),
    await registry.list(),
  ];
  expect(JSON.stringify(views)).not.toContain('SECRET');
  const before = await registry.open('a');
  await registry.put({ ...views[2].resource, criteria: 'Patient' });
  expect(await registry.open('a')).toMatchObject({
    criteria: 'Patient',
    version: 3,
    isPaused: true,
    channel: before.channel,
  });
  expect(before.channel).toMatchObject({ headers: [['x-key', 'SECRET']], oauth: { clientSecret: 'SECRET' } });
});

test('a secret does not follow the subscription to another URL', async () => {
  const { resource } = await registry.put(withSecrets);
  for (const url of ['clinic.example', 'login.example']) {
    const moved = JSON.parse(JSON.stringify(resource).replace(url, 'elsewhere.example'));
    await expect(registry.put(moved)).rejects.toThrow('needs its real value');
  }
});

test('a write to an outdated version is refused', async () => {
  await registry.put(subscription());
  await registry.put(subscription(), '1');
  await expect(registry.put(subscription(), '1')).rejects.toMatchObject({ code: 'SUBSCRIPTION_CONFLICT' });
  expect([await registry.remove('a'), await registry.remove('a'), await registry.get('a')]).toEqual([
    true,
    false,
    undefined,
  ]);
});
