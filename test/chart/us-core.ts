// Charts under the profile `us-core`, as a subscriber has them. `fhir` is a server to store on, which must then agree.
import { toRecord, unique } from '../pipeline/store/messages.ts';
import { storePipeline } from '../pipeline/store/pipeline.ts';
import { danglingIn, mirrorOf } from './subscriber.ts';
import { obr, obx, pid, pv1 } from './ward.ts';

const config = { feeds: { CORE: { profile: 'us-core' } } };

export const claimOf = ({ meta }) => meta?.profile?.map((url) => url.replace(/.*us-core-/, '')).join();

const half = (code) => (value, status, fields) => obx(code, value, status, { 2: 'NM', 6: 'mmHg', ...fields });
export const [systolic, diastolic] = [half('8480-6'), half('8462-4')];
const DAY = { 14: '20240531' };
const at = (time) => ({ 14: `20240531${time}+0000` });

export const pressureOf = ({ component, valueQuantity, status }) =>
  `${(component ?? [{ valueQuantity }]).map((each) => each.valueQuantity?.value ?? '-').join('/')} ${status}`;

/** A message is its type and its segments. The sender CORE has the profile, and PLAIN does not. */
const adt = (from, ...segments) => [`ADT^A08@${from}`, 'EVN|A08', ...segments];
const oru = (status, ...results) => ['ORU^R01@CORE', pid(), obr({ 25: status }), ...results];
const before = ([type, ...segments]) => [type.replace('CORE', 'PLAIN'), ...segments];

const FIRST = oru('F', systolic(120, 'F'), diastolic(80, 'F'));
const TWO = oru(
  'F',
  ...[systolic(120, 'F', { 4: 1 }), systolic(150, 'F', { 4: 2 })],
  ...[diastolic(95, 'F', { 4: 2 }), diastolic(80, 'F', { 4: 1 })],
);

const PRESSURES = {
  'two halves': [[FIRST], '120/80 final'],
  'a corrected systolic': [[FIRST, oru('C', systolic(130, 'C'))], '130/80 corrected'],
  'a corrected diastolic': [[FIRST, oru('C', diastolic(85, 'C'))], '120/85 corrected'],
  'a correction that gives no time': [
    [FIRST, ['ORU^R01@CORE', pid(), obr({ 7: '', 25: 'C' }), systolic(130, 'C')]],
    '130/80 corrected',
  ],
  'a withdrawn systolic': [[FIRST, oru('C', systolic(120, 'W'))], '-/80 corrected'],
  'a withdrawn diastolic': [[FIRST, oru('C', diastolic('', 'D'))], '120/- corrected'],
  'both withdrawn in turn': [[FIRST, oru('C', systolic(120, 'W')), oru('C', diastolic(80, 'W'))]],
  'a withdrawn report': [[FIRST, oru('W')]],
  'a withdrawn half that comes back': [
    [FIRST, oru('C', systolic(120, 'W')), oru('C', systolic(125, 'C'))],
    '125/80 corrected',
  ],
  'one half final': [
    [oru('P', systolic(120, 'P'), diastolic(80, 'P')), oru('P', systolic(121, 'F'))],
    '121/80 preliminary',
  ],
  'both made final without values': [
    [oru('P', systolic(120, 'P'), diastolic(80, 'P')), oru('F', systolic('', 'U'), diastolic('', 'U'))],
    '120/80 final',
  ],
  'halves in two messages': [[oru('P', diastolic(80, 'F')), oru('F', systolic(120, 'F'))], '120/80 final'],
  'readings with sub-ids': [[TWO], '120/80 final', '150/95 final'],
  'corrections to a half of each': [
    [TWO, oru('C', systolic(125, 'C', { 4: 1 }), diastolic(99, 'C', { 4: 2 }))],
    '125/80 corrected',
    '150/99 corrected',
  ],
  'readings with times, of which one is corrected': [
    [
      oru(
        'F',
        ...['0800', '0900'].flatMap((time, more) => [
          systolic(120 + more, 'F', at(time)),
          diastolic(80 + more, 'F', at(time)),
        ]),
      ),
      oru('C', diastolic(70, 'C', at('0900'))),
    ],
    '120/80 final',
    '121/70 corrected',
  ],
  'readings that take turns': [
    [oru('F', systolic(120, 'F'), diastolic(80, 'F'), systolic(150, 'F'), diastolic(95, 'F'))],
    '120/80 final',
    '150/95 final',
  ],
  'a new systolic with no time of day': [
    [
      adt('CORE', pid(), pv1(), systolic(120, 'F', DAY), diastolic(80, 'F', DAY)),
      adt('CORE', pid(), pv1(), systolic(150, 'F', DAY)),
    ],
    ...['-/80 final', '150/- final'],
  ],
  'a new reading with no time of day': [
    [120, 150].map((value) => adt('CORE', pid(), pv1(), systolic(value, 'F', DAY), diastolic(value - 40, 'F', DAY))),
    '150/110 final',
  ],
  'a partner in doubt': [
    [oru('F', systolic(120, 'F'), systolic(150, 'F'), diastolic(95, 'F'))],
    ...['-/95 final', '120/- final', '150/- final'],
  ],
  'a report that fills up half by half': [
    [oru('P', systolic(120, 'P')), oru('P', systolic(120, 'P'), diastolic(80, 'P'), systolic(150, 'P'))],
    ...['-/80 preliminary', '120/- preliminary', '150/- preliminary'],
  ],
  'a series in one report': [
    [
      oru('F', systolic(120, 'F', at('0800')), diastolic(80, 'F', at('0800'))),
      oru('F', systolic(150, 'F', at('0900')), diastolic(80, 'F', at('0900'))),
    ],
    '120/80 final',
    '150/80 final',
  ],
  'a series in a report that is still open, with one half unchanged': [
    [
      oru('P', systolic(120, 'F', at('0800')), diastolic(80, 'F', at('0800'))),
      oru('P', systolic(150, 'F', at('0900')), diastolic(80, 'F', at('0900'))),
    ],
    '120/80 final',
    '150/80 final',
  ],
  'one half moved to another time': [
    [FIRST, oru('C', systolic(120, 'C', at('0900')))],
    '-/80 final',
    '120/- corrected',
  ],
  'and then the other': [
    [FIRST, oru('C', systolic(120, 'C', at('0900'))), oru('C', diastolic(80, 'C', at('0900')))],
    '120/80 corrected',
  ],
  'outside an order': [
    [
      adt('CORE', pid(), pv1(), systolic(120, 'F', at('0800')), diastolic(80, 'F', at('0800'))),
      adt('CORE', pid(), pv1(), diastolic(85, 'C', at('0800'))),
    ],
    '120/85 corrected',
  ],
  'the profile comes between a reading and its correction': [
    [before(FIRST), oru('C', diastolic(85, 'C'))],
    '120/85 corrected',
  ],
  'the profile comes before a withdrawal': [[before(FIRST), oru('C', systolic(120, 'W'))], '-/80 corrected'],
  'the profile comes before a resending': [[before(FIRST), FIRST], '120/80 final'],
  'the profile goes before a correction': [[FIRST, before(oru('C', systolic(130, 'C')))], '130/80 corrected'],
};

export const usCoreCharts = (fhir) => {
  const open = () => {
    const prefix = `${unique()}-`;
    const pipeline = storePipeline(fhir?.url);
    const toHl7 = ([type, ...segments], hour) => {
      const [name, from] = type.split('@');
      const header = `MSH|^~\\&|EHR|${from}|||20240601${hour + 10}00+0000||${name}|#${hour}|P|2.5.1`;
      return [header, ...segments].join('\r').replaceAll('#', prefix);
    };
    const held = (type) => mirrorOf(pipeline.outputs()).filter(({ resourceType }) => !type || resourceType === type);
    let count = 0;
    const store = async (...records) => {
      for (const record of records) await pipeline.send(record);
      expect(pipeline.errors()).toEqual([]);
    };
    const send = (...messages) => store(...messages.map((each) => toRecord(toHl7(each, count++), { config })));
    /** The only resource of a type. A server must have the same claim as the subscriber. */
    const the = async (type) => {
      expect(held(type)).toHaveLength(1);
      const [resource] = held(type);
      if (fhir) expect(claimOf(await fhir.send('GET', `${type}/${resource.id}`))).toBe(claimOf(resource));
      return resource;
    };
    return { toHl7, store, send, held, the };
  };

  const standing = (held) => held('Observation').filter(({ status }) => status !== 'entered-in-error');

  describe.each(Object.entries(PRESSURES))('blood pressure: %s', (_, [messages, ...expected]) =>
    test.each([
      ['in order', (records) => records],
      ['backwards', (records) => records.toReversed()],
      ['twice', (records) => [...records, ...records]],
    ])('%s', async (_order, arrange) => {
      const { toHl7, store, held } = open();
      await store(...arrange(messages.map((each, hour) => toRecord(toHl7(each, hour), { config }))));
      expect(standing(held).map(pressureOf).sort()).toEqual(expected);
      for (const each of standing(held)) expect(claimOf(each)).toBe('blood-pressure');
      for (const { result = [] } of expected.length ? held('DiagnosticReport') : [])
        expect(result.map(({ reference }) => reference).sort()).toEqual(
          standing(held)
            .map(({ id }) => `Observation/${id}`)
            .sort(),
        );
      if (!fhir) expect(danglingIn(held())).toEqual([]);
    }),
  );

  test('reprocessing with the profile joins a reading, and reprocessing without parts it again', async () => {
    const { toHl7, store, held } = open();
    const hl7 = toHl7(FIRST, 0);
    const again = (options, time) => {
      const record = toRecord(hl7, options);
      return {
        ...record,
        headers: { ...record.headers, 'wardwire-reprocess': 'tell', 'wardwire-converted': `${time}` },
      };
    };
    await store(toRecord(hl7), again({ config }, 1));
    const [reading, ...others] = standing(held);
    expect([pressureOf(reading), others]).toEqual(['120/80 final', []]);
    const duplicates = held('Observation').flatMap(({ extension = [] }) =>
      extension.map((each) => each.valueReference.reference),
    );
    expect(duplicates).toEqual([`Observation/${reading.id}`, `Observation/${reading.id}`]);
    await store(again({}, 2));
    expect(standing(held).map(pressureOf).sort()).toEqual(['120 final', '80 final']);
    expect(standing(held).map(claimOf)).toEqual([undefined, undefined]);
  });

  test('a claim comes and goes with the merged resource, whichever feed updates it', async () => {
    const { send, the } = open();
    const living = (from, state) => adt(from, pid('A', { 11: `1 Elm St^^Salem^${state}` }));
    for (const [message, claim] of [
      [living('PLAIN', 'OR'), undefined],
      [living('CORE', 'OR'), 'patient'],
      [living('PLAIN', 'Oregon'), undefined],
      // This message alone meets the profile, and the chart does not.
      [adt('CORE', pid('A', { 5: 'Hart^Ada' })), undefined],
      [living('PLAIN', 'WA'), 'patient'],
    ]) {
      await send(message);
      expect(claimOf(await the('Patient'))).toBe(claim);
    }
  });

  test('a document claims once it has content, however long, and a change of its status keeps its type', async () => {
    const { send, the } = open();
    const mdm = (trigger, type, ...rest) => [
      `MDM^${trigger}@CORE`,
      pid(),
      `TXA|1|${type}||||||||||#D^EAST|||||AU`,
      ...rest,
    ];
    await send(mdm('T01', 'DS'));
    expect(claimOf(await the('DocumentReference'))).toBeUndefined();
    await send(mdm('T04', 'DS', `OBX|1|TX|||${'Went home. '.repeat(30_000)}||||||F`), mdm('T03', ''));
    const document = await the('DocumentReference');
    expect([claimOf(document), document.type.coding.at(-1).code]).toEqual(['documentreference', '18842-5']);
  });

  test('a filler never replaces a stored value, and comes back where a value is cleared', async () => {
    const { send, the } = open();
    await send(adt('PLAIN', pid(), pv1({ 4: 'E' })), adt('CORE', pid('A', { 5: '', 8: '' }), pv1()));
    expect(await the('Patient')).toMatchObject({ gender: 'female', name: [{ family: 'Vale' }] });
    expect((await the('Encounter')).type).toMatchObject([{ coding: [{ code: 'E' }] }]);
    await send(adt('PLAIN', pid('A', { 8: '""' })));
    const patient = await the('Patient');
    expect([claimOf(patient), patient.gender]).toEqual(['patient', 'unknown']);
  });

  test('race follows a feed without the profile, and goes when it is cleared', async () => {
    const { send, the } = open();
    const race = async () =>
      (await the('Patient')).extension?.find(({ url }) => url.endsWith('us-core-race'))?.extension.at(-1);
    await send(adt('CORE', pid('A', { 10: '2106-3' })), adt('PLAIN', pid('A', { 10: '2028-9' })));
    expect(await race()).toEqual({ url: 'text', valueString: 'Asian' });
    await send(adt('PLAIN', pid('A', { 10: '""' })));
    expect(await race()).toBeUndefined();
  });

  test('a Provenance names what its message stated, and no order that an ORC did not find', async () => {
    const { send, held, the } = open();
    await send(['ORM^O01@CORE', pid(), 'ORC|CA|#P9^EAST'], FIRST);
    const [report, reading] = [await the('DiagnosticReport'), await the('Observation')];
    expect(held('Provenance').map(({ target }) => target.slice(1).map(({ reference }) => reference))).toEqual([
      [],
      [`DiagnosticReport/${report.id}`, `Observation/${reading.id}`],
    ]);
  });

  if (!fhir) return;

  test("another client's value beats a filler, and its edit can cost the claim", async () => {
    const { send, the } = open();
    await send(adt('PLAIN', pid('A', { 8: '' })));
    const { id } = await the('Patient');
    const edit = async (change) =>
      fhir.send('PUT', `Patient/${id}`, { ...(await fhir.send('GET', `Patient/${id}`)), ...change });
    await edit({ gender: 'female' });
    await send(adt('CORE', pid('A', { 8: '' })));
    expect([claimOf(await the('Patient')), (await the('Patient')).gender]).toEqual(['patient', 'female']);
    await edit({ address: [{ state: 'Oregon' }] });
    await send(adt('CORE', pid('A', { 5: 'Hart^Ada', 8: '' })));
    expect(claimOf(await the('Patient'))).toBeUndefined();
  });
};
