import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type OutgoingHttpHeaders } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { LOOPBACK, listen } from './processes.ts';

export interface HttpRequest {
  readonly method: string;
  /** The path and query, as sent. */
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export interface HttpAnswer {
  readonly status: number;
  readonly headers?: OutgoingHttpHeaders | undefined;
  readonly body?: Buffer | string | undefined;
}

export interface HttpServer {
  readonly url: string;
  close(): Promise<void>;
}

export const jsonAnswer = (status: number, value: unknown, headers: OutgoingHttpHeaders = {}): HttpAnswer => ({
  status,
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(value),
});

/** A loopback server for whole requests. Where `answer` throws, the connection is cut. */
export const serve = async (
  answer: (request: HttpRequest) => HttpAnswer | Promise<HttpAnswer>,
  port?: number,
): Promise<HttpServer> => {
  // Idle connections are never closed, since a frozen function would not notice and would use the dead socket.
  const server = createServer({ keepAliveTimeout: 0, noDelay: true }, async (request, response) => {
    try {
      const { method = 'GET', url = '/' } = request;
      const { status, headers, body } = await answer({
        method,
        url,
        headers: request.headers,
        body: await buffer(request),
      });
      response.writeHead(status, headers).end(body);
    } catch {
      response.destroy();
    }
  });
  return {
    url: `http://${LOOPBACK}:${await listen(server, port)}`,
    close: async () => {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
};
