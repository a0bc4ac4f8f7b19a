import * as fc from 'fast-check';
import { formatBlock, formatTable, printable } from '../../../lib/tools/text/terminal.ts';
import { parsePeriod } from '../../../lib/tools/text/time.ts';
import { describeMessage } from '../../../lib/tools/text/views.ts';

test("a feed's key is not shown as a patient", () => {
  expect([{ key: 'feed:WARD' }, { key: 'WARD|7' }].map(describeMessage)).toEqual(['', 'patient WARD|7']);
});

test('text from a message cannot steer the terminal, or start a line of its own', () => {
  expect(printable('a\x1B[2J\x9Bb\u202E\né')).toBe('a\\u001b[2J\\u009bb\\u202e\\u000aé');
  expect(formatBlock('MSH|\x07\r\nSent 1 message.')).toBe('    MSH|\\u0007\n    Sent 1 message.');
  expect(
    formatTable(
      ['NAME', 'COUNT'],
      [
        ['a\nb', 1200],
        [undefined, 3],
      ],
    ).split('\n'),
  ).toEqual(['NAME      COUNT', 'a\\u000ab  1,200', '-             3']);
});

test('escaped JSON parses to the same text', () =>
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (text) => JSON.parse(printable(JSON.stringify(text))) === text),
    { seed: 1, examples: [['\\\x7F\u2028']] },
  ));

test('a time is an age, or a date with any offset', () => {
  expect(parsePeriod({ since: '2026-03-01 08:30-0600', until: '2026-03-02t00:00:01z' })).toEqual({
    since: Date.UTC(2026, 2, 1, 14, 30),
    until: Date.UTC(2026, 2, 2, 0, 0, 1),
  });
  expect(parsePeriod({ since: '2026-03-01' }).since).toBe(new Date(2026, 2, 1).getTime());
  const before = Date.now();
  const now = parsePeriod({ since: '1.5H' }).since + 5_400_000;
  expect(now >= before && now <= Date.now()).toBe(true);
});

test.each(['yesterday', '2026-02-30', '2026-03-01T25:00', '03/01/2026', '5', ''])(
  '"%s" is refused as a time',
  (since) => {
    expect(() => parsePeriod({ since })).toThrow(/is not a time/);
  },
);

test('a period that ends before it begins is refused', () => {
  expect(() => parsePeriod({ since: '1h', until: '2h' })).toThrow(/earlier/);
});
