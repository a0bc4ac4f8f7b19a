import { gunzipSync } from 'node:zlib';
import { createClient } from '../../lib/api/client/client.ts';
import { sendMessages } from '../../lib/api/client/send.ts';
import { OutageError, UsageError } from '../../lib/core/errors.ts';
import { jsonAnswer, serve } from '../../lib/tools/local/http.ts';

describe('the client', () => {
  const requests = [];
  const statuses = [];
  let server;
  let client;

  beforeAll(async () => {
    server = await serve((request) => {
      requests.push(request);
      return jsonAnswer(statuses.shift() ?? 200, { message: 'Said so' });
    });
    client = createClient({
      url: server.url,
      region: 'eu-west-1',
      credentials: { accessKeyId: 'KEY', secretAccessKey: 's' },
    });
  });
  beforeEach(() => void requests.splice(0));
  afterAll(() => server.close());

  test('signs for the gateway, and keeps what is asked out of the URL', async () => {
    await client.call('read/find', { patient: '1'.repeat(20_000) });
    const [{ url, headers, body }] = requests;
    expect(url).toBe('/read/find');
    expect(headers.authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=KEY\/\d{8}\/eu-west-1\/execute-api\//);
    expect(JSON.parse(gunzipSync(body)).patient).toHaveLength(20_000);
  });

  test('tries again through a short outage, and gives up on a long one', async () => {
    statuses.push(429, 200, 503, 503, 503, 503);
    expect(await client.call('read/status', {})).toEqual({ message: 'Said so' });
    await expect(client.call('read/status', {})).rejects.toThrow(OutageError);
    expect(requests).toHaveLength(6);
  });

  test('names the permission that is missing', async () => {
    statuses.push(403, 403);
    await expect(client.call('read/status', {})).rejects.toEqual(expect.any(UsageError));
    await expect(client.call('change/pause', { id: 'a' })).rejects.toThrow(/ChangePolicyArn/);
    expect(requests).toHaveLength(2);
  });
});

describe('sending', () => {
  const messagesOf = (count, size) =>
    Array.from({ length: count }, (_, index) => ({ bytes: Buffer.alloc(size, `${index} `), index }));
  const recordingClient = (failAt) => {
    const batches = [];
    let isOpen = false;
    const call = async (_, { messages }) => {
      expect(isOpen).toBe(false);
      isOpen = true;
      await new Promise(setImmediate);
      isOpen = false;
      if (batches.length === failAt) throw new Error('down');
      batches.push(messages.map((message) => Number.parseInt(atob(message), 10)));
      return { refused: [] };
    };
    return { batches, call };
  };

  test('keeps the order and the size limit, and reads little ahead', async () => {
    const client = recordingClient();
    const messages = messagesOf(40, 700_000);
    let answered = 0;
    function* source() {
      for (const message of messages) {
        expect(message.index - answered).toBeLessThanOrEqual(12);
        yield message;
      }
    }
    await sendMessages(client, source(), () => answered++);
    expect(client.batches.flat()).toEqual(messages.map(({ index }) => index));
    expect(Math.max(...client.batches.map(({ length }) => length))).toBe(4);
  });

  test('does not hold a message back for a slow source', async () => {
    const { promise, resolve } = Promise.withResolvers();
    const client = recordingClient();
    async function* source() {
      const [first, second] = messagesOf(2, 10);
      yield first;
      await promise;
      yield second;
    }
    await sendMessages(client, source(), resolve);
    expect(client.batches).toEqual([[0], [1]]);
  });

  test('sends nothing after a request that failed', async () => {
    const client = recordingClient(1);
    const answered = [];
    await expect(sendMessages(client, messagesOf(40, 700_000), ({ index }) => answered.push(index))).rejects.toThrow(
      'down',
    );
    expect(client.batches).toEqual([answered]);
  });
});
