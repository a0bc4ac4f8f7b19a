import type { z } from 'zod';

export interface Action<Schema extends z.ZodType = z.ZodType, Output = unknown> {
  readonly input: Schema;
  run(input: z.output<Schema>): Promise<Output>;
}

export const action = <Schema extends z.ZodType, Output>(
  input: Schema,
  run: (input: z.output<Schema>) => Promise<Output>,
): Action<Schema, Output> => ({ input, run });
