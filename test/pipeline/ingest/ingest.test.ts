import { createConverter } from '../../../lib/convert/converter.ts';
import { ingest } from '../../../lib/pipeline/ingest/ingest.ts';
import { brokenMessage, labResult } from '../../support/messages.ts';

const converter = createConverter({ timezone: 'UTC' });
const keyOf = (text) => ingest(converter, 'in', Buffer.from(text, 'latin1')).record.key;

test("a message in the wrong charset keeps its patient's key", () => {
  expect(keyOf(labResult({ patient: '7', number: 1, more: ['NTE|1||Hämolyse'] }))).toBe('WARD|7');
});

test('a message with no readable patient is keyed by its feed', () => {
  expect(keyOf(brokenMessage(1))).toBe('feed:WARD');
  expect(keyOf(`${brokenMessage(1)}a wrapped line`)).toBe('feed:WARD');
});

test.each([999, 2000, 1_000_000])('an identifier or feed name of %i characters gives a short key', (length) => {
  const long = '9'.repeat(length);
  for (const message of [labResult({ patient: long, number: 1 }), brokenMessage(1).replace('WARD', long)])
    expect(keyOf(message).length).toBeLessThanOrEqual('feed:'.length + 1000);
});
