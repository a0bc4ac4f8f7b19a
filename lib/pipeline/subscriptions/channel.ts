// The kinds of channel: how each is read from a Subscription, and what a deployment checks before it accepts one.
// A new kind needs a type in `Channel`, an entry in `KINDS`, and a sender in ../deliver/channel-sender.ts.
import { createSecureContext } from 'node:tls';
import { isObject, type JsonObject } from '../../fhir/json.ts';
import type { ClientCredentials } from '../../fhir/oauth.ts';
import { createAddressGuard } from '../../runtime/http/address-guard.ts';
import type { CustomParameters } from '../../search/definitions.ts';
import { EXTENSIONS, extensionReader, extensionsOf } from './extensions.ts';

/** Certificates and keys are in PEM. */
export interface TlsSettings {
  readonly certificate?: string | undefined;
  readonly privateKey?: string | undefined;
  readonly passphrase?: string | undefined;
  readonly ca?: string | undefined;
}

export interface RestHook {
  readonly type: 'rest-hook';
  readonly endpoint: string;
  /** The body's media type. Unset for an empty POST. */
  readonly payload: string | undefined;
  readonly method: 'PUT' | 'POST';
  readonly headers: readonly (readonly [name: string, value: string])[];
  readonly signingKeys: readonly Buffer[];
  readonly oauth: ClientCredentials | undefined;
  readonly tls: TlsSettings | undefined;
}

export interface MessageChannel {
  readonly type: 'message';
  readonly endpoint: string;
  readonly topic: string;
}

/** Every kind has an `endpoint`, by which concurrent requests are limited. */
export type Channel = RestHook | MessageChannel;
export type ChannelOf<Type extends Channel['type']> = Extract<Channel, { type: Type }> & { readonly type: Type };

/** What a deployment lets its subscriptions do. */
export interface Policy {
  readonly allowedEndpoints: readonly string[];
  /** The pipeline's own topics, by any names. */
  readonly topics: Readonly<Record<string, string>>;
  /** Unset where Kafka cannot be asked. Delivery checks again, and parks what has no topic. */
  readonly topicExists?: ((topic: string) => Promise<boolean>) | undefined;
  readonly fhirServerUrl?: string | undefined;
  readonly searchParameters?: CustomParameters | undefined;
}

const JSON_TYPE = /^application\/(fhir\+json|json\+fhir|json)( *;[ -~]*)?$/i;
const HEADER_LINE = /^([\w!#$%&'*+.^`|~-]+)[ \t]*:([\t -~]*)$/;
const RESERVED_HEADER =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|content-(length|encoding)|(webhook|wardwire)-.*)$/;
const MESSAGE_ENDPOINT = /^channel:(?:\/\/)?((?!\.+$)[\w.-]{1,249})$/;
const REST_HOOK_ONLY = [EXTENSIONS.method, EXTENSIONS.signingSecret, EXTENSIONS.oauth, EXTENSIONS.tls];

/** The lower-case name and the value of a line of `channel.header`. */
export const splitHeader = (line: unknown): [name: string, value: string] | undefined => {
  const [, name, value = ''] = (typeof line === 'string' && HEADER_LINE.exec(line.trim())) || [];
  return name ? [name.toLowerCase(), value.trim()] : undefined;
};

const readHeaders = (lines: unknown, problems: string[]): RestHook['headers'] => {
  if (Array.isArray(lines))
    return lines.flatMap((line, index) => {
      const header = splitHeader(line);
      if (!header) problems.push(`channel.header[${index}] must be "Name: value", in ASCII and on one line`);
      else if (RESERVED_HEADER.test(header[0])) problems.push(`channel.header[${index}] may not set ${header[0]}`);
      return header ? [header] : [];
    });
  problems.push('channel.header must be a list of "Name: value"');
  return [];
};

const readUrl = (text: unknown, name: string, problems: string[]): string => {
  const url = typeof text === 'string' ? URL.parse(text) : null;
  if (!url || !/^https?:$/.test(url.protocol)) {
    problems.push(`${name} must be an HTTP or HTTPS URL`);
    return '';
  }
  if (url.username || url.password) problems.push(`${name} may not hold credentials: put them in channel.header`);
  return url.href;
};

const readRestHook = (channel: JsonObject, problems: string[]): RestHook => {
  const extensions = extensionReader(channel, problems);
  const payload = (channel.payload || undefined) as string | undefined;
  const method = extensions.one('method') ?? (payload ? 'PUT' : 'POST');
  if (method === 'PUT' && !payload) problems.push('the method PUT needs channel.payload');
  const headers = readHeaders(channel.header ?? [], problems);
  const oauth = extensions.one('oauth');
  if (oauth) readUrl(oauth.tokenUrl, 'tokenUrl', problems);
  if (oauth && headers.some(([name]) => name === 'authorization'))
    problems.push('give either OAuth or an Authorization header');
  return {
    type: 'rest-hook',
    endpoint: readUrl(channel.endpoint, 'channel.endpoint', problems),
    payload,
    method,
    headers,
    signingKeys: extensions.all('signingSecret'),
    oauth,
    tls: extensions.one('tls'),
  };
};

const readMessageChannel = (channel: JsonObject, problems: string[]): MessageChannel => {
  const topic = MESSAGE_ENDPOINT.exec(`${channel.endpoint}`)?.[1] ?? '';
  if (!topic) problems.push('channel.endpoint must be "channel:" and then the name of a Kafka topic');
  if ((channel.header as [] | undefined)?.length) problems.push('channel.header is for rest-hooks only');
  for (const { url } of REST_HOOK_ONLY)
    if (extensionsOf(channel).some((given) => given.url === url)) problems.push(`${url} is for rest-hooks only`);
  return { type: 'message', endpoint: `channel:${topic}`, topic };
};

/** Why a `message` subscription cannot use the topic, if that is so. */
export const whyTopicRefused = async (
  topic: string,
  { topics, topicExists }: Pick<Policy, 'topics' | 'topicExists'>,
): Promise<string | undefined> => {
  if (topic.startsWith('__') || Object.values(topics).includes(topic))
    return `the topic ${topic} belongs to the pipeline or to Kafka`;
  if (topicExists && !(await topicExists(topic)))
    return `the topic ${topic} does not exist, or is not among the deployment's subscriber topics`;
  return undefined;
};

const restHookProblems = ({ endpoint, oauth, tls }: RestHook, { allowedEndpoints }: Policy): string[] => {
  const guard = createAddressGuard(allowedEndpoints);
  const problems = Object.entries({ 'channel.endpoint': endpoint, tokenUrl: oauth?.tokenUrl }).flatMap(
    ([name, url]) => {
      const refusal = url && guard(new URL(url));
      return refusal ? `${name} ${refusal}` : [];
    },
  );
  if (!tls) return problems;
  if (endpoint.startsWith('http:')) problems.push('TLS settings need an HTTPS endpoint');
  try {
    createSecureContext({ cert: tls.certificate, key: tls.privateKey, passphrase: tls.passphrase });
  } catch (error) {
    problems.push(`the certificate and privateKey cannot be used (${(error as NodeJS.ErrnoException).code})`);
  }
  return problems;
};

const messageChannelProblems = async ({ topic }: MessageChannel, policy: Policy): Promise<string[]> => {
  const refusal = topic && (await whyTopicRefused(topic, policy));
  return refusal ? [refusal] : [];
};

interface ChannelKind<Type extends Channel['type']> {
  /** Reads `Subscription.channel`, and adds what is wrong with it to `problems`. */
  read(channel: JsonObject, problems: string[]): ChannelOf<Type>;
  /** Why this deployment cannot use the channel. */
  check(channel: ChannelOf<Type>, policy: Policy): string[] | Promise<string[]>;
}

const KINDS: { readonly [Type in Channel['type']]: ChannelKind<Type> } = {
  'rest-hook': { read: readRestHook, check: restHookProblems },
  message: { read: readMessageChannel, check: messageChannelProblems },
};

const isChannelType = (type: unknown): type is Channel['type'] =>
  typeof type === 'string' && Object.hasOwn(KINDS, type);

/** Where there are problems, the endpoint or topic may be empty. */
export const readChannel = (channel: unknown, problems: string[]): Channel => {
  if (!isObject(channel) || !isChannelType(channel.type)) {
    problems.push(`channel.type must be "${Object.keys(KINDS).join('" or "')}"`);
    return { type: 'message', endpoint: '', topic: '' };
  }
  const { payload, type } = channel;
  if (payload && !(typeof payload === 'string' && JSON_TYPE.test(payload)))
    problems.push('channel.payload must be application/fhir+json or application/json, or be left out');
  return KINDS[type].read(channel, problems);
};

export const channelProblems = <Type extends Channel['type']>(channel: ChannelOf<Type>, policy: Policy) =>
  KINDS[channel.type].check(channel, policy);
