import { createServer, type ServerResponse } from 'node:http';
import { LOOPBACK, listen } from '../../lib/tools/local/processes.ts';
import { CRITERIA } from '../pipeline/latency.ts';

const answerAfter = (ms: number) => (response: ServerResponse) => {
  const timer = setTimeout(() => response.end(), ms);
  response.on('close', () => clearTimeout(timer));
};

const drip = (response: ServerResponse) => {
  response.write('.');
  const timer = setInterval(() => response.write('.'), 1000);
  response.on('close', () => clearInterval(timer));
};

const ANSWERING = { 'very-slow': answerAfter(8000), slow: answerAfter(600), dripping: drip };
const HANGING = ['hanging-1', 'hanging-2'];

/** Five subscribers to the reports, none of which is quick. */
export const startNeighbours = async () => {
  const behaviours = new Map(Object.entries(ANSWERING));
  const taken = new Map([...behaviours.keys()].map((id) => [id, new Set<unknown>()]));
  const server = createServer((request, response) => {
    const id = request.resume().url?.split('/')[1] ?? '';
    response.on('close', () => response.headersSent && taken.get(id)?.add(request.headers['webhook-id']));
    behaviours.get(id)?.(response);
  });
  const url = `http://${LOOPBACK}:${await listen(server)}`;
  return {
    subscriptions: [...behaviours.keys(), ...HANGING].map((id) => ({
      resourceType: 'Subscription',
      id,
      status: 'requested',
      reason: 'A benchmark',
      criteria: CRITERIA.reports,
      channel: { type: 'rest-hook', endpoint: `${url}/${id}`, payload: 'application/fhir+json' },
    })),
    /** Whether each that answers has answered this many different notifications. */
    haveTaken: (count: number) => taken.values().every(({ size }) => size >= count),
    close: () => server.close().closeAllConnections(),
  };
};
