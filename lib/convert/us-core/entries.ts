// Turns a message's entries into US Core's, and back. A chart merges what the messages said, without the profile, and
// applies it afterwards. So no filler replaces a stored value, and no added code changes which result a message means.
import type { BundleEntry, Extension, Observation, Reference } from 'fhir/r4.js';
import { isObject, isSameJson, type JsonObject, objectsIn, parseExactJson } from '../../fhir/json.ts';
import { withReferences } from '../../fhir/references.ts';
import type { Resource } from '../../fhir/resource.ts';
import { ownExtension } from '../urls.ts';
import { type Half, isHalf, pairsAmong, type Reading, toBloodPressure } from './blood-pressure.ts';
import { hasProfile, judge } from './judge.ts';
import { toUsCore } from './resource.ts';

type Entry = BundleEntry<Resource> & { fullUrl: string; resource: Resource };
type HalfEntry = Half & { readonly entry: Entry; readonly place: number };

/**
 * A resource that does not claim its US Core profile.
 *
 * @example
 * for (const { profile, reasons } of result.unclaimed ?? []) console.log(`${profile}: ${reasons.join('; ')}`);
 */
export interface Unclaimed {
  readonly resourceType: string;
  /** Such as `observation-lab`. */
  readonly profile: string;
  /** They hold no patient data. */
  readonly reasons: readonly string[];
}

const WITHOUT_PROFILE = ownExtension('without-profile');
const JOINED_FROM = ownExtension('joined-from');
const SNAPSHOT = { url: ownExtension('snapshot'), valueBoolean: true };

/** The elements that can list both halves of a reading. */
const RESULT_LISTS = ['result', 'supportingInfo', 'supportingInformation', 'target'];

/** The resource with each reading listed once, where both of its halves were. */
export const listingOnce = (resource: Resource): Resource => {
  const once = (references: Reference[]) => [
    ...new Map(references.map((each) => [each.reference ?? each, each])).values(),
  ];
  const lists = RESULT_LISTS.filter((name) => Array.isArray(resource[name]));
  return { ...resource, ...Object.fromEntries(lists.map((name) => [name, once(resource[name] as Reference[])])) };
};

/** US Core finds a resource's source by the Provenance that has it as a target. */
const withTargets = (entries: readonly Entry[]): Entry[] => {
  const stated = entries.filter(
    ({ request, resource }) => request?.method === 'PUT' && hasProfile(resource.resourceType),
  );
  const targets = stated.flatMap(({ fullUrl, resource: { resourceType: type } }) =>
    type === 'Provenance' ? [] : { reference: fullUrl, type },
  );
  return entries.map((entry) => {
    const target = objectsIn(entry.resource.target as Reference[]);
    if (entry.resource.resourceType !== 'Provenance' || target[0]?.type !== 'MessageHeader') return entry;
    const added = targets.filter(({ reference }) => !target.some((each) => each.reference === reference));
    return { ...entry, resource: { ...entry.resource, target: [...target, ...added] } };
  });
};

const readingsIn = (entries: readonly Entry[]): Reading<HalfEntry>[] => {
  const halves = entries.flatMap((entry, place): HalfEntry | [] =>
    isHalf(entry.resource)
      ? { id: `${entry.resource.id}`, observation: entry.resource as Observation, entry, place }
      : [],
  );
  if (!halves.length) return [];
  const holders = new Map<unknown, string>();
  for (const { fullUrl, resource } of entries)
    for (const name of resource.resourceType === 'Provenance' ? [] : RESULT_LISTS)
      for (const { reference } of objectsIn(resource[name] as Reference[])) holders.set(reference, fullUrl);
  const parentOf = ({ entry, observation }: HalfEntry) =>
    holders.get(entry.fullUrl) ?? observation.partOf?.[0]?.reference;
  const pairs = [...Map.groupBy(halves, parentOf).values()].flatMap(pairsAmong);
  const paired = new Set(pairs.flat());
  return [...pairs, ...halves.filter((half) => !paired.has(half)).map((half) => [half] as const)];
};

const toPressureEntry = (reading: Reading<HalfEntry>): Entry => {
  const resource = toBloodPressure(reading);
  const halves = reading.filter((half) => half !== undefined).sort((a, b) => a.place - b.place);
  return {
    extension: [SNAPSHOT, ...halves.map(({ entry }) => ({ url: JOINED_FROM, valueString: JSON.stringify(entry) }))],
    fullUrl: `urn:uuid:${resource.id}`,
    resource,
    request: { method: 'PUT', url: `Observation/${resource.id}` },
  };
};

/** The mark that holds each changed element as it was, and `null` for one that was added. */
const markOfChanges = (plain: JsonObject, profiled: JsonObject): Extension => {
  const changed = Object.keys({ ...plain, ...profiled }).filter((name) => !isSameJson(plain[name], profiled[name]));
  const before = Object.fromEntries(changed.map((name) => [name, plain[name] ?? null]));
  return { url: WITHOUT_PROFILE, valueString: JSON.stringify(before) };
};

/** `json` is the converter's list of entries. */
export const withUsCore = (json: string): Entry[] => {
  const entries = withTargets(parseExactJson(json) as Entry[]);
  const pressures = new Map<unknown, Entry>();
  for (const reading of readingsIn(entries)) {
    const pressure = toPressureEntry(reading);
    for (const half of reading) if (half) pressures.set(half.entry.fullUrl, pressure);
  }
  const toPressure = (reference: Reference): Reference => {
    const pressure = pressures.get(reference.reference);
    return pressure ? { ...reference, reference: pressure.fullUrl } : reference;
  };
  return [...new Set(entries.map((entry) => pressures.get(entry.fullUrl) ?? entry))].map((entry) => {
    const { extension = [], resource: plain, ...rest } = entry;
    const resource = toUsCore(pressures.size ? listingOnce(withReferences(plain, toPressure)) : plain);
    if (!hasProfile(plain.resourceType) && isSameJson(resource, plain)) return entry;
    return { extension: [...extension, markOfChanges(plain, resource)], ...rest, resource };
  });
};

export const unclaimedIn = (entries: readonly Entry[]): Unclaimed[] =>
  entries.flatMap(({ resource }) => {
    const verdict = judge(resource);
    return verdict?.reasons.length ? { resourceType: resource.resourceType, ...verdict } : [];
  });

const valuesOfMarks = (entry: BundleEntry, url: string): JsonObject[] =>
  objectsIn(entry.extension)
    .filter((mark) => mark.url === url)
    .map(({ valueString }) => parseExactJson(`${valueString}`))
    .filter(isObject);

const UNCHANGED = { url: WITHOUT_PROFILE, valueString: '{}' };

/** The entries as the message gave them. Each keeps its mark `without-profile`, which says that the profile applies. */
export const withoutProfile = (entries: readonly BundleEntry[]): BundleEntry[] =>
  entries.flatMap((entry): BundleEntry | BundleEntry[] => {
    const [before] = isObject(entry) ? valuesOfMarks(entry, WITHOUT_PROFILE) : [];
    if (!before) return entry;
    const halves = valuesOfMarks(entry, JOINED_FROM) as BundleEntry[];
    if (halves.length) return halves.map((half) => ({ ...half, extension: [...objectsIn(half.extension), UNCHANGED] }));
    const elements = Object.entries({ ...entry.resource, ...before }).filter(([, value]) => value !== null);
    return { ...entry, resource: Object.fromEntries(elements) as unknown as Resource };
  });
