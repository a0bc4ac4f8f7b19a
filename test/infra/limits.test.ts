import { statSync } from 'node:fs';
import { from } from 'wardwire';
import { readSettings } from '../../lib/core/settings.ts';
import { resolve, synth } from './support.ts';

const routesOf = (count) => ({
  routes: Object.fromEntries(
    Array.from({ length: count }, (_, index) => [
      `results-of-ward-${index}`,
      from('bundles').to(`hospital.ward-${index}.results`),
    ]),
  ),
});

test("35 routes fit CloudFormation's, Lambda's and IAM's limits, with parameters at their longest", async () => {
  const stacks = synth({}, routesOf(35));
  for (const { file, template } of stacks) {
    expect(statSync(file).size).toBeLessThan(1_000_000);
    expect(Object.keys(template.Parameters).length).toBeLessThan(200);
    expect(Object.keys(template.Outputs).length).toBeLessThan(200);
  }
  const live = await resolve(stacks, {
    AllowedEndpoints: 'x'.repeat(1000),
    FhirServerUrl: 'https://'.padEnd(250, 'x'),
  });
  const longest = (values) => Math.max(...values.map((value) => JSON.stringify(value ?? '').length));
  expect(longest(live.all('AWS::Lambda::Function').map(({ Environment }) => Environment))).toBeLessThan(4096);
  expect(longest(live.all('AWS::IAM::Policy'))).toBeLessThan(10_240);
  const { consumers } = readSettings(['consumers'], live.lambda('api').Environment.Variables);
  expect(consumers).toHaveLength(41);
});

test('more routes than a stack holds stop the synthesis', () => {
  expect(() => synth({}, routesOf(45))).toThrow('split them between two deployments');
});

test("a route's own variables count towards Lambda's 4 kB, in bytes", () => {
  const wordy = from('bundles')
    .to('out')
    .with({ variables: { NOTE: 'é'.repeat(1800) } });
  expect(() => synth({}, { routes: { wordy } })).toThrow("wordy: its settings pass Lambda's 4 kB");
});
