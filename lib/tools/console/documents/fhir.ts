import type { Bundle, BundleEntry, Resource } from 'fhir/r4.d.ts';
import { ignorePermanent } from '../../../core/errors.ts';
import { isObject, objectsIn, parseExactJson } from '../../../fhir/json.ts';
import { clip } from './text.ts';

const MAX_ENTRIES = 500;
const MAX_STRING_LENGTH = 1000;
const MAX_JSON_LENGTH = 30_000;

interface ShownEntry {
  readonly type: string;
  /** A few words that tell it from others of its type. */
  readonly summary: string;
  readonly method: string | undefined;
  readonly json: string;
}

export interface FhirDocument {
  readonly kind: 'fhir';
  readonly entries: readonly ShownEntry[];
  readonly omitted: number;
}

const NAMING_PATHS = ['name', 'code', 'vaccineCode', 'medicationCodeableConcept', 'identifier', 'eventCoding', 'type'];

/** The readable part of a name, a concept or an identifier. */
const wordsIn = (value: unknown): string | undefined => {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return wordsIn(value[0]);
  if (!isObject(value)) return undefined;
  const name = [wordsIn(value.family), wordsIn(value.given)].filter(Boolean).join(', ');
  return name || wordsIn(value.text ?? value.display ?? value.coding ?? value.value ?? value.code);
};

const summarize = (resource: Resource | undefined): string | undefined =>
  NAMING_PATHS.map((path) => wordsIn(Object(resource)[path])).find(Boolean);

const indent = (value: unknown): string => {
  const clipString = (_: string, part: unknown) => (typeof part === 'string' ? clip(part, MAX_STRING_LENGTH) : part);
  return clip(JSON.stringify(value, clipString, 2), MAX_JSON_LENGTH);
};

const showEntry = ({ resource, request }: BundleEntry, whole: unknown): ShownEntry => ({
  type: clip(wordsIn(resource?.resourceType) ?? wordsIn(request?.url)?.split(/[/?]/, 1)[0] ?? 'Entry', 100),
  summary: clip(summarize(resource) ?? '', 200),
  method: wordsIn(request?.method),
  json: indent(whole),
});

/** A bundle entry by entry, or one resource. Decimals keep their digits. Undefined for anything else. */
export const showFhir = (json: string): FhirDocument | undefined => {
  try {
    const parsed = parseExactJson(json);
    if (!isObject(parsed) || !parsed.resourceType) return undefined;
    const { entry, ...resource } = parsed as unknown as Bundle;
    if (resource.resourceType !== 'Bundle')
      return { kind: 'fhir', entries: [showEntry({ resource }, parsed)], omitted: 0 };
    const all = objectsIn(entry);
    const shown = all.slice(0, MAX_ENTRIES).map((each) => showEntry(each, { resource: each.resource, ...each }));
    return { kind: 'fhir', entries: [showEntry({ resource }, resource), ...shown], omitted: all.length - shown.length };
  } catch (error) {
    // Another producer may have nested its JSON deeper than the stack.
    return error instanceof RangeError ? undefined : ignorePermanent(error);
  }
};

/** The entries that are whole in the beginning of a bundle. */
export const showCutBundle = (json: string): FhirDocument | undefined =>
  showFhir(`${json.slice(0, json.lastIndexOf(',{"fullUrl":'))}]}`);
