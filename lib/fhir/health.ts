import { OutageError, PermanentError } from '../core/errors.ts';
import { type FhirClient, FhirServerFault } from './client.ts';

// Not `metadata`, which servers answer from memory when their database is gone.
const NOTHING_TO_FIND = 'Patient?_id=wardwire-health-check';
const NOTHING_TO_WRITE = JSON.stringify({ resourceType: 'Bundle', type: 'transaction', entry: [] });
/** A server that will not take a request is still up. */
const REFUSALS = [403, 405, 501];

/**
 * For a `catch`, one for each batch. A 404 or a 500 may be a record's doing, but is an outage where the server also
 * fails a request that holds no record.
 */
export const outageCheck = (client: FhirClient, use: 'read' | 'write', signal?: AbortSignal) => {
  let open: Promise<boolean> | undefined;
  const fails = (path: string, body?: string) =>
    client.send(path, { body, signal, expect: REFUSALS }).then(
      () => false,
      (error) => !(error instanceof PermanentError),
    );
  const failsAnything = async () => (await fails(NOTHING_TO_FIND)) || (use === 'write' && fails('', NOTHING_TO_WRITE));

  return async (error: unknown): Promise<never> => {
    if (!(error instanceof FhirServerFault) || error.code === 'FHIR_CONFLICT') throw error;
    open ??= failsAnything().finally(() => {
      open = undefined;
    });
    if (!(await open)) throw error;
    throw new OutageError('FHIR_UNAVAILABLE', `${error.message}, and fails other requests too: check it and its URL`);
  };
};
