import { UsageError } from '../../core/errors.ts';
import type { RouteDefinition, SenderDefinition } from './definition.ts';

export interface RoutesConfig {
  /** By name: each made with `from(...)`, or with `sendTo(...)` for one that only sends. */
  readonly routes?: Readonly<Record<string, { readonly definition: RouteDefinition | SenderDefinition }>>;
}

export const routeNamed = ({ routes }: RoutesConfig, name: string): RouteDefinition => {
  const definition = routes?.[name]?.definition;
  if (definition?.kind === 'route') return definition;
  throw new UsageError(`The bundled configuration has no route ${name}. Declare it in the file, under no condition`);
};
