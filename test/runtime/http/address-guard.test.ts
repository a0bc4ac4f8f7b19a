// The decision alone: nothing here connects.
import { createAddressGuard } from '../../../lib/runtime/http/address-guard.ts';

const isAllowed = (url, allowed = [], resolved = undefined) => !createAddressGuard(allowed)(new URL(url), resolved);

test.each([
  'http://clinic.example',
  'https://localhost.',
  'https://10.1.2.3',
  'https://2130706433',
  'https://169.254.1.1',
  'https://100.64.0.1',
  'https://0.0.0.0',
  'https://[::1]',
  'https://[::ffff:10.0.0.1]',
  'https://[64:ff9b::a00:1]',
  'https://[fd00::1]',
  'https://[fe80::1]',
])('%s is refused by default', (url) => expect(isAllowed(url)).toBe(false));

test('a name is judged by the address that it leads to', () => {
  const verdicts = ['11.0.0.1', '2600::1', '192.168.0.1'].map((address) => isAllowed('https://a.example', [], address));
  expect(verdicts).toEqual([true, true, false]);
});

test.each([
  ['http://ehr.ward.example', '192.168.0.1', true],
  ['http://lab.example', '192.168.0.1', true],
  ['http://other.example', '10.2.3.4', true],
  ['http://backward.example', '192.168.0.1', false],
  ['http://other.example', '11.0.0.1', false],
  ['https://other.example', '10.3.0.1', false],
])('with a list, %s at %s is allowed: %s', (url, address, expected) =>
  expect(isAllowed(url, ['*.ward.example', 'LAB.example', '10.2.0.0/16'], address)).toBe(expected),
);

test.each(['10.0.0.0/', '10.0.0.0/33', 'https://lab.example'])('%s is no entry', (entry) =>
  expect(() => createAddressGuard([entry])).toThrow('Allowed endpoints are'),
);
