// What an entry of the tables in pipeline.ts can say.
import type { TuningName } from '../../core/parameters.ts';

export interface TopicDefinition {
  /** Its name, unless a deployment gives it a prefix or another name. */
  readonly name: string;
  /** Its records are changes to resources, and no longer whole messages. */
  readonly carriesEvents?: boolean;
  /** It also gets the ticks that wake parked deliveries, which do not count as traffic. */
  readonly carriesTicks?: boolean;
  /** No route may write to it. */
  readonly isInternal?: boolean;
}

export type ItemAction =
  | 'GetItem'
  | 'PutItem'
  | 'UpdateItem'
  | 'DeleteItem'
  | 'Query'
  | 'BatchGetItem'
  | 'BatchWriteItem'
  | 'ConditionCheckItem';
export type ObjectAction = 'GetObject' | 'PutObject' | 'DeleteObject';

/** Something besides its topics that a stage works on. It gets the settings, permissions and network access for it. */
export type Resource =
  | 'charts'
  | 'fhirServer'
  | 'subscribers'
  | 'alerts'
  /** The table's items whose key starts with this. */
  | { readonly items: string; readonly actions: readonly ItemAction[] }
  /** The archive's objects under this prefix. */
  | { readonly objects: string; readonly actions: readonly ObjectAction[] };

export interface StageDefinition<Role extends string> {
  readonly description: string;
  /** A stage that reads `errors` reads the routes' own error topics too, and writes to no topic at all. */
  readonly reads: Role;
  /** Besides `errors` and `audit`. */
  readonly writes?: readonly Role[];
  readonly uses?: readonly Resource[];
  /** The defaults of its parameters, where they differ from the usual ones. */
  readonly tuning?: Partial<Record<TuningName, number>>;
  /** It passes on only some of its records, so a route that leads back to it need not loop without end. */
  readonly filters?: boolean;
  /** `wardwire dev` prints only its failures, and no line for each record. */
  readonly isQuiet?: boolean;
  /** When it begins at the deployment's `startingPosition`. Otherwise it begins at the earliest record. */
  readonly takesStartingPosition?: 'always' | 'on an existing topic';
  /**
   * It takes over the slow work of this earlier stage, and shares that stage's Kafka user, parameters, `writes` and
   * `uses`. Its own `tuning` is fixed.
   */
  readonly slowPathOf?: string;
}
