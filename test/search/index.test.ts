import * as fc from 'fast-check';
import { definitionsOf } from '../../lib/search/definitions.ts';
import { explain, matches, parseCriteria, SubscriptionIndex } from '../../lib/search/index.ts';
import { patient } from './cases.ts';

// Few distinct values, so that criteria and resources often meet, and meet at the ends of ranges.
const pick = (...values) => fc.constantFrom(...values);
const join = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));
const some = (item, maxLength = 3) => fc.array(item, { minLength: 1, maxLength });
const partial = (shape) => fc.record(shape, { requiredKeys: [] });

const code = pick('a', 'b', 'c');
const word = pick('an', 'Ann', 'anna', 'Jo-Ann', 'joanna maria', 'ria', 'oanna mari');
const date = pick('2020', '2020-03', '2020-03-31', '2020-03-31T23:59:59Z', '2020-04-01', '2021');
const url = pick('http://x/', 'http://x/a', 'http://x/a/b');
const prefix = pick('', 'eq', 'ne', 'gt', 'lt', 'ge', 'le', 'sa', 'eb', 'ap');
const token = fc.oneof(join(pick('', '|', 's|', 't|'), code), pick('s|', 't|'));
const quantity = join(prefix, pick('1', '1.5', '2', '2.0', '3'), pick('', '', '||mg', '|u|g'));
const list = (key, value) => some(value, 4).map((values) => `${key}=${values.join(',')}`);

const clause = fc.oneof(
  ...['code', 'code:not', 'combo-code', 'combo-code:not'].map((key) => list(key, token)),
  ...['value-string', 'value-string:contains', 'value-string:exact', 'code:text'].map((key) => list(key, word)),
  ...['_source', '_source:below', '_source:above'].map((key) => list(key, url)),
  ...['subject', 'patient'].map((key) => list(key, join(pick('', 'Patient/', 'Group/'), code))),
  list('date', join(prefix, date)),
  join(pick('date='), prefix, date, pick('&date='), prefix, date),
  list('combo-value-quantity', quantity),
  join(pick('combo-value-quantity='), quantity, pick('&combo-value-quantity='), quantity),
  list('combo-code-value-quantity', join(token, pick('$'), quantity)),
  join(pick('date', 'subject', 'value-quantity'), pick(':missing='), pick('true', 'false')),
);
const criteria = fc.oneof(
  { weight: 20, arbitrary: some(clause).map((clauses) => `Observation?${clauses.join('&')}`) },
  pick('[*]', '[Patient,Observation]', 'Observation', 'Patient'),
);

const concept = partial({ coding: some(partial({ system: pick('s', 't'), code, display: word })) });
const valueQuantity = partial({
  value: pick(0.5, 1, 1.5, 2, 2.5, 3),
  comparator: pick(undefined, undefined, '<', '>='),
  system: pick('u'),
  code: pick('mg', 'g'),
});
const observation = partial({
  meta: partial({ source: url }),
  code: concept,
  subject: partial({ reference: join(pick('Patient/', 'Group/'), code) }),
  effectiveDateTime: date,
  effectivePeriod: partial({ start: date, end: date }),
  valueString: word,
  valueQuantity,
  component: some(partial({ code: concept, valueQuantity })),
}).map((fields) => ({ resourceType: 'Observation', ...fields }));

test('the index agrees with a plain evaluation of each subscription, as they come, change and go', async () => {
  const change = fc.tuple(fc.nat(60).map(String), fc.option(criteria, { freq: 4 }));
  const round = fc.tuple(fc.array(change, { maxLength: 60, size: 'max' }), some(observation, 8));
  const seen = { matches: 0, others: 0 };
  await fc.assert(
    fc.property(some(round), (rounds) => {
      const index = new SubscriptionIndex();
      const plain = new Map();
      for (const [changes, resources] of rounds) {
        for (const [id, text] of changes) {
          plain.delete(id);
          if (text) index.add(id, plain.set(id, parseCriteria(text)).get(id), id);
          else index.remove(id);
        }
        expect(index.size).toBe(plain.size);
        for (const resource of resources) {
          const expected = [...plain.keys()].filter((id) => matches(plain.get(id), resource));
          expect(index.match(resource)).toEqual(expected);
          seen.matches += expected.length;
          seen.others += plain.size - expected.length;
        }
      }
    }),
    { seed: 4, numRuns: 200 },
  );
  expect(Math.min(seen.matches, seen.others)).toBeGreaterThan(5000);
});

test('no shape of resource disturbs the other subscriptions', async () => {
  const queries = [...definitionsOf('Observation')].filter(([, { paths, components }]) => paths && !components);
  const texts = [
    'Observation',
    ...queries.map(([name]) => `Observation?${name}:missing=false`),
    'Observation?identifier:of-type=a|b|c&identifier:text=a&patient:identifier=a',
    ...(await fc.sample(criteria, { seed: 4, numRuns: 200 })),
  ];
  const parsed = texts.map((text) => parseCriteria(text));
  const index = new SubscriptionIndex();
  for (const [n, each] of parsed.entries()) index.add(`${n}`, each, n);
  const name = pick(
    ...'code coding system value text type reference start end event repeat origin data toString'.split(' '),
    ...'subject identifier component contained effectivePeriod effectiveTiming valueQuantity valueSampledData'.split(
      ' ',
    ),
  );
  const DEEP_LIST = `${'['.repeat(20_000)}${']'.repeat(20_000)}`;
  const deepened = (fields) => JSON.parse(JSON.stringify(fields).replaceAll('"deep"', DEEP_LIST));
  expect(explain(parsed[0], { resourceType: JSON.parse(DEEP_LIST) }).matches).toBe(false);
  const { odd } = fc.letrec((tie) => ({
    odd: fc.oneof(
      { maxDepth: 4 },
      pick(null, true, 0, '', 'a', '#', '#a', 'deep'),
      fc.array(tie('odd'), { maxLength: 2 }),
      fc.dictionary(name, tie('odd')),
    ),
  }));
  await fc.assert(
    fc.property(fc.dictionary(name, odd), (fields) => {
      const resource = { ...deepened(fields), resourceType: 'Observation' };
      const expected = parsed.flatMap((each, n) => (explain(each, resource).matches ? n : []));
      expect(expected).toContain(0);
      expect(index.match(resource)).toEqual(expected);
    }),
    { seed: 4, numRuns: 100 },
  );
});

test('long lists of alternatives and of pieces are matched once each', () => {
  const many = (make) => Array.from({ length: 2000 }, (_, n) => make(n));
  const index = new SubscriptionIndex();
  const cohort = `Patient?_id=${many((n) => `p${n}`)}&identifier=${many((n) => `i${n}`)}&gender:not=${many((n) => `g${n}`)}`;
  index.add('cohort', parseCriteria(cohort), 'cohort');
  for (const piece of many((n) => `x${n}y`)) index.add(piece, parseCriteria(`Patient?name:contains=${piece}`), piece);
  const resource = patient({
    id: 'p7',
    identifier: [{ value: 'i1' }, { value: 'i2' }],
    name: [{ family: 'Ax12yx3y' }],
  });
  expect(index.match(resource)).toEqual(['cohort', 'x3y', 'x12y']);
  expect(index.match({ ...resource, gender: 'g1999', name: [] })).toEqual([]);
});

test('a deletion without its resource matches only what type and id decide', () => {
  const index = new SubscriptionIndex();
  for (const text of ['Patient', '[*]', 'Patient?_id=a', 'Patient?_id=b', 'Patient?gender:not=male', 'Task'])
    index.add(text, parseCriteria(text), text);
  expect(index.matchIdentity('Patient', 'a')).toEqual(['Patient', '[*]', 'Patient?_id=a']);
});
