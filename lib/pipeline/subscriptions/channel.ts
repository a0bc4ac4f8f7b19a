import { isObject, type JsonObject } from '../../fhir/json.ts';
import { EXTENSIONS, extensionReader, extensionsOf } from './extensions.ts';
import type { MessageChannel, RestHook } from './subscription.ts';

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
  return { type: 'message', topic };
};

/** Where there are problems, the endpoint or topic may be empty. */
export const readChannel = (channel: unknown, problems: string[]): RestHook | MessageChannel => {
  if (!isObject(channel) || (channel.type !== 'rest-hook' && channel.type !== 'message')) {
    problems.push('channel.type must be "rest-hook" or "message"');
    return { type: 'message', topic: '' };
  }
  const { payload, type } = channel;
  if (payload && !(typeof payload === 'string' && JSON_TYPE.test(payload)))
    problems.push('channel.payload must be application/fhir+json or application/json, or be left out');
  return type === 'message' ? readMessageChannel(channel, problems) : readRestHook(channel, problems);
};
