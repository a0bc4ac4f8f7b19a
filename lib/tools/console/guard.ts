import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

/**
 * The hosts that may ask. Any port is allowed, so that an `ssh -L` tunnel works. Other names are refused even if they
 * resolve to loopback.
 */
const OWN_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // The browser then refuses to turn any string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

export const SECURITY_HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
} as const;

export const isFromOwnPage = ({ host = '', origin }: IncomingHttpHeaders): boolean =>
  OWN_HOST.test(host) && (origin === undefined || origin === `http://${host}`);

const digestOf = (text: string) => createHash('sha256').update(text).digest();

/**
 * The token is sent in a header, since a browser would also send a cookie to other users' servers on this machine's
 * other ports.
 */
export const holdsToken = ({ authorization = '' }: IncomingHttpHeaders, token: string): boolean =>
  timingSafeEqual(digestOf(authorization), digestOf(`Bearer ${token}`));
