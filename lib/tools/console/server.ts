import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { Connected } from '../../api/client/connect.ts';
import { parseInput, toHttpError } from '../../api/http.ts';
import { UsageError } from '../../core/errors.ts';
import { MAX_MESSAGE_BYTES } from '../../hl7v2/limits.ts';
import { LOOPBACK, listen } from '../local/processes.ts';
import type { Action } from './actions/action.ts';
import { createActions } from './actions/index.ts';
import { type Asset, buildAssets } from './assets.ts';
import { holdsToken, isFromOwnPage, SECURITY_HEADERS } from './guard.ts';

/** Room for the largest message in base64. */
const MAX_REQUEST_BYTES = 1.5 * MAX_MESSAGE_BYTES;

export interface RunningConsole {
  /** It holds the token, so it belongs on the user's terminal and in no log or command line. */
  readonly url: string;
  stop(): Promise<void>;
}

interface Reply extends Asset {
  readonly status: number;
}

const reply = (status: number, value: unknown): Reply => ({
  status,
  type: 'application/json',
  body: JSON.stringify(value),
});

const refuse = (status: number, reason: string): Reply => reply(status, { reason });

const perform = async ({ input, run }: Action, request: IncomingMessage): Promise<Reply> => {
  if (!(Number(request.headers['content-length']) <= MAX_REQUEST_BYTES))
    return refuse(413, `A request must state its length, of ${MAX_REQUEST_BYTES} bytes at most`);
  try {
    return reply(200, await run(parseInput(input, await buffer(request))));
  } catch (error) {
    const { status, message } = toHttpError(error);
    return refuse(status, message);
  }
};

/** Serves the console for a pipeline on loopback, by default on a free port. The credentials stay in this process. */
export const startConsole = async (pipeline: Connected, port = 0): Promise<RunningConsole> => {
  const token = randomBytes(24).toString('base64url');
  const assets = await buildAssets();
  const actions = new Map<string, Action>(
    Object.entries(createActions(pipeline)).map(([name, action]) => [`/actions/${name}`, action]),
  );

  const answer = async (request: IncomingMessage): Promise<Reply> => {
    const { method, url = '', headers } = request;
    if (!isFromOwnPage(headers)) return refuse(403, 'The console answers only its own page, on 127.0.0.1 or localhost');
    const asset = method === 'GET' && assets.get(url);
    if (asset) return { status: 200, ...asset };
    const action = method === 'POST' && actions.get(url);
    if (!action) return refuse(404, 'There is no such page');
    if (!holdsToken(headers, token))
      return refuse(401, 'Open the whole link that the terminal shows. Each start makes a new one');
    return perform(action, request);
  };

  const server = createServer(async (request, response) => {
    const { status, type, body } = await answer(request);
    response.writeHead(status, { ...SECURITY_HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
  });
  const bound = await listen(server, port).catch(({ code }: NodeJS.ErrnoException) => {
    throw new UsageError(`the console cannot listen on port ${port} (${code}). Choose another`);
  });
  return {
    // A browser keeps the fragment out of requests.
    url: `http://${LOOPBACK}:${bound}/#token=${token}`,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
};
