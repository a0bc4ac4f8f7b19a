import { lookup } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { createSecureContext } from 'node:tls';
import { Agent, buildConnector } from 'undici';
import { OutageError } from '../../core/errors.ts';
import type { AddressGuard } from '../../runtime/http/address-guard.ts';
import type { TlsSettings } from '../subscriptions/channel.ts';

const CONNECT_TIMEOUT_MS = 5000;

const refused = (reason: string) => new OutageError('ENDPOINT_REFUSED', `The endpoint ${reason}`);

/** The socket connects to the very addresses that were judged, so a name cannot change in between. */
const guardedLookup =
  (guard: AddressGuard, protocol: string): LookupFunction =>
  (hostname, options, callback) =>
    lookup(hostname, { ...options, all: true }, (error, addresses) => {
      if (error) return callback(error, []);
      const refusals = addresses.map(({ address }) => guard({ protocol, hostname }, address));
      const allowed = addresses.filter((_, index) => !refusals[index]);
      if (!allowed[0]) return callback(refused(refusals[0] ?? 'has no address'), []);
      return options.all ? callback(null, allowed) : callback(null, allowed[0].address, allowed[0].family);
    });

/** Keeps connections alive, opens none that the guard refuses, and follows no redirect. */
export const createGuardedAgent = (guard: AddressGuard, tls?: TlsSettings): Agent => {
  const secureContext =
    tls && createSecureContext({ cert: tls.certificate, key: tls.privateKey, passphrase: tls.passphrase, ca: tls.ca });
  const connectorFor = (protocol: string) =>
    buildConnector({
      timeout: CONNECT_TIMEOUT_MS,
      lookup: guardedLookup(guard, protocol),
      ...(secureContext && { secureContext }),
    });
  const [secure, plain] = [connectorFor('https:'), connectorFor('http:')];
  return new Agent({
    connect(options, callback) {
      // An address in the URL is never looked up.
      const refusal = guard(options);
      if (refusal) callback(refused(refusal), null);
      else (options.protocol === 'https:' ? secure : plain)(options, callback);
    },
  });
};
