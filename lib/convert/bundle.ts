import type { Extension, FhirResource, Identifier, Reference } from 'fhir/r4.js';
import { MAX_IDENTIFIER_LENGTH, tooLarge } from '../hl7v2/limits.ts';
import { type Entry, entryJson, snapshotJson, withMark } from './entry-json.ts';
import { DERIVED_SYSTEM, type Identity, type Key, urnOf, uuidIn, uuidOf } from './identity.ts';
import { fillGaps, list } from './lists.ts';
import { ownExtension } from './urls.ts';
import { BUNDLE_LIMIT, MAX_BUNDLE_LENGTH, MAX_ENTRIES } from './weight.ts';

/** A reference to an entry of this bundle. */
export interface EntryReference extends Reference {
  reference: string;
}

/** A resource that other messages may mention, and so is found by an identifier. */
type Identified = FhirResource & { identifier?: Identifier[] | undefined };

const CLEARED = ownExtension('cleared');
const NEEDS_ESCAPING = /[^\w.-]/;
const MAX_REMEMBERED_SYSTEMS = 1000;

const encodeForSearch = (text: string): string =>
  NEEDS_ESCAPING.test(text) ? encodeURIComponent(text.replace(/[\\|,$]/g, '\\$&')) : text;

/** A deployment has few identifier systems, and encoding one costs more than the rest of its entry. */
const searchesBySystem = new Map<string, string>();

const searchFor = ({ system, value }: Identity): string => {
  let search = searchesBySystem.get(system);
  if (!search) {
    if (searchesBySystem.size > MAX_REMEMBERED_SYSTEMS) searchesBySystem.clear();
    search = ['identifier=', encodeForSearch(system), '%7C'].join('');
    searchesBySystem.set(system, search);
  }
  return search + (system === DERIVED_SYSTEM ? value : encodeForSearch(value));
};

const clearing = (paths: readonly string[] | undefined): Extension[] | undefined =>
  paths?.length ? paths.map((valueString) => ({ url: CLEARED, valueString })) : undefined;

export const isTooLong = ({ system, value }: Identity): boolean => system.length + value.length > MAX_IDENTIFIER_LENGTH;

/** The reference that an entry with this identity has, whether or not it is in the bundle. */
export const referenceTo = (type: FhirResource['resourceType'], identity: Identity): EntryReference => {
  const { system, value } = identity;
  // Every reference repeats it, so a long one would make a small message into a huge bundle.
  if (isTooLong(identity)) throw tooLarge(`${MAX_IDENTIFIER_LENGTH} characters for an identifier`);
  return {
    reference: system === DERIVED_SYSTEM ? `urn:uuid:${value}` : urnOf(type, [identity.idSystem ?? system, value]),
    type,
    identifier: { system, value },
  };
};

const identify = (resource: FhirResource, key: Key): EntryReference => {
  const reference = urnOf(resource.resourceType, key);
  resource.id = uuidIn(reference);
  return { reference, type: resource.resourceType };
};

const carry = (resource: Identified, { system, value }: Identity): void => {
  if (!resource.identifier?.some((known) => known.value === value && known.system === system))
    resource.identifier = list<Identifier>(resource.identifier, { system, value });
};

/**
 * Collects a transaction's entries, as docs/bundles.md describes them. Except for a snapshot, a resource may
 * still be changed after it is added.
 * Where one thing is added twice, an authority wins over a mention, the later authority or the earlier mention wins
 * over its like, and the other fills the gaps.
 */
export class BundleBuilder {
  /** A snapshot is kept as its JSON, so that thousands of results are not all alive as objects. */
  readonly #entries = new Map<string, Entry | string>();

  /** The entries as a JSON array. */
  toJson(): string {
    let json = '';
    for (const entry of this.#entries.values()) {
      json += (json && ',') + (typeof entry === 'string' ? entry : entryJson(entry));
      if (json.length > MAX_BUNDLE_LENGTH) throw tooLarge(BUNDLE_LIMIT);
    }
    return `[${json}]`;
  }

  /** The message only mentions it: it is created if it is missing, and otherwise left alone. */
  mention(resource: Identified, identity: Identity): EntryReference {
    const reference = referenceTo(resource.resourceType, identity);
    const fullUrl = reference.reference;
    const known = this.#open(fullUrl);
    if (known?.ifNoneExist) fillGaps(known.resource, resource);
    if (known) return reference;
    carry(resource, identity);
    this.#set(fullUrl, {
      extension: undefined,
      fullUrl,
      resource,
      url: resource.resourceType,
      ifNoneExist: searchFor(identity),
    });
    this.#markFormerIdentifier(reference, identity);
    return reference;
  }

  /** The message is the authority for something that other messages may mention. */
  put(resource: Identified, identity: Identity, cleared?: readonly string[]): EntryReference {
    const reference = referenceTo(resource.resourceType, identity);
    carry(resource, identity);
    this.#write(reference.reference, resource, `${resource.resourceType}?${searchFor(identity)}`, clearing(cleared));
    this.#markFormerIdentifier(reference, identity);
    return reference;
  }

  /** `put` for an authority, else `mention`. */
  add(isAuthority: boolean, resource: Identified, identity: Identity, cleared?: readonly string[]): EntryReference {
    return isAuthority ? this.put(resource, identity, cleared) : this.mention(resource, identity);
  }

  /** The message is the authority for something of a type that no message merely mentions. */
  own(resource: FhirResource, key: Key, cleared?: readonly string[]): EntryReference {
    const reference = identify(resource, key);
    this.#write(reference.reference, resource, `${resource.resourceType}/${resource.id}`, clearing(cleared));
    return reference;
  }

  /** As `own`, with a mark by which the chart knows the same thing under another of the patient's numbers. */
  ownFor(patient: string, resource: FhirResource, key: Key): EntryReference {
    const reference = this.own(resource, key);
    const withoutPatient = key.map((part) => `${part ?? ''}`.replace(patient, ''));
    this.mark(reference, 'key', { valueString: uuidOf(resource.resourceType, withoutPatient) });
    return reference;
  }

  /**
   * As `own`, where the resource is complete: what it lacks is removed from the stored one, and it cannot be changed
   * afterwards. `shared` is the `membersJson` of further elements. `isText` marks a part of a TX or FT text.
   */
  replace(resource: FhirResource, key: Key, shared = '', isText = false): EntryReference {
    const reference = identify(resource, key);
    this.#set(reference.reference, snapshotJson(reference.reference, resource, shared, isText));
    return reference;
  }

  /** Marks a path as cleared, in an entry that is already there. */
  clear(reference: EntryReference, path: string): void {
    this.mark(reference, 'cleared', { valueString: path });
  }

  /** Marks an element that FHIR requires, that the message does not state, and that has no value for "unknown". */
  assume(reference: EntryReference, element: string): void {
    this.mark(reference, 'assumed', { valueString: element });
  }

  /** Marks each entry with the id that it has in `former`, a bundle of the same message, where that is another. */
  markFormerIds(former: BundleBuilder): void {
    const urns = [...former.#entries.keys()];
    if (urns.length !== this.#entries.size) return;
    for (const [index, reference] of [...this.#entries.keys()].entries()) {
      const valueUuid = urns[index] as string;
      if (valueUuid !== reference) this.mark({ reference }, 'formerly', { valueUuid });
    }
  }

  /** Marks the items of a list whose `key` is `value` as cleared. */
  clearItems(reference: EntryReference, element: string, key: string, value: string): void {
    this.clear(reference, `${element}[${key}=${value.replace(/[%\]]/g, encodeURIComponent)}]`);
  }

  /** The resource that the bundle holds for a reference, which is not always the last one added. */
  find<Resource extends FhirResource>(reference: Reference | undefined): Resource | undefined {
    return this.#open(reference?.reference ?? '')?.resource as Resource | undefined;
  }

  /** Adds one of the marks of docs/bundles.md to an entry. A mention has nothing to clear, nor has a snapshot. */
  mark(reference: EntryReference, name: string, value: Omit<Extension, 'url'>): void {
    const entry = this.#entries.get(reference.reference);
    if (!entry || (name === 'cleared' && (typeof entry === 'string' || entry.ifNoneExist))) return;
    const mark = { url: ownExtension(name), ...value };
    if (typeof entry === 'string') this.#entries.set(reference.reference, withMark(entry, mark));
    else {
      entry.extension ??= [];
      entry.extension.push(mark);
    }
  }

  /** A server may hold the resource under the identifier that its id is made from. */
  #markFormerIdentifier(reference: EntryReference, { idSystem, value }: Identity): void {
    if (idSystem) this.mark(reference, 'former-identifier', { valueIdentifier: { system: idSystem, value } });
  }

  #set(fullUrl: string, entry: Entry | string): void {
    if (this.#entries.set(fullUrl, entry).size <= MAX_ENTRIES) return;
    const type = typeof entry === 'string' ? JSON.parse(entry).resource.resourceType : entry.resource.resourceType;
    throw tooLarge(`${MAX_ENTRIES} resources, the last of type ${type}`);
  }

  #open(fullUrl: string): Entry | undefined {
    const entry = this.#entries.get(fullUrl);
    return typeof entry === 'string' ? undefined : entry;
  }

  #write(fullUrl: string, resource: FhirResource, url: string, extension: Extension[] | undefined): void {
    const known = this.#open(fullUrl);
    if (known && !known.ifNoneExist) fillGaps(resource, known.resource);
    this.#set(fullUrl, {
      // The later authority says what is cleared. The other marks add up.
      extension: extension
        ? list(
            extension,
            known?.extension?.filter(({ url }) => url !== CLEARED),
          )
        : known?.extension,
      fullUrl,
      resource,
      url,
      ifNoneExist: undefined,
    });
  }
}
