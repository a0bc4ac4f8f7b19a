import * as fc from 'fast-check';
import { planReplay, planReprocess } from '../../lib/api/client/resend.ts';
import { decodeEvent, encodeEvent } from '../../lib/fhir/event.ts';
import { storeBody } from '../../lib/runtime/kafka/bodies.ts';
import { labResult } from '../support/messages.ts';
import { memoryApi } from './memory.ts';

const message = (patient, number, more = {}) => ({
  topic: 'hl7',
  key: `WARD|${patient}`,
  value: labResult({ patient, number }),
  ...more,
});
const numberOf = ({ value }) => Number(/\|M(\d+)\|/.exec(value)[1]);
const header = (record, name) => record.headers[`wardwire-${name}`]?.toString();
const copiesIn = (api, topic = 'hl7', partition = 0) =>
  api.logOf(topic, partition).records.filter((record) => header(record, 'replay-of'));
const replay = async (api, options = {}) => (await planReplay(api.client, options)).run();

/** Without a `chart`, it is an event of another system's, or of release 0.1.0. */
const notification = (id, version, { subscriptionId = 'one', chart } = {}) => {
  const versionId = `${version}`;
  const event = { resourceType: 'Patient', id, versionId, subscriptionId, chart, operation: 'update', json: '{}' };
  const { value, headers } = encodeEvent(event);
  return { topic: 'delivery', key: 'k', value, headers: { ...headers, 'wardwire-event-id': versionId } };
};
const versionOf = (record) => Number(decodeEvent(record).versionId);

describe('replay', () => {
  test('counts without sending, then sends the message alone to the failed stage, with its first arrival', async () => {
    const api = memoryApi();
    const records = [message('A', 1), message('A', 2), message('B', 3), message('A', 4)].map(api.append);
    await api.fail('transform', records[1]);

    const plan = await planReplay(api.client, {});
    expect(plan).toMatchObject({ chosen: 1, later: 0, expired: 0 });
    expect(copiesIn(api)).toEqual([]);

    expect(await plan.run()).toEqual({ chosen: 1, later: 0, refused: [] });
    const copies = copiesIn(api);
    expect(copies.map(({ value, eventId }) => [value, eventId])).toEqual([[records[1].value, undefined]]);
    expect(['replay-stage', 'origin', 'arrived'].map((name) => header(copies[0], name))).toEqual([
      'transform',
      'hl7:0:1',
      `${records[1].timestamp}`,
    ]);
    expect(await api.openErrors()).toEqual([]);
    expect(await planReplay(api.client, {})).toMatchObject({ chosen: 0 });
  });

  test('keeps the first arrival of a message that fails again', async () => {
    const api = memoryApi();
    const record = api.append(message('A', 1, { key: 'theirs', partition: 1 }));
    await api.fail('transform', record);
    await replay(api);
    await api.fail('transform', copiesIn(api, 'hl7', 1)[0]);
    expect(await replay(api)).toEqual({ chosen: 1, later: 0, refused: [] });
    expect(
      copiesIn(api, 'hl7', 1).map((copy) => `${copy.key} ${header(copy, 'origin')} ${header(copy, 'arrived')}`),
    ).toEqual(Array(2).fill(`theirs hl7:1:0 ${record.timestamp}`));
    expect(await api.openErrors()).toEqual([]);
  });

  test.each([
    ['in its topic', 0],
    ['only in the archive', 1],
  ])("asks the store for the newest state of a chart's notification that is %s", async (_, start) => {
    const api = memoryApi();
    const [failed] = [1, 2].map((version) => api.append(notification('a', version, { chart: 'group section' })));
    await api.fail('deliver', failed);
    api.logOf('delivery', 0).start = start;
    expect(await replay(api)).toEqual({ chosen: 1, later: 0, refused: [] });
    expect(copiesIn(api, 'delivery')).toEqual([]);
    const requests = api.logOf('bundles', 0).records;
    expect(requests.map((request) => [`${request.key}`, header(request, 'replay-stage')])).toEqual([['k', 'store']]);
    expect(decodeEvent(requests[0])).toMatchObject({ id: 'a', subscriptionId: 'one', chart: 'group section' });
    expect(await api.openErrors()).toEqual([]);
  });

  test('follows a notification that has no chart by the later ones of its resource and subscription', async () => {
    const api = memoryApi();
    await api.fail('deliver', api.append(notification('a', 1)));
    api.append(notification('a', 2, { subscriptionId: 'two' }));
    api.append(notification('b', 3));
    api.append(notification('a', 4));
    api.append({ topic: 'delivery', value: 'not a notification' });
    expect(await replay(api)).toEqual({ chosen: 1, later: 1, refused: [] });
    const copies = copiesIn(api, 'delivery');
    expect(copies.map((copy) => header(copy, 'resource'))).toEqual(['Patient/a/_history/1', 'Patient/a/_history/4']);
    expect(copies.map(({ eventId }) => eventId)).toEqual(['1', expect.stringMatching(/^.{36}$/)]);
  });

  test('takes only the named cause', async () => {
    const api = memoryApi();
    const [first, second] = [message('A', 1), message('A', 2)].map(api.append);
    await api.fail('transform', first, 'ONE');
    const untouched = await api.fail('transform', second, 'TWO');
    expect(await replay(api, { cause: 'one' })).toMatchObject({ chosen: 1, later: 0 });
    expect(copiesIn(api).map(numberOf)).toEqual([1]);
    expect(await api.openErrors()).toEqual([untouched]);
  });

  test('closes the errors of later notifications that went along', async () => {
    const api = memoryApi();
    const [first, second, other] = [notification('a', 1), notification('a', 2), notification('b', 3)].map(api.append);
    await api.fail('deliver', first, 'ONE');
    await api.fail('deliver', second, 'TWO');
    const untouched = await api.fail('deliver', other, 'TWO');
    expect(await replay(api, { cause: 'one' })).toMatchObject({ chosen: 1, later: 1 });
    expect(await api.openErrors()).toEqual([untouched]);
  });

  test('leaves errors open when Kafka fails', async () => {
    const api = memoryApi({ beforeSend: () => JSON.parse('') });
    const id = await api.fail('transform', api.append(message('A', 1)));
    await expect(replay(api)).rejects.toThrow();
    expect(await api.openErrors()).toEqual([id]);
  });

  test('replays from the archive a message that has left its topic, with its first arrival', async () => {
    const api = memoryApi();
    const [record] = [message('A', 1), message('A', 2)].map(api.append);
    await api.fail('transform', record);
    api.logOf('hl7', 0).start = 1;
    expect(await replay(api)).toEqual({ chosen: 1, later: 0, refused: [] });
    expect(copiesIn(api).map((copy) => [numberOf(copy), header(copy, 'origin'), header(copy, 'arrived')])).toEqual([
      [1, 'hl7:0:0', `${record.timestamp}`],
    ]);
    expect(await api.openErrors()).toEqual([]);
  });

  test('replays from the archive a notification with no chart only when told that order does not matter', async () => {
    const api = memoryApi();
    const id = await api.fail('deliver', [notification('a', 1), notification('a', 2)].map(api.append)[0]);
    api.logOf('delivery', 0).start = 1;
    expect(await replay(api)).toEqual({
      chosen: 0,
      later: 0,
      refused: [{ id, reason: expect.stringContaining('--out-of-order') }],
    });
    expect(copiesIn(api, 'delivery')).toEqual([]);
    expect(await replay(api, { outOfOrder: true })).toMatchObject({ chosen: 1, refused: [] });
    expect(copiesIn(api, 'delivery').map(versionOf)).toEqual([1]);
    expect(await api.openErrors()).toEqual([]);
  });

  test('says so when no stage can take the record', async () => {
    const api = memoryApi();
    await api.fail('gone', api.append(message('A', 1)));
    expect((await replay(api)).refused[0].reason).toMatch(/No stage named gone/);
  });

  test('sends a large body anew, and never its old pointer', async () => {
    const api = memoryApi();
    const pointer = await storeBody(api.bucket, labResult({ patient: 'A', number: 2 }));
    await api.fail('transform', api.append(message('A', 2, { value: '', headers: { 'wardwire-body': pointer } })));
    await replay(api);
    expect(copiesIn(api).map((copy) => [numberOf(copy), header(copy, 'body')])).toEqual([[2, undefined]]);
  });
});

describe('reprocess', () => {
  const reprocess = async (api, options) => (await planReprocess(api.client, options)).run();

  test('takes a period from every partition, and each message stays the same message', async () => {
    const api = memoryApi();
    const sent = [
      message('A', 1),
      message('A', 2),
      message('B', 3, { partition: 1 }),
      message('A', 4),
      message('C', 5),
    ];
    const records = sent.map(api.append);
    const period = { since: records[1].timestamp, until: records[3].timestamp };
    expect(await reprocess(api, period)).toEqual({ chosen: 2, later: 0, refused: [] });
    const copies = [...copiesIn(api), ...copiesIn(api, 'hl7', 1)];
    expect(copies.map(numberOf)).toEqual([2, 3]);
    expect(
      copies.map((copy) => ['event-id', 'origin', 'arrived', 'reprocess'].map((name) => header(copy, name))),
    ).toEqual([
      [undefined, 'hl7:0:1', `${records[1].timestamp}`, 'tell'],
      [undefined, 'hl7:1:0', `${records[2].timestamp}`, 'tell'],
    ]);
  });

  test('closes the errors of the messages that it sends', async () => {
    const api = memoryApi();
    const [first, other] = [message('A', 1), message('B', 2)].map(api.append);
    await api.fail('transform', first);
    const untouched = await api.fail('transform', other);
    await reprocess(api, { patient: 'A' });
    expect(await api.openErrors()).toEqual([untouched]);
  });

  test('when quiet, leaves out the messages that subscribers never had, and keeps their errors open', async () => {
    const api = memoryApi({ timeoutMs: -1 });
    const sent = [message('A', 1), message('A', 2), message('A', 3), message('B', 4, { partition: 1 })];
    const [, unconverted] = sent.map(api.append);
    const from = (origin, record) =>
      api.append({ ...record, headers: { ...record.headers, 'wardwire-origin': origin } });
    const open = [
      await api.fail('transform', unconverted),
      await api.fail('store', from('hl7:0:0', { topic: 'bundles', value: '{}' })),
      await api.fail('deliver', from('hl7:0:2', notification('a', 1))),
    ];
    expect(await planReprocess(api.client, { since: 1, quiet: true })).toMatchObject({ chosen: 2 });
    expect(await reprocess(api, { since: 1, quiet: true })).toMatchObject({ chosen: 2 });
    const copies = [...copiesIn(api), ...copiesIn(api, 'hl7', 1)];
    expect(copies.map((copy) => `${numberOf(copy)} ${header(copy, 'reprocess')}`)).toEqual(['3 quiet', '4 quiet']);
    expect((await api.openErrors()).sort()).toEqual(open.sort());
  });

  test("takes a patient's messages once each, however often it has run", async () => {
    const api = memoryApi();
    [message('12', 1), message('112', 2), message('12', 3)].map(api.append);
    await reprocess(api, { patient: '12' });
    await reprocess(api, { patient: '12' });
    expect(copiesIn(api).map(numberOf)).toEqual([1, 3, 1, 3]);
  });

  test('takes a feed by its name in any letter case', async () => {
    const api = memoryApi();
    api.append(message('A', 1));
    api.append({ topic: 'hl7', value: labResult({ patient: 'B', number: 2 }).replaceAll('WARD', 'ELSEWHERE') });
    const { records } = await api.client.call('read/tail', { topic: 'hl7v2' });
    await reprocess(api, { feed: records[1].message.feed.toLowerCase() });
    expect(copiesIn(api).map(numberOf)).toEqual([2]);
  });
});

test('a resource with no chart ends on its newest event, whatever is replayed and whatever arrives meanwhile', () => {
  const resource = fc.constantFrom('a', 'b', 'c');
  const action = fc.record({ kind: fc.constantFrom('send', 'send', 'fail', 'replay'), id: resource, at: fc.nat() });
  const property = fc.asyncProperty(
    fc.array(action, { maxLength: 25, size: 'max' }),
    fc.array(fc.option(resource), { maxLength: 12 }),
    fc.constantFrom(-1, 600_000),
    async (actions, arrivals, timeoutMs) => {
      const newest = new Map();
      let version = 0;
      const send = (id) => {
        api.append(notification(id, ++version));
        newest.set(id, version);
      };
      const waiting = [...arrivals];
      const api = memoryApi({ timeoutMs, beforeSend: () => waiting.splice(0, 1).filter(Boolean).map(send) });
      const { records } = api.logOf('delivery', 0);
      for (const { kind, id, at } of actions) {
        const open = await api.openErrors();
        if (kind === 'send') send(id);
        if (kind === 'fail' && records.length) await api.fail('deliver', records[at % records.length]);
        if (kind === 'replay' && open.length) {
          const error = open[at % open.length];
          expect(await replay(api, { ids: [error] })).toMatchObject({ chosen: 1, refused: [] });
          expect(await api.openErrors()).not.toContain(error);
        }
        expect(new Map(records.map((record) => [decodeEvent(record).id, versionOf(record)]))).toEqual(newest);
      }
    },
  );
  return fc.assert(property, { seed: 7, numRuns: 60 });
});
