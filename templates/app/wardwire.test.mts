import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createMemoryPipeline } from 'wardwire/testing';

// String.raw keeps the backslash in MSH-2.
const result = String.raw`MSH|^~\&|LAB|GENERAL|||20260105091500||ORU^R01|M1|P|2.5.1
PID|1||12345^^^GENERAL^MR||Doe^Jane||19800101|F
OBR|1||L1001^LAB|2345-7^Glucose^LN|||20260105083000||||||||||||||||||F
OBX|1|NM|2345-7^Glucose^LN||212|mg/dL^^UCUM|70-99|H|||F`;

test('a high glucose reaches the chart and its subscriber', async () => {
  // It reads wardwire.config.ts.
  const pipeline = await createMemoryPipeline({
    timezone: 'America/Chicago',
    subscriptions: [{ id: 'high-glucose', criteria: 'Observation?code=2345-7&value-quantity=gt200' }],
  });

  const { errors, matches } = await pipeline.send(result);

  assert.deepEqual(errors, []);
  assert.equal(pipeline.chart('12345').all('Observation')[0]?.valueQuantity?.value, 212);
  assert.equal(matches[0]?.subscription, 'high-glucose');
});
