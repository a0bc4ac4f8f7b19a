import { Backlog, MAX_PAYLOAD_BYTES } from '../../../lib/tools/local/lambda/backlog.ts';

const messages = (count, fields = {}) =>
  Array.from({ length: count }, (_, offset) => ({
    offset: `${offset}`,
    timestamp: '5',
    key: null,
    value: null,
    ...fields,
  }));
const offsetsIn = ({ records }) =>
  Object.entries(JSON.parse(records)).map(([name, list]) => `${name}: ${list.map(({ offset }) => offset)}`);

test('writes a record as Lambda does', () => {
  const backlog = new Backlog('t', 10);
  backlog.add(2, messages(1, { value: Buffer.from('hi'), headers: { naïve: [Buffer.from('é'), Buffer.from('a')] } }));
  const headers = [{ naïve: [-61, -87] }, { naïve: [97] }];
  expect(JSON.parse(backlog.take().records)).toEqual({
    't-2': [
      { topic: 't', partition: 2, offset: 0, timestamp: 5, timestampType: 'CREATE_TIME', value: 'aGk=', headers },
    ],
  });
});

test('fills a batch from several partitions, and has each in one batch at a time', () => {
  const backlog = new Backlog('t', 3);
  backlog.add(0, messages(2));
  backlog.add(1, messages(3));
  const first = backlog.take();
  expect(offsetsIn(first)).toEqual(['t-0: 0,1', 't-1: 0']);
  expect([...first.ends]).toEqual([
    [0, 2],
    [1, 1],
  ]);
  expect(backlog.dueAt(0)).toBe(Infinity);
  backlog.release(first);
  expect(offsetsIn(backlog.take())).toEqual(['t-1: 1,2']);
});

test('waits out the window unless the batch is full', () => {
  const backlog = new Backlog('t', 3);
  backlog.add(0, messages(2));
  expect(backlog.dueAt(3_600_000)).toBeGreaterThan(Date.now());
  backlog.add(0, messages(3).slice(2));
  expect(backlog.dueAt(3_600_000)).toBe(0);
  expect(offsetsIn(backlog.take())).toEqual(['t-0: 0,1,2']);
});

test('cuts a batch at 6 MB, counted in base64', () => {
  const backlog = new Backlog('t', 100);
  backlog.add(0, messages(8, { value: Buffer.alloc(900_000) }));
  const taken = backlog.take();
  expect(offsetsIn(taken)).toEqual(['t-0: 0,1,2,3,4']);
  expect(taken.records.length).toBeLessThan(MAX_PAYLOAD_BYTES);
});
