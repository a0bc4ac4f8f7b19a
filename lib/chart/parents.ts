// A result belongs to its report, and an attachment to its result. What belongs together is filed together.
import type { Reference } from 'fhir/r4.d.ts';
import { objectsIn } from '../fhir/json.ts';
import type { Node } from './entries.ts';
import { numberOf } from './numbers.ts';

/** Their observations follow them in the bundle, and nothing else links them. */
const ORDERS_WITHOUT_LINKS = new Set(['NutritionOrder', 'SupplyRequest']);

const referencesAt = ({ entry }: Node, ...names: string[]): unknown[] =>
  names.flatMap((name) => objectsIn([entry.resource?.[name]].flat() as Reference[])).map(({ reference }) => reference);

export const parentsOf = (nodes: readonly Node[]): Map<Node, Node> => {
  const byReference = new Map<unknown, Node>(nodes.map((node) => [node.reference, node]));
  const nodesAt = (node: Node, ...names: string[]) =>
    referencesAt(node, ...names).flatMap((reference) => byReference.get(reference) ?? []);
  const parents = new Map<Node, Node>();
  const adopt = (parent: Node | undefined, children: readonly Node[]) => {
    for (const child of children) if (parent && child !== parent && !parents.has(child)) parents.set(child, parent);
  };
  const ofType = (...types: string[]) => nodes.filter(({ type }) => types.includes(type));
  const isDocument = ({ type, entry }: Node) => type === 'DocumentReference' && entry.resource?.masterIdentifier;

  const holders = new Map<Node, Node>();
  for (const holder of ofType('DiagnosticReport', 'ServiceRequest', 'MedicationRequest')) {
    const held = nodesAt(holder, 'result', 'supportingInfo', 'supportingInformation');
    adopt(
      holder,
      held.filter(({ type }) => type === 'Observation'),
    );
    for (const specimen of nodesAt(holder, 'specimen')) {
      if (!holders.has(specimen)) holders.set(specimen, holder);
      // A specimen with a number of its own can serve several orders.
      if (!numberOf(specimen.entry, 'PLAC') && !numberOf(specimen.entry, 'FILL')) adopt(holder, [specimen]);
    }
  }
  let order: Node | undefined;
  for (const node of nodes) {
    if (node.type === 'Patient' || ORDERS_WITHOUT_LINKS.has(node.type))
      order = node.type === 'Patient' ? undefined : node;
    if (node.type !== 'Observation') continue;
    const sources = nodesAt(node, 'derivedFrom');
    adopt(
      node,
      sources.filter((each) => each.type === 'DocumentReference' && !isDocument(each)),
    );
    if (parents.has(node)) continue;
    const [specimen] = nodesAt(node, 'specimen');
    const whole = nodesAt(node, 'partOf').find(({ type }) => type !== 'Observation');
    adopt(whole ?? sources.find(isDocument) ?? (specimen && holders.get(specimen)) ?? order, [node]);
  }
  return parents;
};
