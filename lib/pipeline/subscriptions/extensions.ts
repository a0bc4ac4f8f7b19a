import { z } from 'zod';
import { isObject, type JsonObject, objectsIn } from '../../fhir/json.ts';
import { clientCredentialsSchema } from '../../fhir/oauth.ts';

const HAPI = 'http://hapifhir.io/fhir/StructureDefinition/subscription-';
const OURS = 'https://wardwire.dev/fhir/StructureDefinition/subscription-';

/** Extensions that change what a subscriber gets. To ignore one would be a silent wrong result. */
const BEHAVIOURAL = [
  HAPI,
  OURS,
  'https://medplum.com/fhir/StructureDefinition/',
  'http://hl7.org/fhir/uv/subscriptions-backport/',
];

const flag = z.union([z.boolean(), z.stringbool()], 'needs a valueBoolean');
const pem = z.string().includes('-----BEGIN ', 'must be in PEM');
const signingKey = z
  .string()
  .regex(/^(whsec_)?[A-Za-z0-9+/]+={0,2}$/, 'must be "whsec_" and then base64')
  .transform((secret) => Buffer.from(secret.replace(/^whsec_/, ''), 'base64'))
  .refine(({ length }) => length >= 24 && length <= 64, 'must hold 24 to 64 bytes');

export const EXTENSIONS = {
  sendDeletes: { url: `${HAPI}send-delete-messages`, schema: flag },
  stripVersion: { url: `${HAPI}resthook-strip-version-ids`, schema: flag },
  latestVersion: { url: `${HAPI}resthook-deliver-latest-version`, schema: flag },
  retryCount: { url: `${HAPI}delivery-retry-count`, schema: z.int('needs a valueInteger').min(0) },
  method: {
    url: `${OURS}method`,
    schema: z
      .string()
      .toUpperCase()
      .pipe(z.enum(['PUT', 'POST'])),
  },
  signingSecret: { url: `${OURS}signing-secret`, schema: signingKey },
  oauth: { url: `${OURS}oauth`, schema: clientCredentialsSchema.strict() },
  tls: {
    url: `${OURS}tls`,
    schema: z
      .strictObject({ certificate: pem, privateKey: pem, passphrase: z.string(), ca: pem })
      .partial()
      .refine((tls) => !tls.certificate === !tls.privateKey, 'needs certificate and privateKey together'),
  },
} as const;

type Name = keyof typeof EXTENSIONS;
type Value<Named extends Name> = z.infer<(typeof EXTENSIONS)[Named]['schema']>;

export const extensionsOf = (element: unknown): JsonObject[] =>
  isObject(element) ? objectsIn(element.extension as JsonObject[]) : [];

/** The name of an extension's `value[x]`. */
export const valueNameOf = (extension: JsonObject): string | undefined =>
  Object.keys(extension).find((name) => name.startsWith('value'));

const plainValueOf = (extension: JsonObject): unknown => extension[valueNameOf(extension) ?? 'value'];

/** Parts are read only from nested extensions. A secret inside an object value would not be found and hidden. */
const contentOf = (extension: JsonObject): unknown => {
  const value = plainValueOf(extension);
  if (value !== undefined) return isObject(value) ? undefined : value;
  return Object.fromEntries(extensionsOf(extension).map((part) => [part.url, plainValueOf(part)]));
};

/** Reads the extensions of `channel`, and adds what is wrong with them to `problems`. */
export const extensionReader = (channel: unknown, problems: string[]) => {
  const all = <Named extends Name>(name: Named): Value<Named>[] => {
    const { url, schema } = EXTENSIONS[name];
    return extensionsOf(channel)
      .filter((extension) => extension.url === url)
      .flatMap((extension) => {
        const { data, error } = schema.safeParse(contentOf(extension));
        for (const { path, message } of error?.issues ?? []) problems.push(`${[url, ...path].join(' ')}: ${message}`);
        return error ? [] : [data as Value<Named>];
      });
  };
  const one = <Named extends Name>(name: Named): Value<Named> | undefined => {
    const values = all(name);
    if (values.length > 1) problems.push(`${EXTENSIONS[name].url} is given more than once`);
    return values[0];
  };
  return { all, one };
};

/** Problems with extensions that would have no effect: unknown ones, and known ones in the wrong place. */
export const strayExtensions = (resource: JsonObject): string[] => {
  const channel = isObject(resource.channel) ? resource.channel : {};
  const places = [resource, resource.meta, resource._criteria, channel, channel._type, channel._payload];
  const problems = places.flatMap((place) =>
    extensionsOf(place).flatMap(({ url }) => {
      if (Object.values(EXTENSIONS).some((known) => known.url === url))
        return place === channel ? [] : `${url} belongs in channel.extension`;
      return BEHAVIOURAL.some((base) => `${url}`.startsWith(base)) ? `${url} is not supported` : [];
    }),
  );
  if (resource.modifierExtension || channel.modifierExtension) problems.push('modifierExtension is not supported');
  if (channel.extension !== undefined && extensionsOf(channel).length !== (channel.extension as [])?.length)
    problems.push('channel.extension must be a list of extensions');
  return problems;
};
