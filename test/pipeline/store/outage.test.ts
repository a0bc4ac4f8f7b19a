import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { bundleRecord, storePipeline } from './pipeline.ts';

const emptyAnswer = (type) => JSON.stringify({ resourceType: 'Bundle', type });

/** The code with which one record's batch fails, against a server that holds nothing and fails some requests. */
const failureWhere = async (status, fails) => {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const isTransaction = body.includes('"transaction"');
    if (fails({ isTransaction, body })) response.writeHead(status).end('{"resourceType":"OperationOutcome"}');
    else response.end(emptyAnswer(isTransaction ? 'transaction-response' : 'searchset'));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const resource = { resourceType: 'Patient', id: 'p1', name: [{ family: 'Vale' }] };
  const record = bundleRecord([{ resource, request: { method: 'PUT', url: 'Patient/p1' } }]);
  const { code } = await storePipeline(`http://127.0.0.1:${server.address().port}/fhir`)
    .send(record)
    .catch((error) => error);
  server.close().closeAllConnections();
  return code;
};

test.each([
  [404, 'every request', 'FHIR_UNAVAILABLE', () => true],
  [500, 'every request', 'FHIR_UNAVAILABLE', () => true],
  [500, 'every write', 'FHIR_UNAVAILABLE', ({ isTransaction }) => isTransaction],
  [500, 'one record', 'STAGE_FAILED', ({ body }) => body.includes('Vale')],
])('a %d for %s fails the batch as %s', async (status, _, code, fails) => {
  expect(await failureWhere(status, fails)).toBe(code);
});
