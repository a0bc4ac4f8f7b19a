import type { Extension, FhirResource } from 'fhir/r4.js';
import { ownExtension } from './urls.ts';

// An entry's envelope holds only our own text and percent-encoded URLs, so it is written without a scan for escapes.

export interface Entry {
  extension: Extension[] | undefined;
  readonly fullUrl: string;
  readonly resource: FhirResource;
  readonly url: string;
  /** Set for a mention, which is a POST. Any other entry is a PUT. */
  readonly ifNoneExist: string | undefined;
}

const putJson = (url: string): string => `{"method":"PUT","url":"${url}"}`;

const conditionalPostJson = (url: string, ifNoneExist: string): string =>
  `{"method":"POST","url":"${url}","ifNoneExist":"${ifNoneExist}"}`;

/** `extension` is a member with its comma, or nothing. `resource` and `request` are JSON already. */
const envelope = (extension: string, fullUrl: string, resource: string, request: string): string =>
  `{${extension}"fullUrl":"${fullUrl}","resource":${resource},"request":${request}}`;

export const entryJson = ({ extension, fullUrl, resource, url, ifNoneExist }: Entry): string =>
  envelope(
    extension ? `"extension":${JSON.stringify(extension)},` : '',
    fullUrl,
    JSON.stringify(resource),
    ifNoneExist ? conditionalPostJson(url, ifNoneExist) : putJson(url),
  );

const flagsJson = (...names: string[]): string =>
  `"extension":${JSON.stringify(names.map((name) => ({ url: ownExtension(name), valueBoolean: true })))},`;

const SNAPSHOT = flagsJson('snapshot');
const TEXT_SNAPSHOT = flagsJson('snapshot', 'text');

/** `shared` is more of the resource's members, from `membersJson`. */
export const snapshotJson = (fullUrl: string, resource: FhirResource, shared: string, isText: boolean): string => {
  const json = JSON.stringify(resource);
  const whole = shared ? `${json.slice(0, -1)},${shared}}` : json;
  return envelope(
    isText ? TEXT_SNAPSHOT : SNAPSHOT,
    fullUrl,
    whole,
    putJson(`${resource.resourceType}/${resource.id}`),
  );
};

/** Adds a mark to the JSON of a snapshot, which begins with its list of them. */
export const withMark = (snapshot: string, mark: Extension): string =>
  snapshot.replace('[', () => `[${JSON.stringify(mark)},`);

/** Elements that many resources have in common, written once. */
export const membersJson = (elements: object): string => JSON.stringify(elements).slice(1, -1);
