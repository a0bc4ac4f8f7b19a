import { hash } from 'node:crypto';
import { DICTIONARY } from '../../../lib/pipeline/store/dictionary.ts';

// Other tests write and read with the same dictionary, so they would pass after a change that corrupts stored charts.
test('the compression dictionary of format 1 never changes', () => {
  expect(hash('sha256', DICTIONARY)).toBe('f8ab2c151dcfbb209b970052c859bb4be7d4a6227a5125d76e8b780503c8e14a');
});
