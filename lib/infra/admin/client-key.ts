import { createPrivateKey } from 'node:crypto';
import { UsageError } from '../../core/errors.ts';

const PKCS8 = /-----BEGIN (ENCRYPTED )?PRIVATE KEY-----([^-]+)-----END/;
// The object identifier 1.2.840.113549.1.5.13. An encrypted key names its scheme in its first bytes.
const PBES2 = Buffer.from('06092a864886f70d01050d', 'hex');
const SCHEME_BYTES = 24;

interface ClientKey {
  readonly privateKey: string;
  readonly privateKeyPassword?: string | undefined;
}

const nodeFault = ({ privateKey, privateKeyPassword = '' }: ClientKey): string | undefined => {
  try {
    createPrivateKey({ key: privateKey, passphrase: privateKeyPassword });
    return undefined;
  } catch {
    return 'cannot be read by the function: it is not PEM, its password is wrong, or it is encrypted with plain DES';
  }
};

/** https://docs.aws.amazon.com/lambda/latest/dg/kafka-cluster-auth.html */
const pollerFault = ({ privateKey }: ClientKey): string | undefined => {
  const [, encrypted, base64] = PKCS8.exec(privateKey) ?? [];
  if (!base64) return "is not PKCS #8, the only form that Lambda's poller reads";
  const isPbes2 = encrypted && Buffer.from(base64, 'base64').subarray(0, SCHEME_BYTES).includes(PBES2);
  return isPbes2 ? "is encrypted with PBES2, which Lambda's poller cannot read" : undefined;
};

/**
 * Refuses a private key that Lambda's poller cannot read. The deployment's own login would succeed with it, and the
 * trigger would then fail.
 */
export const checkClientKey = (user: string, key: ClientKey, hasTrigger: boolean): void => {
  const fault = nodeFault(key) ?? (hasTrigger && pollerFault(key));
  if (fault)
    throw new UsageError(
      `The private key of ${user} ${fault}. Store what "openssl pkcs8 -topk8 -nocrypt" makes of it: the secret is encrypted already`,
    );
};
