import { createRequire } from 'node:module';
import { join } from 'node:path';
import { OutageError } from '../../../core/errors.ts';
import { offlineEnvironment } from '../offline.ts';
import { LOOPBACK, startChild } from '../processes.ts';
import { pythonEnvironment } from '../tools.ts';

export interface StandIn {
  readonly endpoint: string;
  stop(): Promise<void>;
}

/** Starts a server that prints `port N` when it listens. */
const startStandIn = async (name: string, command: [string, ...string[]]): Promise<StandIn> => {
  const { promise, resolve, reject } = Promise.withResolvers<string>();
  let lastLine = '';
  const child = startChild(command, {
    env: offlineEnvironment,
    onLine: (line) => {
      lastLine = line;
      if (line.startsWith('port ')) resolve(`http://${LOOPBACK}:${line.slice(5)}`);
    },
  });
  child.exited.then(() =>
    reject(new OutageError(`${name.toUpperCase()}_FAILED`, `${name} did not start: ${lastLine}`)),
  );
  return { endpoint: await promise, stop: () => child.kill() };
};

const MOTO_REQUIREMENTS = ['moto[dynamodb,s3]==5.2.7', 'flask==3.*', 'flask-cors==6.*'];

// One thread, since moto takes no locks: with more, two conditional writes could both succeed.
const MOTO_SERVER = `
import logging
from werkzeug.serving import BaseWSGIServer
from moto.server import DomainDispatcherApplication, create_backend_app
logging.getLogger("werkzeug").setLevel(logging.ERROR)
BaseWSGIServer.request_queue_size = 4096
server = BaseWSGIServer("${LOOPBACK}", 0, DomainDispatcherApplication(create_backend_app))
print("port", server.port, flush=True)
server.serve_forever()
`;

/** Starts moto, which stands in for DynamoDB, S3, SNS and Secrets Manager. */
export const startMoto = async (): Promise<StandIn> =>
  startStandIn('moto', [join(await pythonEnvironment('moto', MOTO_REQUIREMENTS), 'python'), '-c', MOTO_SERVER]);

const DYNALITE_SERVER = `
const server = require(process.argv[1])({ createTableMs: 0 });
server.listen(0, '${LOOPBACK}', () => console.log('port ' + server.address().port));
`;

/** Starts dynalite, which stands in for DynamoDB. A message makes many calls to that, and moto is slow at each. */
export const startDynalite = (): Promise<StandIn> =>
  startStandIn('dynalite', [
    process.execPath,
    '-e',
    DYNALITE_SERVER,
    createRequire(import.meta.url).resolve('dynalite'),
  ]);
