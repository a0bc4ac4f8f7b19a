import { BlockList, isIP } from 'node:net';
import { UsageError } from '../../core/errors.ts';

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

const rangesOf = (ranges: readonly string[]): ((address: string) => boolean) => {
  const list = new BlockList();
  for (const range of ranges) {
    const [network = '', bits] = range.split('/');
    if (bits === undefined) list.addAddress(network, familyOf(network));
    else list.addSubnet(network, Number(bits || Number.NaN), familyOf(network));
  }
  return (address) => list.check(address, familyOf(address));
};

/** From IANA's special-purpose registries, with multicast. */
const isReserved = rangesOf(
  `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
   192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
   2001::/23 2001:db8::/32 2002::/16 3fff::/20`.split(/\s+/),
);
const isGlobalUnicast = rangesOf(['2000::/3']);
const isPublic = (address: string): boolean =>
  !isReserved(address) && (isIP(address) === 4 || isGlobalUnicast(address));

const HOST_PATTERN = /^(\*\.)?[\w-]+(\.[\w-]+)*$/;
const ADVICE = 'unless the operator adds its host or range to the allowed endpoints';

export interface Destination {
  readonly protocol: string;
  readonly hostname: string;
}

/**
 * Says why a destination may not be used, if that is so. Without `resolved`, the address that its name led to, it
 * refuses only what no address could make right.
 */
export type AddressGuard = (destination: Destination, resolved?: string) => string | undefined;

/** `allowed` holds host names, `*.domain`, addresses and CIDR ranges, which may be private and need no TLS. */
export const createAddressGuard = (allowed: readonly string[]): AddressGuard => {
  const hosts = allowed.filter((entry) => !isIP(entry) && HOST_PATTERN.test(entry));
  const ranges = allowed.filter((entry) => !hosts.includes(entry));
  const patterns = hosts.map((host) => host.toLowerCase());
  let isInAllowedRange: (address: string) => boolean;
  try {
    isInAllowedRange = rangesOf(ranges);
  } catch {
    throw new UsageError(`Allowed endpoints are host names, *.domain, addresses or CIDR ranges: ${ranges.join(' ')}`);
  }

  return ({ protocol, hostname }, resolved) => {
    const host = hostname.replace(/^\[|[\].]$/g, '');
    if (patterns.some((each) => (each.startsWith('*') ? host.endsWith(each.slice(1)) : host === each)))
      return undefined;
    const address = isIP(host) ? host : resolved;
    if (address ? isInAllowedRange(address) : ranges.length > 0) return undefined;
    if (protocol !== 'https:') return `must use HTTPS, ${ADVICE}`;
    const isPrivate = address ? !isPublic(address) : /(^|\.)localhost$/.test(host);
    return isPrivate ? `must have a public address, ${ADVICE}` : undefined;
  };
};
