import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { from, resourceMessage, sendTo, text } from 'wardwire';
import { modulePath } from '../../../lib/core/paths.ts';
import { Bundles } from '../../../lib/infra/bundling/bundles.ts';
import { SHAPES } from '../../infra/shapes.ts';
import { newDirectory, resolve, synth } from '../../infra/support.ts';

const secret = 'arn:aws:secretsmanager:us-east-1:111122223333:secret:crm-AbC123';
const serverSecret = 'arn:aws:secretsmanager:us-east-1:111122223333:secret:fhir-AbC123';
const routes = {
  tuned: from(['in', 'other'])
    .to('out')
    .with({
      groupId: 'crm',
      startingPosition: 'latest',
      errorTopic: 'failed',
      batchSize: 5,
      batchingWindowSeconds: 2,
      concurrency: 4,
      memoryMb: 512,
      timeoutSeconds: 840,
      enabled: false,
      progressAfter: 'record',
      flushAfter: 'record',
      producer: { requestTimeoutMs: 25_000 },
      secrets: { crm: secret },
      permissions: [{ actions: ['sqs:SendMessage'], resources: ['arn:aws:sqs:us-east-1:111122223333:crm'] }],
    }),
  storing: from('out').store(),
  reading: from('matching', resourceMessage()).log('Seen'),
  notes: sendTo('other', text()),
};

let stack;
beforeAll(async () => {
  stack = await resolve(synth({ ...SHAPES['existing MSK with Smile CDR'], producer: { attempts: 3 } }, { routes }), {
    FhirServerUrl: 'https://fhir.example.org',
    FhirServerSecretArn: serverSecret,
  });
});

const aclsOf = (user) =>
  stack
    .one('Custom::KafkaAccess')
    .Acls.filter(({ principal }) => principal === `User:wardwire-${user}`)
    .map(({ operation, resourceName }) => `${operation} ${resourceName}`)
    .sort();

test("a route's settings reach its function and triggers", () => {
  expect(stack.lambda('tuned')).toMatchObject({ MemorySize: 512, Timeout: 840 });
  expect(stack.trigger('tuned')).toMatchObject({
    Topics: ['in'],
    BatchSize: 5,
    MaximumBatchingWindowInSeconds: 2,
    StartingPosition: 'LATEST',
    Enabled: false,
    AmazonManagedKafkaEventSourceConfig: { ConsumerGroupId: 'crm' },
  });
  expect(stack.setting('tuned', 'CONCURRENCY')).toBe('4');
  expect(JSON.parse(stack.setting('tuned', 'PRODUCER'))).toEqual({ attempts: 3, requestTimeoutMs: 25_000 });
  expect(JSON.parse(stack.setting('tuned', 'ROUTE'))).toMatchObject({ progressAfter: 'record', flushAfter: 'record' });
});

test('each route may use its own topics, and no others', () => {
  expect(aclsOf('tuned')).toEqual([
    'DESCRIBE_CONFIGS kafka-cluster',
    'READ crm',
    'READ crm.other',
    'READ in',
    'READ other',
    'WRITE audit',
    'WRITE failed',
    'WRITE out',
  ]);
  expect(aclsOf('notes')).toEqual(['WRITE other']);
  expect(aclsOf('storing')).toContain('WRITE subscription.matching.Master.persistence');
  expect(aclsOf('forward-errors')).toContain('READ failed');
});

test('secrets, permissions, the FHIR server and the charts are granted only where they are used', () => {
  const holders = (action, resource) =>
    ['tuned', 'storing', 'reading'].filter((name) => `${stack.granted(name, action)}`.includes(resource));
  expect(holders('secretsmanager:GetSecretValue', secret)).toEqual(['tuned']);
  expect(holders('sqs:SendMessage', 'crm')).toEqual(['tuned']);
  expect(holders('secretsmanager:GetSecretValue', serverSecret)).toEqual(['storing', 'reading']);
  for (const action of ['BatchGetItem', 'Query', 'PutItem', 'DeleteItem'])
    expect(holders(`dynamodb:${action}`, stack.setting('store', 'CHART_TABLE'))).toEqual(['storing']);
});

test("a topic that nothing here writes to is someone else's, which the deployment requires and does not create", () => {
  expect(stack.one('Custom::KafkaAccess').ForeignTopics).toContain('in');
  const created = stack.all('AWS::MSK::Topic').map(({ TopicName }) => TopicName);
  expect(created).toEqual(expect.arrayContaining(['other', 'out', 'failed']));
  expect(created).not.toContain('in');
});

test("Lambda's limits and the topics' partitions are checked with the other faults", () => {
  const wrong = from('in')
    .to('out', { partition: 12 })
    .with({ partitions: [13], timeoutSeconds: 900 });
  expect(() => synth({}, { routes: { A: wrong } })).toThrow(
    /its name.*timeoutSeconds, use a whole number from 10 to 840.*in has no partition 13.*out has no partition 12/s,
  );
});

test('only the route function holds the Avro library, and loads it on demand', () => {
  const configFile = fileURLToPath(new URL('../../../examples/avro-results/wardwire.config.ts', import.meta.url));
  const bundles = new Bundles({ configFile }, newDirectory());
  const filesWithAvro = (name) => {
    const directory = bundles.directoryOf(modulePath(`functions/${name}`));
    return readdirSync(directory).filter((file) =>
      readFileSync(join(directory, file), 'utf8').includes('potential precision loss'),
    );
  };
  expect(filesWithAvro('transform')).toEqual([]);
  expect(filesWithAvro('route')).toEqual([expect.stringMatching(/^avro-/)]);
});
