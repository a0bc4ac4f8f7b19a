// A subscription's secrets are stored apart from its resource, so that showing the resource cannot leak them.
import { isObject, type JsonObject } from '../../fhir/json.ts';
import { splitHeader } from './channel.ts';
import { EXTENSIONS, extensionsOf, valueNameOf } from './extensions.ts';

/** This is shown in the place of a secret. */
export const HIDDEN = '********';

const SECRET_PARTS: readonly unknown[] = ['clientSecret', 'privateKey', 'passphrase'];

/** By place, such as `header x-key 1` or `clientSecret 1`. */
export type Secrets = Record<string, string>;

const mapSecrets = (original: JsonObject, replace: (value: string, place: string) => string): JsonObject => {
  const resource = structuredClone(original);
  const { channel } = resource;
  if (!isObject(channel)) return resource;
  const seen = new Map<string, number>();
  const replaceNext = (value: string, kind: string): string => {
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return replace(value, `${kind} ${seen.get(kind)}`);
  };
  const replaceValue = (extension: JsonObject, kind: string): void => {
    const name = valueNameOf(extension);
    if (name && typeof extension[name] === 'string') extension[name] = replaceNext(extension[name], kind);
  };

  if (Array.isArray(channel.header))
    channel.header = channel.header.map((line) => {
      const [name, value = ''] = splitHeader(line) ?? [];
      return name ? `${line.split(':', 1)[0].trim()}: ${replaceNext(value, `header ${name}`)}` : line;
    });
  for (const extension of extensionsOf(channel)) {
    if (extension.url === EXTENSIONS.signingSecret.url) replaceValue(extension, 'signing secret');
    for (const part of extensionsOf(extension)) if (SECRET_PARTS.includes(part.url)) replaceValue(part, `${part.url}`);
  }
  return resource;
};

export const hideSecrets = (resource: JsonObject): { shown: JsonObject; secrets: Secrets } => {
  const secrets: Secrets = {};
  const shown = mapSecrets(resource, (value, place) => {
    secrets[place] = value;
    return HIDDEN;
  });
  return { shown, secrets };
};

/** Replaces each `HIDDEN` with its secret, where one is stored. */
export const restoreSecrets = (shown: JsonObject, secrets: Secrets): JsonObject =>
  mapSecrets(shown, (value, place) => (value === HIDDEN ? (secrets[place] ?? HIDDEN) : value));

/** Where a subscription's secrets are sent. They are kept through an update only while this stays the same. */
export const recipientsOf = ({ channel }: JsonObject): string => {
  const tokenUrls = extensionsOf(channel).flatMap((each) => extensionsOf(each).filter(({ url }) => url === 'tokenUrl'));
  return JSON.stringify([(channel as JsonObject)?.endpoint, tokenUrls.map((part) => part[valueNameOf(part) ?? ''])]);
};
