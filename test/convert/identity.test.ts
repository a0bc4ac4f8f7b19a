import { adt, extensionValues, lines, MSH, OBX, oru, PID, PV1, read, refusal, segment } from './kit.ts';

const patientOf = (identifiers, sender = 'MERCY') =>
  read(lines(MSH('ADT^A08', { 4: sender }), PID({ 3: identifiers })));
const mr = (number) => `${number}^^^MERCY^MR`;

describe('patients', () => {
  test.each([
    ['from two senders without an authority', ['5501', 'NORTH'], ['5501', 'SOUTH']],
    ['from two senders under a generic authority', ['5501^^^MRN', 'NORTH'], ['5501^^^MRN', 'SOUTH']],
    ['from two authorities', ['5501^^^NORTH'], ['5501^^^SOUTH']],
    ['from namesakes with different OIDs', ['5501^^^GEN&1.2.3&ISO'], ['5501^^^GEN&1.2.4&ISO']],
    ['from two series of one authority', ['5501^^^MERCY^MR'], ['5501^^^MERCY^PI']],
  ])('one number %s is two patients', (_, one, other) =>
    expect(patientOf(...one).url('Patient')).not.toBe(patientOf(...other).url('Patient')),
  );

  test('the record number is the identity, whoever sends it and in whatever order', () => {
    const outs = [
      patientOf(mr(81)),
      patientOf(`9^^^SSA^SS~${mr(81)}~3^^^A^PI`, 'LAB'),
      patientOf(`81^^^MERCY~""^^^GOV^MR~UNKNOWN^^^A^MR`),
    ];
    expect(new Set(outs.map((out) => `${out.url('Patient')} ${out.key}`)).size).toBe(1);
    expect(outs[0].key).toBe('MERCY|81');
    expect(outs[2].one('Patient').identifier).toHaveLength(1);
  });

  test.each(['MC', 'MA', 'SN'])(
    'a card of type %s, which a family can share, is the identity only when alone',
    (type) => {
      const [card, licence] = [`1^^^AAA^${type}`, '9^^^STATE^DL'];
      const out = patientOf(`${card}~${licence}`);
      expect(out.url('Patient')).toBe(patientOf(licence).url('Patient'));
      expect(extensionValues(out.entry('Patient'), 'formerly')).toEqual([patientOf(card).url('Patient')]);
    },
  );

  test('other record numbers are marked, but not a card or a number with no type', () => {
    const out = patientOf(`${mr(81)}~3^^^LAB^PI~4^^^CMS^MC~5^^^OTHER`);
    expect(extensionValues(out.entry('Patient'), 'record-number').map(({ value }) => value)).toEqual(['3']);
    expect(extensionValues(out.entry('Patient'), 'formerly')).toEqual([]);
    expect(out.bundle.meta.tag).toEqual([{ system: 'https://wardwire.dev/fhir/CodeSystem/bundle-format', code: '2' }]);
  });

  test('an identity never changes between releases', () =>
    expect(patientOf(mr(81)).url('Patient')).toBe('urn:uuid:df587934-7d46-818f-ad66-02c5ac65629c'));

  test.each(['', '""', '^^^MERCY^MR', 'UNKNOWN', '0000', '999-99-9999^^^^SS'])('PID-3 "%s" is refused', (identifiers) =>
    expect(refusal(adt('A08', PID({ 3: identifiers }))).position).toBe('PID-3'),
  );

  test('a number from an unnamed sender holds only with its birth date, and is refused without one', () => {
    const born = (date) => lines(MSH('ADT^A08', { 3: '', 4: '' }), PID({ 3: '5501', 7: date }));
    expect(read(born('19710203')).url('Patient')).not.toBe(read(born('19800101')).url('Patient'));
    expect(refusal(born('')).code).toBe('HL7_NO_AUTHORITY');
  });

  test('a search cannot be steered by an identifier', () => {
    const { url } = patientOf('1,2\\F\\3\\T\\_id=4^^^A&1.2.3&ISO').entry('Patient').request;
    expect([...new URL(url, 'http://localhost').searchParams]).toEqual([
      ['identifier', 'urn:oid:1.2.3|1\\,2\\|3&_id=4'],
    ]);
  });

  test('a result finds the patient by the search that an admission writes by', () => {
    const { ifNoneExist } = read(oru(OBX())).entry('Patient').request;
    expect(read(adt('A01', PID())).entry('Patient').request.url).toBe(`Patient?${ifNoneExist}`);
  });
});

describe('visits', () => {
  const visitOf = (number, fields, pid = {}) =>
    read(adt('A08', PID({ 3: mr(number), ...pid }), PV1(fields))).url('Encounter');

  test('a visit number outlives a merge, unless it only counts', () => {
    expect(visitOf(1, {})).toBe(visitOf(2, {}));
    expect(visitOf(1, { 19: '3' })).not.toBe(visitOf(2, { 19: '3' }));
  });

  test('without a number, the account or the admission tells visits apart', () => {
    expect(visitOf(1, { 19: '' }, { 18: 'AC1' })).toBe(visitOf(1, { 19: '', 44: '' }, { 18: 'AC1' }));
    expect(new Set([visitOf(1, { 19: '' }), visitOf(2, { 19: '' }), visitOf(1, { 19: '', 44: '20250101' })]).size).toBe(
      3,
    );
  });
});

describe('merges', () => {
  const linksIn = (out) =>
    out
      .all('Patient')
      .map(({ identifier, active, link = [] }) =>
        [identifier[0].value, active, ...link.map(({ type, other }) => `${type} ${other.identifier.value}`)].join(' '),
      );
  const merge = (survivor, retired) => [PID({ 3: mr(survivor) }), `MRG|${mr(retired)}`];

  test.each(['A18', 'A30', 'A34', 'A36', 'A39', 'A40', 'A47'])(
    '%s retires the MRG patient into the PID patient',
    (trigger) => {
      const out = read(adt(trigger, ...merge('K1', 'K2')));
      expect(linksIn(out)).toEqual(['K1 true replaces K2', 'K2 false replaced-by K1']);
      expect([out.key, out.url(out.all('Patient')[1])]).toEqual(['MERCY|K1', patientOf(mr('K2')).url('Patient')]);
    },
  );

  test('a reversed merge turns both around', () =>
    expect(linksIn(read(adt('A40', ...merge('K2', 'K1'))))).toEqual([
      'K2 true replaces K1',
      'K1 false replaced-by K2',
    ]));

  test('pairs, chains and several merges into one patient stay apart', () => {
    const out = read(adt('A40', ...merge('B', 'A'), ...merge('C', 'B'), ...merge('C', 'D'), ...merge('Y', 'X')));
    expect(linksIn(out).sort()).toEqual([
      'A false replaced-by B',
      'B false replaces A replaced-by C',
      'C true replaces B replaces D',
      'D false replaced-by C',
      'X false replaced-by Y',
      'Y true replaces X',
    ]);
  });

  test("a bare MRG-1 has the survivor's authority, and leaves the survivor's identifiers", () => {
    const out = read(adt('A40', PID({ 3: `${mr('K1')}~${mr('K2')}` }), 'MRG|K2'));
    expect(out.all('Patient').map(({ identifier }) => identifier.length)).toEqual([1, 1]);
    expect(out.url(out.all('Patient')[1])).toBe(patientOf(mr('K2')).url('Patient'));
  });

  test('the retired number is never chosen as the survivor, though PID-3 still lists it', () =>
    expect(linksIn(read(adt('A40', PID({ 3: `${mr('K2')}~${mr('K1')}` }), `MRG|${mr('K1')}`)))).toEqual([
      'K2 true replaces K1',
      'K1 false replaced-by K2',
    ]));

  test.each([
    ['into itself', merge('K1', 'K1')],
    ['in a circle', [...merge('K1', 'K2'), ...merge('K2', 'K1')]],
    ['into two patients', [...merge('K1', 'K2'), ...merge('K3', 'K2')]],
    ['of nobody', [PID(), 'MRG|']],
    ['without MRG', [PID()]],
  ])('a merge %s is refused', (_, segments) => expect(refusal(adt('A40', ...segments)).message).toMatch(/MRG/));

  test('A47 on another identifier retires nobody', () => {
    const out = read(adt('A47', PID({ 3: `${mr('K1')}~22^^^GOV^NI` }), 'MRG|11^^^GOV^NI'));
    expect(out.cleared('Patient')).toEqual(['identifier[value=11]']);
  });

  test('A24 links two patients, and A37 unlinks just those', () => {
    const pair = [PID({ 3: mr('K1') }), PID({ 3: mr('K2') })];
    expect(linksIn(read(adt('A24', ...pair)))).toEqual(['K1  seealso K2', 'K2  seealso K1']);
    const out = read(adt('A37', ...pair));
    expect(out.all('Patient').map(out.cleared)).toEqual(
      ['K2', 'K1'].map((other) => [`link[other=https://wardwire.dev/fhir/sid/MERCY|${other}]`]),
    );
  });

  test.each(['A35', 'A36', 'A41', 'A49'])('%s retires the MRG account', (trigger) => {
    const out = read(adt(trigger, PID({ 18: 'AC1^^^MERCY' }), segment('MRG', { 1: mr('K2'), 3: 'AC2' })));
    const [kept, retired] = out.all('Account');
    expect([kept.status, retired.status, retired.identifier[0].value]).toEqual(['active', 'inactive', 'AC2']);
    expect(extensionValues(retired, 'replaced-by').map(out.follow)).toEqual([kept]);
    expect(out.all('Patient')).toHaveLength(trigger === 'A36' ? 2 : 1);
  });

  test('A44 moves an account and leaves its former patient alone', () => {
    const out = read(adt('A44', PID({ 18: 'AC1' }), segment('MRG', { 1: mr('K2'), 3: 'AC1' })));
    expect([out.entry('Account').request.method, out.one('Account').subject[0].reference]).toEqual([
      'PUT',
      out.url('Patient'),
    ]);
    expect(extensionValues(out.entry('Account'), 'moved-from').map(({ value }) => value)).toEqual(['K2']);
  });

  test('A45 moves each visit to the account', () => {
    const move = (number) => [segment('MRG', { 3: 'AC2', 5: number }), PV1({ 19: number })];
    const out = read(adt('A45', PID({ 18: 'AC1' }), ...move('V1'), ...move('V2')));
    expect(
      out.all('Encounter').map(({ identifier, account }) => [identifier[0].value, account[0].identifier.value]),
    ).toEqual([
      ['V1', 'AC1'],
      ['V2', 'AC1'],
    ]);
  });

  test.each(['A42', 'A50'])('%s retires the MRG visit', (trigger) => {
    const out = read(adt(trigger, PID(), 'MRG|||||V800', PV1()));
    expect(out.all('Encounter').map(({ identifier, status }) => [identifier[0].value, status])).toEqual([
      ['V900', 'unknown'],
      ['V800', 'entered-in-error'],
    ]);
  });
});
