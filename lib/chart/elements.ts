import type { CodeableConcept, Reference } from 'fhir/r4.d.ts';
import { isObject, type JsonObject } from '../fhir/json.ts';

const CHOICE_NAMES =
  'abatement|age|asNeeded|born|collected|deceased|effective|fastingStatus|item|medication|multipleBirth|occurred|' +
  'occurrence|onset|performed|product|quantity|reported|serviced|statusReason|timing|value';
const CHOICE_TYPES =
  'Age|Attachment|Boolean|CodeableConcept|Date|DateTime|Duration|Instant|Integer|Period|Quantity|Range|Ratio|' +
  'Reference|SampledData|String|Time|Timing';
const CHOICE = new RegExp(`^(${CHOICE_NAMES})(?:${CHOICE_TYPES})$`);

/** FHIR has fewer names than this, and each is asked about again and again. */
const MAX_REMEMBERED = 5000;
const elements = new Map<string, string>();

/** The element that a JSON name belongs to: `birthDate` for `_birthDate`, and `value[x]` for `valueString`. */
export const elementOf = (name: string): string => {
  const known = elements.get(name);
  if (known !== undefined) return known;
  const element = name.replace(/^_/, '').replace(CHOICE, '$1[x]');
  if (elements.size < MAX_REMEMBERED) elements.set(name, element);
  return element;
};

const isEnvelope = (name: string): boolean => name === 'resourceType' || name === 'id' || name === 'meta';

/** The elements that hold an object's content. */
export const elementsOf = (object: JsonObject): string[] => [
  ...new Set(Object.keys(object).flatMap((name) => (isEnvelope(name) ? [] : elementOf(name)))),
];

export const withoutElements = <Value extends JsonObject>(object: Value, elements: Iterable<string>): Value => {
  const dropped = new Set(elements);
  return Object.fromEntries(Object.entries(object).filter(([name]) => !dropped.has(elementOf(name)))) as Value;
};

type ItemKey = (item: JsonObject) => unknown;

const typeOf: ItemKey = ({ type }) => ([type].flat()[0] as CodeableConcept | undefined)?.coding?.[0]?.code;

/** One field holds the work numbers, and another all the rest. */
export const telecomUseOf: ItemKey = ({ use }) => (use === 'work' ? 'work' : 'home');

const ITEM_KEYS = new Map<string, ItemKey>([
  ['extension', ({ url }) => url],
  // An order's two numbers can have one system, and a message may bring only one of them.
  ['identifier', (each) => `${each.system ?? typeOf(each)}${/^(PLAC|FILL)$/.exec(`${typeOf(each)}`)?.[0] ?? ''}`],
  ['telecom', telecomUseOf],
  // An encounter's come from a field for each role. An appointment's have a status, and a cancellation may name its
  // patients without what was booked for them.
  [
    'participant',
    (participant) =>
      participant.status ? (participant.actor as Reference | undefined)?.type === 'Patient' : typeOf(participant),
  ],
  ['generalPractitioner', ({ type }) => type === 'Organization'],
  ['link', ({ other }) => (other as Reference | undefined)?.reference],
  ['result', ({ reference }) => reference],
]);

/** For a list that several fields or messages fill: what tells their items apart. Other lists are sent whole. */
export const itemKeyOf = (listName: string): ItemKey | undefined => ITEM_KEYS.get(listName);

/** Objects whose children come from different fields. A data type, such as a code or a quantity, is one value. */
const GROUPS = new Set([
  'period',
  'servicePeriod',
  'hospitalization',
  'collection',
  'dispenseRequest',
  'substitution',
  'context',
  'provision',
]);

/** In some resources `context` is a reference. */
export const isGroup = (name: string, value: unknown): value is JsonObject =>
  GROUPS.has(name) && isObject(value) && !value.reference;
