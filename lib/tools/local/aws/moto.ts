import { join } from 'node:path';
import { LOOPBACK } from '../processes.ts';
import { pythonEnvironment } from '../python.ts';
import { type StandIn, startStandIn } from './stand-in.ts';

const REQUIREMENTS = ['moto[dynamodb,s3]==5.2.7', 'flask==3.*', 'flask-cors==6.*'];

// One thread, since moto takes no locks: with more, two conditional writes could both succeed.
const SERVER = `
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
  startStandIn('moto', [join(await pythonEnvironment('moto', REQUIREMENTS), 'python'), '-c', SERVER]);
