// Written by scripts/hl7-names.ts: `Segment|Field 1|Field 2^TYPE` and `Component 1|Component 2`.
import table from './names.generated.json' with { type: 'json' };

const listsOf = (lines: Readonly<Record<string, string>>) =>
  new Map(Object.entries(lines).map(([name, line]) => [name, line.split('|')]));

const SEGMENTS = listsOf(table.segments);
const COMPONENTS = listsOf(table.components);

/** Field 0 is the segment itself. Only a field with components has a `type`. */
export const describeField = (segment: string, number: number) => {
  const [name, type] = SEGMENTS.get(segment)?.[number]?.split('^') ?? [];
  return { name, type };
};

export const componentsOf = (type: string | undefined): readonly string[] => COMPONENTS.get(type ?? '') ?? [];
