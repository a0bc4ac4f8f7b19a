// The table always has what the messages said. The resources that come of it are kept in the table too, or on a server.
import type { Chart, Revision } from '../../chart/chart.ts';
import type { Part, Ties } from '../../chart/parts.ts';
import type { Filed } from '../../chart/read.ts';
import type { Held } from '../../chart/section.ts';
import { referenceOf } from '../../chart/statement.ts';
import type { Resource } from '../../fhir/resource.ts';
import { type Written, withVersion } from './events.ts';
import type { Groups } from './groups.ts';
import type { Job } from './job.ts';

/** What a message has done to a chart. A repeat is of a message that the chart had already. */
export type Outcome = Pick<Revision, 'changes' | 'named'> & { readonly isRepeat?: boolean };

/** A place's part in storing one message. */
export interface Placement {
  /** The reference of what a part only mentions, where it is known that its first event is on its way. */
  referenceOf(mention: Part): string | undefined;
  /** Brings into the chart what the place has already. `enter` locks the part's group, with further ties. */
  adopt(part: Part, enter: (more?: Ties) => Promise<Chart>): Promise<void>;
  /** Gives each changed resource its version. */
  write(outcome: Outcome, chart: Chart): Promise<Written[]>;
}

export interface Place {
  /** Where writes show at once, each message is committed by itself. */
  readonly isRemote: boolean;
  begin(job: Job): Promise<Placement>;
  /** The newest state. Unset where there is none. */
  read(held: Held): Promise<Resource | undefined>;
}

export const openTablePlace = (groups: Groups, idOf: (name: string) => string): Place => ({
  isRemote: false,
  read: async (held) => withVersion(held),
  async begin({ standalone }) {
    const isStored = ({ ties }: Part) => groups.headOf(idOf(ties.required[0] as string))?.journal !== undefined;
    const unknown = standalone.filter((part) => !isStored(part));
    await groups.read([...new Set(unknown.flatMap(({ ties }) => ties.required.map(idOf)))]);
    return {
      // What another producer asks for by a condition can have any id, which only its section knows.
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
