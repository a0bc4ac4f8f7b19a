// Reduces R4's structure definitions to the names and types of their elements.
import type { ElementDefinition } from 'fhir/r4.d.ts';
import type { Elements } from '../../lib/search/expression.ts';
import { readBundle } from './specification.ts';

const structures = [...readBundle('types', 'StructureDefinition'), ...readBundle('resources', 'StructureDefinition')];
const valueSets = new Map(
  ['valuesets', 'v3-valuesets'].flatMap((name) => readBundle(name, 'ValueSet')).map((set) => [set.url, set]),
);

export const resourceTypes = structures
  .filter(({ kind, abstract }) => kind === 'resource' && !abstract)
  .map(({ type }) => type);

const systemsOf = ({ binding }: ElementDefinition): string[] => {
  const included = valueSets.get(binding?.valueSet?.split('|')[0])?.compose?.include ?? [];
  return [...new Set(included.flatMap(({ system }) => system ?? []))];
};

const typesOf = (element: ElementDefinition): string[] => {
  const { path, base, type = [], contentReference } = element;
  if (contentReference) return [contentReference.slice(1)];
  if (base?.path === 'Resource.id') return ['id'];
  const codes = type.map(({ code }) => code.replace('http://hl7.org/fhirpath/System.String', 'string'));
  if (codes[0] === 'BackboneElement' || codes[0] === 'Element') return [path];
  return codes.join() === 'code' ? ['code', ...systemsOf(element)] : codes;
};

export const elements: Record<string, Elements[string]> = {};
for (const { derivation, kind, snapshot } of structures) {
  if (derivation === 'constraint' || kind === 'primitive-type') continue;
  for (const element of snapshot?.element ?? []) {
    const [, parent, name] = element.path.match(/^(.+)\.(.+)$/) ?? [];
    // Everything can have extensions, so they need no entry.
    if (parent && name && name !== 'extension')
      elements[parent] = { ...elements[parent], [name]: typesOf(element).join(' ') };
  }
}
