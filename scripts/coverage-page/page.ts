import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { TRIGGERS } from '../../lib/convert/triggers.ts';
import { packageRoot } from '../../lib/core/paths.ts';
import { probeSegments } from './probe.ts';

export const PAGE = join(packageRoot, 'docs', 'coverage.md');

const resourceTypes = (): string[] => {
  const folder = join(packageRoot, 'lib', 'convert');
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
  const source = files.map((file) => readFileSync(join(folder, file), 'utf8')).join('');
  const code = source.replace(/\/\*\*.*?\*\//gs, '');
  return [...new Set(code.match(/(?<=resourceType: ')\w+/g))].filter((type) => type !== 'Bundle').sort();
};

const rows = (entries: [string, string[]][]): string =>
  entries
    .map(([name, items]) => `- **${name}**: ${items.toSorted().join(' ')}`)
    .sort()
    .join('\n');

export const coveragePage = (): string => {
  const triggers = Object.entries(TRIGGERS).map(([type, mappers]): [string, string[]] => [type, Object.keys(mappers)]);
  const segments = [...probeSegments()].map(([name, types]): [string, string[]] => [name, [...types]]);
  const resources = resourceTypes();
  return `# Coverage

The converter maps ${triggers.flatMap(([, names]) => names).length} triggers and ${segments.length} segments to ${resources.length} resource types, from HL7 v2.1 to v2.9.
Any other trigger is refused by name. [What each message does](messages.md) is described apart, and
\`wardwire convert --report\` lists the fields of your own messages that are not mapped.

\`node scripts/coverage.ts\` writes this page from the code.

## Triggers

${rows(triggers)}

## Segments

Each segment has the types in which adding it to a message, or taking it out, changes the bundle. One trigger or a few
stand for each type, and OML stands for OMG.

${rows(segments)}

## Resources

${resources.map((type) => `- ${type}`).join('\n')}
`;
};
