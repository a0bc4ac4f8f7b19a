// A backend keeps the charts' FHIR resources: the chart table by default, or a FHIR server. With either, the chart
// table keeps the statements from which the resources are built.
import type { Chart, Revision } from '../../chart/chart.ts';
import type { Part, Ties } from '../../chart/parts.ts';
import type { Filed } from '../../chart/read.ts';
import type { Held } from '../../chart/section.ts';
import { referenceOf } from '../../chart/statement.ts';
import type { Resource } from '../../fhir/resource.ts';
import { type Written, withVersion } from './events.ts';
import type { Groups } from './groups.ts';
import type { Job } from './job.ts';

/** What a message has changed in a chart. `isRepeat` means that the same message was stored before. */
export type Outcome = Pick<Revision, 'changes' | 'named'> & { readonly isRepeat?: boolean };

/** What a backend does while one message is stored. */
export interface BackendWriter {
  /** The reference of a mentioned doctor, ward or the like, if it is already stored and needs no write or event. */
  referenceOf(mention: Part): string | undefined;
  /** Imports into the chart what the backend already has. `lockGroup` locks the part's group, with any further ties. */
  adopt(part: Part, lockGroup: (more?: Ties) => Promise<Chart>): Promise<void>;
  /** Writes the changed resources, and gives each its new version. */
  write(outcome: Outcome, chart: Chart): Promise<Written[]>;
}

export interface Backend {
  /** True for a FHIR server. Other clients see its writes at once, so each message is committed by itself. */
  readonly isRemote: boolean;
  begin(job: Job): Promise<BackendWriter>;
  /** Reads the resource's newest state, or undefined if the backend does not have it. */
  read(held: Held): Promise<Resource | undefined>;
}

export const openTableBackend = (groups: Groups, idOf: (name: string) => string): Backend => ({
  isRemote: false,
  read: async (held) => withVersion(held),
  async begin({ standalone }) {
    const isStored = ({ ties }: Part) => groups.headOf(idOf(ties.required[0] as string))?.journal !== undefined;
    const unknown = standalone.filter((part) => !isStored(part));
    await groups.read([...new Set(unknown.flatMap(({ ties }) => ties.required.map(idOf)))]);
    return {
      // A resource that another producer creates by a condition can have any id, so its section must be read to learn
      // it.
      referenceOf: (part) => {
        const [{ said }] = part.filed as [Filed];
        return !said.number && !said.preferredId && isStored(part) ? referenceOf(said) : undefined;
      },
      adopt: async () => {},
      async write({ changes }) {
        const lastUpdated = new Date().toISOString();
        return changes.map((change) => {
          const { held, before } = change;
          const lastState = before && withVersion(held);
          Object.assign(held, { version: `${Number(held.version ?? 0) + 1}`, lastUpdated });
          if (held.isDeleted) return { ...change, operation: 'delete', resource: lastState };
          return { ...change, operation: before ? 'update' : 'create', resource: withVersion(held) };
        });
      },
    };
  },
});
