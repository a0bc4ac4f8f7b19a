import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { Hash } from '@smithy/core/serde';
import { SignatureV4, type SignatureV4Init } from '@smithy/signature-v4';

interface SigningScope {
  /** @default the function's own */
  readonly region?: string | undefined;
  readonly service: string;
  /** @default the SDK's, which in a function are its role's */
  readonly credentials?: SignatureV4Init['credentials'] | undefined;
}

interface UnsignedRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Buffer | string | undefined;
}

/** The signer gives a request's headers, with those that authenticate it. */
export const createSigV4Signer = ({
  region = process.env.AWS_REGION ?? '',
  service,
  credentials = defaultProvider(),
}: SigningScope) => {
  const signer = new SignatureV4({
    region,
    service,
    credentials,
    sha256: Hash.bind(null, 'sha256'),
  });
  return async ({ method, url, headers, body }: UnsignedRequest) => {
    const { protocol, hostname, host, pathname, searchParams } = url;
    const query = Object.fromEntries([...searchParams.keys()].map((name) => [name, searchParams.getAll(name)]));
    const request = { method, protocol, hostname, path: pathname, query, headers: { ...headers, host }, body };
    return (await signer.sign(request)).headers;
  };
};
