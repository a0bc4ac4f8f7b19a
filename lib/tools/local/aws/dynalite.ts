import { createRequire } from 'node:module';
import { LOOPBACK } from '../processes.ts';
import { type StandIn, startStandIn } from './stand-in.ts';

const SERVER = `
const server = require(process.argv[1])({ createTableMs: 0 });
server.listen(0, '${LOOPBACK}', () => console.log('port ' + server.address().port));
`;

/** Starts dynalite, which stands in for the chart table. A message makes many calls to that, and moto is slow at each. */
export const startDynalite = (): Promise<StandIn> =>
  startStandIn('dynalite', [process.execPath, '-e', SERVER, createRequire(import.meta.url).resolve('dynalite')]);
