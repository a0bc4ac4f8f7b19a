import * as fc from 'fast-check';
import { checkDay, days } from './days.ts';

const { FUZZ_RUNS = 50, FUZZ_SEED = 7 } = process.env;

test('a hospital day gives the right charts, however it is shuffled, repeated, batched and crashed', () =>
  fc.assert(
    fc.asyncProperty(days, (day) => checkDay(day)),
    { seed: Number(FUZZ_SEED), numRuns: Number(FUZZ_RUNS) },
  ));
