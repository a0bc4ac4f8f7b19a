import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { bundleRecord, storePipeline } from './pipeline.ts';

const emptyAnswer = (type) => JSON.stringify({ resourceType: 'Bundle', type });

const patientNamed = (family) => {
  const resource = { resourceType: 'Patient', id: 'p1', name: [{ family }] };
  return bundleRecord([{ resource, request: { method: 'PUT', url: 'Patient/p1' } }]);
};

/** Gives `use` the store stage, against a server that holds nothing and fails some requests. */
const withServer = async (status, fails, use) => {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const isTransaction = body.includes('"transaction"');
    if (fails({ isTransaction, body })) response.writeHead(status).end('{"resourceType":"OperationOutcome"}');
    else response.end(emptyAnswer(isTransaction ? 'transaction-response' : 'searchset'));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    await use(storePipeline(`http://127.0.0.1:${server.address().port}/fhir`));
  } finally {
    server.close().closeAllConnections();
  }
};

test.each([
  [404, 'every request', 'FHIR_UNAVAILABLE', () => true],
  [500, 'every request', 'FHIR_UNAVAILABLE', () => true],
  [500, 'every write', 'FHIR_UNAVAILABLE', ({ isTransaction }) => isTransaction],
  [500, 'one record', 'STAGE_FAILED', ({ body }) => body.includes('Vale')],
])('a %d for %s fails the batch as %s', (status, _, code, fails) =>
  withServer(status, fails, (store) => expect(store.send(patientNamed('Vale'))).rejects.toMatchObject({ code })),
);

test("while a message meets 500s, the server is never sent that patient's next one", async () => {
  const bodies = [];
  const fails = ({ body }) => bodies.push(body) && body.includes('Vale');
  await withServer(500, fails, async (store) => {
    const batch = [patientNamed('Vale'), patientNamed('Ridge')];
    for (let attempt = 0; attempt < 6; attempt++)
      await expect(store.send(...batch)).rejects.toMatchObject({ code: 'STAGE_FAILED' });
    expect(store.errors()).toEqual([]);
  });
  expect(bodies.filter((body) => body.includes('Ridge'))).toEqual([]);
});
