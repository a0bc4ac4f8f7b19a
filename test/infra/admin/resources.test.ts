import { KafkaClient } from '@aws-sdk/client-kafka';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { UsageError } from '../../../lib/core/errors.ts';
import { reconcileAccess } from '../../../lib/infra/admin/access.ts';
import { associate, dismiss, findLeftovers } from '../../../lib/infra/admin/associate.ts';
import { resourceHandler } from '../../../lib/infra/admin/custom-resource.ts';
import { guardPartitions } from '../../../lib/infra/admin/partition-guard.ts';
import { jsonAnswer, serve } from '../../../lib/tools/local/http.ts';

const ACCESS = { Deployment: 'live', ClusterKind: 'new', Users: [], Acls: [], ReplicationFactor: 3, RetentionDays: 3 };

const withServer = async (answer, use) => {
  const server = await serve(answer);
  return use(server.url).finally(server.close);
};

describe('answering CloudFormation', () => {
  const invoke = async (reconcile, { RequestType = 'Create', remainingMs = 60_000, refusals = 0 } = {}) => {
    const requests = [];
    await withServer(
      (request) => ({ status: requests.push(request) > refusals ? 200 : 503 }),
      (ResponseURL) =>
        resourceHandler(reconcile)(
          { RequestType, ResponseURL, StackId: 's', RequestId: 'r', LogicalResourceId: 'Access' },
          { getRemainingTimeInMillis: () => remainingMs },
        ),
    );
    const { method, headers, body } = requests.at(-1);
    expect([method, headers['content-type']]).toEqual(['PUT', undefined]);
    return JSON.parse(body);
  };
  const failWith = (error) => () => Promise.reject(error);

  test('success is reported, again if the first answer is lost', async () => {
    expect(await invoke(async () => {}, { refusals: 1 })).toEqual({
      Status: 'SUCCESS',
      StackId: 's',
      RequestId: 'r',
      LogicalResourceId: 'Access',
      PhysicalResourceId: 'Access',
    });
  });

  test('a failure gives its reason, unless that could quote a secret', async () => {
    expect(await invoke(failWith(new UsageError('Create the topic')))).toMatchObject({
      Status: 'FAILED',
      Reason: 'Create the topic',
    });
    expect((await invoke(failWith(new SyntaxError('hunter2 is not JSON')))).Reason).not.toContain('hunter2');
  });

  test('work that hangs is answered before the function times out', async () => {
    expect((await invoke(() => new Promise(() => {}), { remainingMs: 30_050 })).Reason).toContain('Time ran out');
  });

  test('a delete does nothing', async () => {
    expect((await invoke(failWith(new Error()), { RequestType: 'Delete' })).Status).toBe('SUCCESS');
  });
});

describe('associating secrets', () => {
  const secrets = Array.from({ length: 25 }, (_, index) => `secret-${index}`);
  const admit = (msk, secretArn) =>
    reconcileAccess({ clusterArn: 'cluster' }, msk)({ ...ACCESS, Users: [{ name: 'lab', secretArn }] }, undefined, 0);
  const onMsk = (associated, use) =>
    withServer(
      ({ method, url, body }) => {
        const from = Number(new URL(url, 'http://msk').searchParams.get('nextToken'));
        if (method === 'GET')
          return jsonAnswer(200, {
            secretArnList: [...associated].slice(from, from + 2),
            nextToken: from + 2 < associated.size ? `${from + 2}` : undefined,
          });
        const { secretArnList } = JSON.parse(body);
        if (secretArnList.includes('deleted'))
          return jsonAnswer(400, { message: 'no such secret' }, { 'x-amzn-errortype': 'BadRequestException' });
        if (secretArnList.length > 10) return jsonAnswer(400, { message: 'too many' });
        const refused = secretArnList.filter(
          (arn) => arn === 'default-key' || associated.has(arn) === (method === 'POST'),
        );
        for (const arn of secretArnList) associated[method === 'POST' ? 'add' : 'delete'](arn);
        return jsonAnswer(200, {
          unprocessedScramSecrets: refused.map((secretArn) => ({ secretArn, errorMessage: 'not allowed' })),
        });
      },
      (endpoint) => use(new KafkaClient({ endpoint })),
    );

  test('more than ten go in several calls, and those that are there already in none', async () => {
    const associated = new Set(secrets.slice(0, 5));
    await onMsk(associated, (msk) => associate(msk, 'cluster', secrets));
    expect([...associated]).toEqual(secrets);
    await onMsk(associated, (msk) =>
      dismiss(
        msk,
        'cluster',
        [...secrets.slice(1), 'never-there'].map((secretArn) => ({ secretArn })),
      ),
    );
    expect([...associated]).toEqual(['secret-0']);
  });

  test("what a deleted stack left associated is found, and no other deployment's", async () => {
    const arn = (name) => `arn:aws:secretsmanager:us-east-1:111122223333:secret:AmazonMSK_${name}`;
    const [wanted, old, ...others] = ['live_lab-NewNew', 'live_lab-OldOld', 'live-2_lab-AbC123', 'owner-AbC123'].map(
      arn,
    );
    const associated = new Set([wanted, old, ...others]);
    expect(await onMsk(associated, (msk) => findLeftovers(msk, 'cluster', 'live', [wanted]))).toEqual([
      { user: 'lab', secretArn: old },
    ]);
  });

  test.each(['default-key', 'deleted'])('a leftover that MSK will not let go (%s) blocks no deployment', (secretArn) =>
    expect(onMsk(new Set([secretArn]), (msk) => dismiss(msk, 'cluster', [{ secretArn }]))).resolves.toBeUndefined(),
  );

  test.each([
    ['default-key', 'default-key: not allowed'],
    ['deleted', 'no such secret'],
  ])("a refusal that lasts (%s) fails the deployment in MSK's words", (secretArn, reason) =>
    expect(onMsk(new Set(), (msk) => admit(msk, secretArn))).rejects.toThrow(
      `Gave up associating secrets. MSK refused a secret. ${reason}`,
    ),
  );
});

test.each([
  [{ Timezone: 'America/Chicgo' }, 'America/Chicgo'],
  [{ AllowedEndpoints: 'lab.example.org, 10.0.0.0/33' }, '10.0.0.0/33'],
])('%j stops the deployment', (parameters, reason) => {
  return expect(reconcileAccess({})({ ...ACCESS, ...parameters }, undefined, 0)).rejects.toThrow(reason);
});

describe('the partition guard, on a topic of 12', () => {
  const properties = (count, drained = 0) => ({
    ClusterArn: 'cluster',
    Partitions: count ? { in: `${count}` } : {},
    DrainedForPartitions: `${drained}`,
    WatchFunction: 'live-watch',
  });
  const backlogOf = (waiting) =>
    jsonAnswer(200, [
      { stage: 'store', topic: 'in', waiting },
      { stage: 'match', topic: 'unchanged', waiting: 9 },
    ]);
  const change = (from, to, drained, watch = backlogOf(0)) =>
    withServer(
      ({ url }) => (url.includes('/live-watch/') ? watch : jsonAnswer(200, { partitionCount: 12 })),
      (endpoint) =>
        guardPartitions(new KafkaClient({ endpoint }), new LambdaClient({ endpoint }))(
          properties(to, drained),
          properties(from),
        ),
    );

  test.each([
    ['records still wait', backlogOf(3), 'store has 3 left of in'],
    ['watch fails', { status: 200, headers: { 'x-amz-function-error': 'Unhandled' }, body: '{}' }, 'could not say'],
    ['there is no watch', jsonAnswer(404, {}), 'could not say'],
  ])("does not take the operator's word when %s", (_, watch, reason) =>
    expect(change(12, 24, 24, watch)).rejects.toThrow(reason),
  );

  test('refuses more partitions without a drain', () =>
    expect(change(12, 24)).rejects.toThrow('DrainedForPartitions=24'));
  test("does not count an earlier change's drain", () => expect(change(12, 24, 12)).rejects.toThrow('reorder'));
  test('refuses fewer', () => expect(change(12, 6, 6)).rejects.toThrow('cannot remove'));
  test.each([
    ['more after a drain', 12, 24, 24],
    ['the rollback of a refused increase', 24, 12],
    ['the rollback of a refused decrease', 6, 12],
    ['a new topic', undefined, 24],
  ])('allows %s', (...[, from, to, drained]) => expect(change(from, to, drained)).resolves.toBeUndefined());
});

describe('the partition guard, on a shared cluster of three small brokers', () => {
  const provisioned = { numberOfBrokerNodes: 3, brokerNodeGroupInfo: { instanceType: 'kafka.t3.small' } };
  const create = (live, wanted) => {
    const topics = Object.entries(live).map(([topicName, partitionCount]) => ({
      topicName,
      partitionCount,
      replicationFactor: 3,
    }));
    const properties = {
      ClusterArn: 'cluster',
      DrainedForPartitions: '0',
      WatchFunction: '',
      SharedReplicationFactor: '3',
    };
    return withServer(
      ({ url }) => jsonAnswer(200, url.includes('/topics') ? { topics } : { clusterInfo: { provisioned } }),
      (endpoint) => guardPartitions(new KafkaClient({ endpoint }))({ ...properties, Partitions: { in: `${wanted}` } }),
    );
  };

  test('allows what fits', () => expect(create({ theirs: 238 }, 12)).resolves.toBeUndefined());
  test('refuses one more', () => expect(create({ theirs: 238 }, 13)).rejects.toThrow('would have 301 copies'));
  test('allows what adds nothing', () => expect(create({ theirs: 400, in: 12 }, 12)).resolves.toBeUndefined());
});
