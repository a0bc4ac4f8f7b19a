import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { reconcileAccess } from '../../../lib/infra/admin/access.ts';
import { jsonAnswer, serve } from '../../../lib/tools/local/http.ts';

const { privateKey: key } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const plain = key.export({ type: 'pkcs8', format: 'pem' });
const encrypted = (scheme) => {
  const providers = ['-provider', 'legacy', '-provider', 'default'];
  const command = ['pkcs8', '-topk8', '-passout', 'pass:right', ...providers, ...scheme.split(' ')];
  return `${execFileSync('openssl', command, { input: plain })}`;
};

let secret;
const secrets = await serve(() => jsonAnswer(200, { SecretString: JSON.stringify({ certificate: '', ...secret }) }));
process.env.AWS_ENDPOINT_URL = secrets.url;
afterAll(secrets.close);

/** How a deployment ends. One whose key is taken stops at its next step, since that server is no broker. */
const deployWith = async (name, privateKey, privateKeyPassword) => {
  secret = { privateKey, privateKeyPassword };
  const settings = { brokers: [new URL(secrets.url).host], kafkaAuth: 'mutual-tls', kafkaSecretArn: 'key' };
  const properties = {
    Deployment: 'live',
    ClusterKind: 'self-managed',
    Users: [{ name, secretArn: 'key' }],
    Triggers: [{ stage: 'store', topic: 'in', groupId: 'live.store', startingPosition: 'LATEST' }],
    Acls: [],
    ReplicationFactor: 3,
    RetentionDays: 3,
  };
  const { message } = await reconcileAccess(settings)(properties, undefined, 0).catch((error) => error);
  return message.startsWith('Gave up setting up topics') ? 'taken' : message;
};

test.each([
  ['unencrypted', plain, undefined, /^taken$/],
  ['under triple DES', encrypted('-v1 PBE-SHA1-3DES'), 'right', /^taken$/],
  ['under PBES2', encrypted('-v2 aes-256-cbc'), 'right', /key of store is encrypted with PBES2.*-nocrypt/],
  ['under plain DES', encrypted('-v1 PBE-MD5-DES'), 'right', /cannot be read by the function/],
  ['with a wrong password', encrypted('-v1 PBE-SHA1-3DES'), 'wrong', /cannot be read by the function/],
  ['with no password', encrypted('-v1 PBE-SHA1-3DES'), undefined, /cannot be read by the function/],
  ['in an older form', key.export({ type: 'sec1', format: 'pem' }), undefined, /is not PKCS #8/],
])("a stage's key %s", async (_, privateKey, password, outcome) => {
  expect(await deployWith('store', privateKey, password)).toMatch(outcome);
});

test('a function with no trigger may have a key that only it can read', async () => {
  expect(await deployWith('api', encrypted('-v2 aes-256-cbc'), 'right')).toBe('taken');
});
