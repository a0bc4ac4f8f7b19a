import { describeSafely } from '../../lib/core/errors.ts';
import { readSettings, toEnvironment } from '../../lib/core/settings.ts';

test('settings go through the environment, and an empty parameter is unset', () => {
  const environment = toEnvironment({
    concurrency: '7.5',
    fhirServerUrl: '',
    producer: undefined,
    allowedEndpoints: 'a.test, 10.0.0.0/8',
  });
  expect(Object.keys(environment)).not.toContain('WARDWIRE_PRODUCER');
  expect(readSettings(['concurrency', 'fhirServerUrl', 'allowedEndpoints'], environment)).toEqual({
    concurrency: 8,
    allowedEndpoints: ['a.test', '10.0.0.0/8'],
  });
});

test('every wrong setting is named at once', () => {
  expect(() =>
    readSettings(['table', 'concurrency', 'topics'], { WARDWIRE_CONCURRENCY: '0', WARDWIRE_TOPICS: '{' }),
  ).toThrow(/WARDWIRE_TABLE.*WARDWIRE_CONCURRENCY.*WARDWIRE_TOPICS: it is not JSON/);
});

test("a foreign error's message is never described", () => {
  const described = describeSafely(new SyntaxError('Unexpected "Vale"\n    at Vale.ts:1:1'));
  expect(described).toMatch(/^SyntaxError at .*settings\.test\.ts/);
  expect(described).not.toContain('Vale');
});
