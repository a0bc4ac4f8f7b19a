import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { finishAll, groupCommit } from '../../core/concurrency.ts';
import { describeSafely } from '../../core/errors.ts';
import type { Verdict } from '../../hl7v2/mllp/acknowledgements.ts';
import { MllpConnection, type StoreMessages } from './connection.ts';

export interface ListenerTls {
  readonly certificate: string;
  readonly privateKey: string;
  /** With it, a sender must show a certificate that this authority signed. */
  readonly clientCa?: string | undefined;
}

export interface ListenerPort {
  readonly name: string;
  readonly port: number;
  readonly tls?: ListenerTls | undefined;
  readonly singleAck?: boolean | undefined;
}

export interface ListenerOptions {
  readonly host: string;
  readonly ports: readonly ListenerPort[];
  readonly store: StoreMessages;
  readonly onVerdict: (name: string, verdict: Verdict) => void;
  /** `cause` holds no patient data. */
  readonly onTrouble: (name: string, cause: string) => void;
  readonly frameTimeoutMs?: number;
}

export interface Listener {
  /** The port numbers that were bound, in the order of the options. */
  readonly ports: readonly number[];
  /** Stops accepting connections, acknowledges the messages in progress, and closes each connection. */
  stop(): Promise<void>;
}

const MAX_CONNECTIONS = 1000;
const MAX_HELD_BYTES = 512 * 1024 * 1024;
// Fargate kills a task soon after it asks it to stop, so stopping must not take longer than this.
const STOP_GRACE_MS = 20_000;
// Keeps a quiet feed's connection from being dropped by a load balancer or a firewall.
const SOCKETS = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };

const serverFor = (
  { tls }: ListenerPort,
  onSocket: (socket: Socket) => void,
  onTrouble: (cause: string) => void,
): Server => {
  if (!tls) return createServer(SOCKETS, onSocket);
  const { certificate: cert, privateKey: key, clientCa: ca } = tls;
  const options = { ...SOCKETS, cert, key, ca, requestCert: ca !== undefined, handshakeTimeout: 10_000 };
  return createTlsServer(options, onSocket).on('tlsClientError', ({ code }: NodeJS.ErrnoException, socket) => {
    // A reset is not reported, since a load balancer's health check connects and leaves without a handshake.
    const cause = socket.authorizationError ?? (code === 'ECONNRESET' ? undefined : code);
    if (cause) onTrouble(`a TLS handshake failed: ${cause}`);
    socket.destroy();
  });
};

export const startListener = async ({
  host,
  ports,
  frameTimeoutMs = 120_000,
  ...options
}: ListenerOptions): Promise<Listener> => {
  const store = groupCommit(options.store);
  const connections = new Map<MllpConnection, Promise<unknown>>();
  let isStopping = false;
  let heldBytes = 0;
  const reserve = (bytes: number) => {
    heldBytes += bytes;
    return heldBytes <= MAX_HELD_BYTES;
  };

  const servers = ports.map((port) => {
    const onTrouble = (cause: string) => options.onTrouble(port.name, cause);
    const onVerdict = (verdict: Verdict) => options.onVerdict(port.name, verdict);
    const accept = (socket: Socket) => {
      // A TLS handshake that began before `stop` can complete after it.
      if (isStopping) return void socket.destroy();
      const connection = new MllpConnection(socket, {
        store,
        reserve,
        frameTimeoutMs,
        onVerdict,
        onTrouble,
        singleAck: port.singleAck,
      });
      connections.set(
        connection,
        connection.run().finally(() => connections.delete(connection)),
      );
    };
    const server = serverFor(port, accept, onTrouble);
    server.maxConnections = MAX_CONNECTIONS;
    // Without an error listener, a failure to accept one connection would end the process.
    server.once('listening', () => server.on('error', (error) => onTrouble(describeSafely(error))));
    return server.on('drop', () => onTrouble(`more than ${MAX_CONNECTIONS} connections`)).listen(port.port, host);
  });

  const stop = async () => {
    isStopping = true;
    for (const server of servers) server.close();
    for (const connection of connections.keys()) connection.stop();
    const timer = setTimeout(() => {
      for (const connection of connections.keys()) connection.abort();
    }, STOP_GRACE_MS);
    await Promise.all(connections.values());
    clearTimeout(timer);
  };

  await finishAll(servers.map((server) => once(server, 'listening'))).catch(async (error) => {
    await stop();
    throw error;
  });
  return { ports: servers.map((server) => (server.address() as AddressInfo).port), stop };
};
