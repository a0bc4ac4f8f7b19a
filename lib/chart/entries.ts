// A bundle's entries as a graph: what each refers to, and whose it is.
import { hash } from 'node:crypto';
import type { Identifier } from 'fhir/r4.d.ts';
import { DERIVED_SYSTEM, uuidOf } from '../convert/identity.ts';
import { businessIdentifierOf, type Entry, identifierAskedFor } from '../fhir/bundle.ts';
import { visitObjects } from '../fhir/json.ts';
import { formatReference, parseAddress } from '../fhir/resource.ts';

export interface Node {
  readonly entry: Entry;
  readonly type: string;
  /** The same in every bundle that means this thing. */
  readonly id: string;
  readonly reference: string;
  /** The identifier by which the entry asks for it. */
  readonly asked: Identifier | undefined;
  readonly targets: Set<Node>;
  readonly referrers: Node[];
  /** The ids of the patients whom it names, whether or not the bundle has them. */
  readonly patients: Set<string>;
}

/** The id that the converter gives whatever is known by this identifier. */
export const idOfIdentifier = (type: string, { system, value }: Identifier): string =>
  system === DERIVED_SYSTEM ? `${value}` : uuidOf(type, [system, value]);

const toNode = (entry: Entry, isForeign: boolean): Node => {
  const { resourceType: type, condition } = entry;
  const asked = identifierAskedFor(condition);
  // Another producer's `fullUrl` may be new in every bundle, so only its condition says what it means.
  const byCondition = () => (asked ? idOfIdentifier(type, asked) : hash('sha256', `${type}?${condition}`).slice(0, 32));
  const id = isForeign && condition ? byCondition() : entry.id;
  return { entry, type, id, reference: `${type}/${id}`, asked, targets: new Set(), referrers: [], patients: new Set() };
};

/** Rewrites the entries' references to each other, in place, into the form `Type/id` with a business identifier. */
export const toNodes = (entries: readonly Entry[], isForeign: boolean): Node[] => {
  const nodes = entries.map((entry) => toNode(entry, isForeign));
  const named = new Map<unknown, Node>();
  for (const node of nodes) named.set(formatReference(node.entry), node).set(node.entry.source.fullUrl, node);
  for (const node of nodes)
    visitObjects(node.entry.resource, (object) => {
      if (typeof object.reference !== 'string') return;
      const target = named.get(object.reference);
      if (target) {
        object.reference = target.reference;
        if (!object.identifier) {
          const identifier = businessIdentifierOf(target.entry);
          if (identifier) object.identifier = identifier;
        }
        if (!node.targets.has(target)) target.referrers.push(node);
        node.targets.add(target);
      }
      const reference = object.reference as string;
      const patient = reference.startsWith('Patient/') ? parseAddress(reference) : undefined;
      if (patient) node.patients.add(patient.id);
    });
  return nodes;
};

/** The record number that each entry came under. A doctor, a ward or a drug has none. */
export const numbersOf = (nodes: readonly Node[]): Map<Node, string> => {
  const numbers = new Map<Node, string>();
  for (const node of nodes) {
    const number = node.type === 'Patient' ? node.id : node.patients.values().next().value;
    if (number) numbers.set(node, number);
  }
  // A payment names only its account, and a deletion is named only by what held the thing.
  for (const [node, number] of numbers)
    for (const other of [...node.referrers, ...node.targets.values().filter(({ entry }) => entry.intent === 'delete')])
      if (!numbers.has(other)) numbers.set(other, number);
  return numbers;
};
