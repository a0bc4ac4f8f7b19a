import { jest } from '@jest/globals';
import { flushMetrics } from '../../lib/core/telemetry.ts';

/** Call it at the top of a test file. It gives a function that sums what the test has flushed of a metric. */
export const watchMetrics = () => {
  let lines;
  let spy;
  beforeEach(() => {
    spy = jest.spyOn(process.stdout, 'write').mockImplementation((line) => lines.push(`${line}`) > 0);
    lines = [];
    flushMetrics();
    lines = [];
  });
  afterEach(() => spy.mockRestore());
  return (name) =>
    lines.filter((line) => line.includes('"_aws"')).reduce((sum, line) => sum + (JSON.parse(line)[name] ?? 0), 0);
};
