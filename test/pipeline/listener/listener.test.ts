import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setImmediate as turn } from 'node:timers/promises';
import { connect as connectTls } from 'node:tls';
import { FrameReader, toFrame } from '../../../lib/hl7v2/mllp/frames.ts';
import { startListener } from '../../../lib/pipeline/listener/listener.ts';

const message = (id, modes = '|') =>
  `MSH|^~\\&|LAB|NORTH|WW|HUB|20270102030405+0000||ADT^A08^ADT_A01|${id}|P|2.5.1|||${modes}\rPID|1||7^^^NORTH^MR\r`;
const framed = (...texts) => Buffer.concat(texts.map((text) => toFrame(Buffer.from(text, 'latin1'))));
const idsOf = (messages) => messages.map((text) => text.split('|')[9]);
const resultsOf = (answers) =>
  answers.map((answer) => [...answer.matchAll(/MSA.(..).(\w*)/g)].map(([, code, id]) => `${code} ${id}`).join());

const listeners = [];
afterEach(() => Promise.all(listeners.splice(0).map((listener) => listener.stop())));

const start = async ({ beforeStore = async () => {}, port = {}, ...options } = {}) => {
  const [stored, troubles] = [[], []];
  const listener = await startListener({
    host: '127.0.0.1',
    ports: [{ name: 'lab', port: 0, ...port }],
    store: async (messages) => {
      await beforeStore(messages);
      stored.push(...messages.map((bytes) => bytes.toString('latin1')));
    },
    onVerdict: () => {},
    onTrouble: (_, cause) => troubles.push(cause),
    ...options,
  });
  listeners.push(listener);
  const open = (tls?) => {
    const socket = (tls ? connectTls : connect)({ host: '127.0.0.1', port: listener.ports[0], ...tls });
    const [reader, answers] = [new FrameReader(), []];
    socket.on('data', (chunk) => answers.push(...reader.push(chunk).map(({ bytes }) => bytes.toString('latin1'))));
    return {
      socket,
      answers,
      closed: new Promise((resolve) => socket.on('error', () => {}).on('close', () => resolve(answers))),
    };
  };
  const exchange = (bytes, tls?) => {
    const { socket, closed } = open(tls);
    socket.end(bytes);
    return closed;
  };
  return { listener, stored, troubles, open, exchange };
};

const gate = () => {
  const [reached, opened] = [Promise.withResolvers(), Promise.withResolvers()];
  return { reached: reached.promise, open: opened.resolve, pass: () => reached.resolve() ?? opened.promise };
};

test('joined frames are stored and answered in order', async () => {
  const { stored, exchange } = await start();
  const answers = await exchange(framed(message(1), message(2), message(3)));
  expect(stored).toEqual([message(1), message(2), message(3)]);
  expect(resultsOf(answers)).toEqual(['AA 1', 'AA 2', 'AA 3']);
  expect(answers[0]).toMatch(
    /^MSH\|\^~\\&\|WW\|HUB\|LAB\|NORTH\|\d{14}\+0000\|\|ACK\^A08\^ACK\|\w{1,20}\|P\|2\.5\.1\rMSA\|AA\|1\r$/,
  );
});

test("an answer uses the sender's delimiters and bytes", async () => {
  const { exchange } = await start();
  const [answer] = await exchange(framed('MSH!@~\\&!H\xf4pital!N!!!2027!!ORU@R01!9!P!2.3!!!!!!8859/1\r'));
  expect(answer).toMatch(/^MSH!@~\\&!!!H\xf4pital!N!\d+\+0000!!ACK@R01!\w+!P!2\.3!!!!!!8859\/1\rMSA!AA!9\r$/);
});

test('nothing is acknowledged before it is stored, and a stop waits for the message in hand', async () => {
  const store = gate();
  const { listener, open } = await start({ beforeStore: store.pass });
  const [busy, idle] = [open(), open()];
  await once(idle.socket, 'connect');
  busy.socket.write(framed(message(1)));
  await store.reached;
  const stopped = listener.stop();
  await idle.closed;
  expect(busy.answers).toEqual([]);
  store.open();
  await stopped;
  expect(resultsOf(await busy.closed)).toEqual(['AA 1']);
});

test.each([
  ['AL|NE', ['CA 1']],
  ['AL|AL', ['CA 1', 'AA 1']],
  ['su|er', ['CA 1']],
  ['NE|AL', ['AA 1']],
  ['|AL', ['AA 1']],
  ['|NE', ['CA 1']],
  ['ER|ER', []],
  ['NE|NE', []],
])('MSH-15 and MSH-16 of %s give %j', async (modes, expected) => {
  const { stored, exchange } = await start();
  expect(resultsOf(await exchange(framed(message(1, modes))))).toEqual(expected);
  expect(idsOf(stored)).toEqual(['1']);
});

test('singleAck gives one answer to a sender that asks for two, or for none', async () => {
  const { exchange } = await start({ port: { singleAck: true } });
  expect(resultsOf(await exchange(framed(message(1, 'AL|AL'), message(2, 'NE|NE'))))).toEqual(['CA 1', 'AA 2']);
});

test('a message without a frame is refused with its cause', async () => {
  const { stored, exchange } = await start();
  const answers = await exchange(Buffer.concat([Buffer.from(`${message(1)}\x1c\r`), framed(message(2))]));
  expect([resultsOf(answers), idsOf(stored)]).toEqual([['AR 1', 'AA 2'], ['2']]);
  expect(answers[0]).toContain('MLLP frame');
});

test.each([
  ['a batch', `\x0bBHS|^~\\&\r${message(2)}BTS|1\r\x1c\r`, ['AR 1', 'AA 2']],
  ['a file', `\x0bFHS|^~\\&\r${message(2)}\x1c\r`, ['AR 1', 'AA 2']],
  ['a line end and a message', `\x0b\r\n${message(2)}\x1c\r`, ['AR 1', 'AA 2']],
  ['two start bytes and a message', `\x0b\x0b${message(2)}\x1c\r`, ['AR 1', 'AA 2']],
  ['a start byte and the rest of it', '\x0b0|mmol/L\r\x1c\r', ['AR 1']],
  ['an end byte and the rest of it', '\x1c0|mmol/L\r\x1c\r', ['AR 1']],
  ['an end byte, a line feed and the rest of it', '\x1c\n0|mmol/L\r\x1c\r', ['AR 1']],
  ['an end byte, padding and the rest of it', '\x1c\0\x000|mmol/L\r\x1c\r', ['AR 1']],
  ['padding and a batch', `\0BHS|^~\\&\r${message(2)}\x1c\r`, ['AR 1,AR 2']],
  ['padding and a message', `\0\0${message(2)}\x1c\r`, ['AR 1,AR 2']],
  ['a byte order mark and a message', `\uFEFF${message(2)}\x1c\r`, ['AR 1,AR 2']],
])('a result that is cut off by %s is refused, with one answer', async (_, rest, expected) => {
  const { stored, exchange } = await start();
  const answers = await exchange(`\x0b${message(1)}OBX|1|NM|NA||14${rest}${framed(message(3))}`);
  expect(resultsOf(answers)).toEqual([...expected, 'AA 3']);
  expect(idsOf(stored)).not.toContain('1');
});

test.each(['\x1c', '\x1c\n', '\x1c\r\n'])('frames that end in %j are answered', async (ending) => {
  const { stored, open } = await start();
  const { socket, closed } = open();
  const frame = (id) => `\x0b${message(id)}${ending}`;
  socket.write(frame(1));
  await once(socket, 'data');
  socket.end(frame(2) + frame(3));
  expect(resultsOf(await closed)).toEqual(['AA 1', 'AA 2', 'AA 3']);
  expect(stored).toEqual([1, 2, 3].map((id) => message(id)));
});

test('when storing fails the answers are negative and the connection ends, so that nothing overtakes', async () => {
  let isDown = true;
  const { stored, open } = await start({ beforeStore: async () => isDown && Promise.reject(new Error('down')) });
  const { socket, closed } = open();
  socket.write(framed(message(1), message(2, 'AL|AL')));
  await once(socket, 'data');
  isDown = false;
  socket.write(framed(message(3)));
  expect(resultsOf(await closed)).toEqual(['AR 1', 'CE 2']);
  expect(stored).toEqual([]);
});

test('the message of a sender that wants no answer waits out a failure', async () => {
  const failures = [new Error('down')];
  const { stored, exchange } = await start({
    beforeStore: async () => failures.length && Promise.reject(failures.pop()),
  });
  await exchange(framed(message(1, 'NE|NE')));
  expect(idsOf(stored)).toEqual(['1']);
});

test('a stop lets go of nothing from a sender that wants no answer, however slow Kafka is', async () => {
  const [failures, first] = [[1, 2, 3], gate()];
  const { listener, stored, open } = await start({
    beforeStore: async ([bytes]) => {
      if (idsOf([`${bytes}`])[0] === '1') await first.pass();
      else if (failures.pop()) throw new Error('down');
    },
  });
  const { socket } = open();
  socket.allowHalfOpen = true;
  socket.write(framed(message(1, 'NE|NE')));
  await first.reached;
  const stopped = listener.stop();
  first.open();
  await once(socket, 'end');
  socket.write(framed(message(2, 'NE|NE')));
  while (failures.length === 3) await turn();
  socket.end(framed(message(3, 'NE|NE')));
  await stopped;
  expect(idsOf(stored)).toEqual(['1', '2', '3']);
}, 30_000);

test('what is no message is refused with its cause, an ACK gets no answer, and the connection goes on', async () => {
  const { stored, exchange } = await start();
  const answers = await exchange(framed('hello', message(1).replace('ADT^A08^ADT_A01', 'ACK'), message(2)));
  expect(resultsOf(answers)).toEqual(['AR ', 'AA 2']);
  expect(answers[0]).toContain('no HL7 v2 message');
  expect(idsOf(stored)).toEqual(['2']);
});

test('a batch is taken or refused whole', async () => {
  const { stored, exchange } = await start();
  const batch = (count) => `BHS|^~\\&\r${message(1)}${message(2)}BTS|${count}\r`;
  expect(resultsOf(await exchange(framed(batch(3), batch(2))))).toEqual(['AR 1,AR 2', 'AA 1,AA 2']);
  expect(idsOf(stored)).toEqual(['1', '2']);
});

test('a sender that stalls inside a frame is dropped, and holds up no other', async () => {
  const { stored, troubles, open, exchange } = await start({ frameTimeoutMs: 50 });
  const slow = open();
  slow.socket.write(framed(message(1)).subarray(0, 40));
  await exchange(framed(message(2)));
  expect(await slow.closed).toEqual([]);
  while (!troubles.length) await turn();
  expect([idsOf(stored), troubles]).toEqual([['2'], [expect.stringContaining('inside a frame')]]);
});

test('with a client authority, only a sender that it signed for gets in', async () => {
  const [server, client, stranger] = ['server', 'client', 'stranger'].map((name) => {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1`;
    const pem = execFileSync('openssl', request.split(' '), { encoding: 'utf8', stdio: 'pipe' });
    return { key: pem, cert: pem };
  });
  const { stored, exchange } = await start({
    port: { tls: { certificate: server.cert, privateKey: server.key, clientCa: client.cert } },
  });
  expect(await exchange(framed(message(1)), { ca: server.cert })).toEqual([]);
  expect(await exchange(framed(message(2)), { ca: server.cert, ...stranger })).toEqual([]);
  expect(resultsOf(await exchange(framed(message(3)), { ca: server.cert, ...client }))).toEqual(['AA 3']);
  expect(idsOf(stored)).toEqual(['3']);
});
