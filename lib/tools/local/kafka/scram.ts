// kafkajs cannot make SCRAM users, and Kafka's own tool costs a JVM for each, so the request is written out here.
import { pbkdf2Sync, randomBytes } from 'node:crypto';
import { connect } from 'node:net';
import { LOOPBACK } from '../processes.ts';

export interface Login {
  readonly username: string;
  readonly password: string;
}

const SCRAM_SHA_512 = 2;
const ITERATIONS = 4096;
const NO_TAGS = Buffer.of(0);

const integer = (value: number, size: number): Buffer => {
  const bytes = Buffer.alloc(size);
  bytes.writeIntBE(value, 0, size);
  return bytes;
};
const varint = (value: number): number[] => (value < 128 ? [value] : [(value % 128) + 128, ...varint(value >> 7)]);
const sized = (size: number, ...parts: Buffer[]): Buffer => {
  const bytes = Buffer.concat(parts);
  return Buffer.concat([integer(bytes.length, size), bytes]);
};
const compact = (bytes: Buffer): Buffer => Buffer.concat([Buffer.from(varint(bytes.length + 1)), bytes]);

// size, api key, version, correlation id, client id (empty), body
const request = (key: number, version: number, ...body: Buffer[]): Buffer =>
  sized(4, integer(key, 2), integer(version, 2), integer(0, 4), sized(2), ...body);

// AlterUserScramCredentials 0: no deletions, and one upsertion of name, mechanism, iterations, salt, salted password
const upsertion = ({ username, password }: Login): Buffer => {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, ITERATIONS, 64, 'sha512');
  const user = [compact(Buffer.from(username)), Buffer.of(SCRAM_SHA_512), integer(ITERATIONS, 4)];
  return request(51, 0, NO_TAGS, Buffer.of(1, 2), ...user, compact(salt), compact(salted), NO_TAGS, NO_TAGS);
};

/** Makes a user or changes its password, through a listener on which `admin` logs in with SASL/PLAIN. */
export const setScramPassword = async (port: number, admin: Login, user: Login): Promise<void> => {
  const socket = connect(port, LOOPBACK);
  socket.setTimeout(30_000, () => socket.destroy(new Error('the broker does not answer')));
  const chunks: AsyncIterator<Buffer> = socket[Symbol.asyncIterator]();
  const exchange = async (bytes: Buffer): Promise<Buffer> => {
    socket.write(bytes);
    let answer = Buffer.alloc(0);
    while (answer.length < 4 || answer.length < 4 + answer.readInt32BE()) {
      const { done, value } = await chunks.next();
      if (done) throw new Error('the broker closed the connection');
      answer = Buffer.concat([answer, value]);
    }
    return answer;
  };
  try {
    await exchange(request(17, 1, sized(2, Buffer.from('PLAIN'))));
    await exchange(request(36, 0, sized(4, Buffer.from(`\0${admin.username}\0${admin.password}`))));
    const answer = await exchange(upsertion(user));
    // size, correlation id, tags, throttle time and the count of results come before the name and its error code
    const code = answer.readInt16BE(14 + compact(Buffer.from(user.username)).length);
    if (code) throw new Error(`Kafka refused the user ${user.username} with error code ${code}`);
  } finally {
    socket.destroy();
  }
};
