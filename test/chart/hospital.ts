// A hospital that knows the truth, and sends a message for each thing that happens. It shares no code with the charts.
import { segment, unique } from '../pipeline/store/messages.ts';

const TESTS = ['2823-3', '2951-2', '2160-0'];
const ALLERGENS = ['7980', '2670', '1191'];
const CITIES = ['Ashby', 'Brook', 'Colne'];
const BEDS = ['ER', 'ICU', 'W1', 'W2'];

const timeAt = (minute) => new Date(Date.UTC(2024, 5, 1, 0, minute)).toISOString().replace(/\D/g, '').slice(0, 12);

class Hospital {
  messages = [];
  people = [];
  visits = [];
  orders = [];
  #prefix = unique();
  #count = 0;
  /** A choice among some things. */
  pick;

  number = () => `${this.#prefix}-${++this.#count}`;

  send(type, ...segments) {
    const time = timeAt(this.messages.length);
    const evn = type.startsWith('ADT') ? [`EVN|${type.slice(4)}`] : [];
    const header = `MSH|^~\\&|EHR|EAST|WW|HUB|${time}+0000||${type}|${this.number()}|P|2.5.1`;
    this.messages.push([header, ...evn, ...segments].join('\r'));
  }

  pid = (mrn, fields) => segment('PID', { 1: 1, 3: `${mrn}^^^EAST^MR`, 5: 'Vale^Ada', ...fields });
  /** Departments are slow to hear of a merge, so they use any number that the patient has had. */
  ofVisit = (visit, { mrn = this.pick(visit.person.numbers), ...pv1 } = {}) => [
    this.pid(mrn, { 18: `${visit.account}^^^EAST^AN` }),
    segment('PV1', { 1: 1, 2: 'I', 19: `${visit.number}^^^EAST^VN`, ...pv1 }),
  ];
  adt = (trigger, visit, pv1) => this.send(`ADT^${trigger}`, ...this.ofVisit(visit, { mrn: visit.person.mrn, ...pv1 }));
  obr = (order, fields) => segment('OBR', { 1: 1, 2: `${order.number}^EAST`, 4: '24326-1^Panel^LN', ...fields });

  report(order, status, tests) {
    const obr = this.obr(order, { 3: `F${order.number}^LAB`, 7: '202406010000+0000', 25: status });
    const results = tests.map((code, index) => {
      const value = ++this.#count;
      order.results.set(code, `${value} ${{ P: 'preliminary', F: 'final', C: 'corrected' }[status]}`);
      return segment('OBX', { 1: index + 1, 2: 'NM', 3: `${code}^^LN`, 5: value, 6: 'mmol/L^^UCUM', 11: status });
    });
    order.report = status;
    this.send('ORU^R01', ...this.ofVisit(order.visit), obr, ...results);
  }
}

const isOpen = ({ status }) => status === 'in-progress';

const admit = (h, person) => {
  const visit = { person, number: h.number(), account: h.number(), status: 'in-progress', bed: h.pick(BEDS) };
  h.visits.push(visit);
  h.adt('A01', visit, { 3: visit.bed });
};

const move = (trigger) => (h) => {
  const visit = h.pick(h.visits);
  const to = h.pick(h.people.filter((each) => each !== visit?.person));
  if (!visit || !to) return;
  const [account, number] = [`${visit.account}^^^EAST^AN`, `${visit.number}^^^EAST^VN`];
  const mrg = segment('MRG', {
    1: `${visit.person.mrn}^^^EAST^MR`,
    ...(trigger === 'A44' ? { 3: account } : { 5: number }),
  });
  visit.person = to;
  const [pid, pv1] = h.ofVisit(visit, { mrn: to.mrn });
  h.send(`ADT^${trigger}`, pid, mrg, ...(trigger === 'A45' ? [pv1] : []));
};

/** Each does nothing where the hospital has nothing for it to happen to. */
const HAPPENINGS = {
  register(h) {
    const mrn = h.number();
    const person = { mrn, numbers: [mrn], born: h.pick(['1950-01-02', '1984-03-04']), allergies: new Map() };
    h.people.push(person);
    h.send('ADT^A28', h.pid(mrn, { 7: person.born.replaceAll('-', '') }));
    admit(h, person);
  },
  readmit: (h) => h.people.length && admit(h, h.pick(h.people)),
  moveHouse(h) {
    const person = h.pick(h.people);
    if (!person) return;
    person.city = h.pick([...CITIES, undefined]);
    h.send('ADT^A31', h.pid(person.mrn, { 11: person.city ? `^^${person.city}` : '""' }));
  },
  listAllergies(h) {
    const person = h.pick(h.people);
    if (!person) return;
    const codes = [...new Set([h.pick(ALLERGENS), h.pick(ALLERGENS)])];
    // What was listed under the survivor's number too is from now on in that list or nowhere.
    person.everListed = [...(person.everListed ?? []), ...codes];
    const isOnlyRetired = (code) => !person.everListed.includes(code);
    for (const [number, listed] of person.allergies) person.allergies.set(number, listed.filter(isOnlyRetired));
    person.allergies.set(person.mrn, codes);
    h.send('ADT^A31', h.pid(person.mrn), ...codes.map((code, index) => `AL1|${index + 1}|DA|${code}^^RXNORM`));
  },
  update: (h) => h.visits.length && h.adt('A08', h.pick(h.visits)),
  transfer(h) {
    const visit = h.pick(h.visits.filter(isOpen));
    if (!visit) return;
    visit.bed = h.pick(BEDS);
    h.adt('A02', visit, { 3: visit.bed });
  },
  discharge(h) {
    const visit = h.pick(h.visits.filter(isOpen));
    if (!visit) return;
    Object.assign(visit, { status: 'finished', bed: undefined });
    h.adt('A03', visit);
  },
  order(h) {
    const visit = h.pick(h.visits);
    if (!visit) return;
    const order = { visit, number: h.number(), isDrug: h.pick([false, true]), status: 'active', results: new Map() };
    h.orders.push(order);
    const item = order.isDrug ? 'RXO|855332^Warfarin^RXNORM|5||mg^^UCUM' : h.obr(order);
    h.send('ORM^O01', ...h.ofVisit(visit), `ORC|NW|${order.number}^EAST`, item);
  },
  control(h) {
    const order = h.pick(h.orders.filter(({ status, report }) => !report && /active|hold/.test(status)));
    if (!order) return;
    const code = h.pick([order.status === 'active' ? 'HD' : 'RL', 'DC']);
    order.status = { HD: 'on-hold', RL: 'active', DC: order.isDrug ? 'stopped' : 'revoked' }[code];
    const number = h.pick([`${order.number}^EAST`, order.number]);
    h.send('ORM^O01', ...h.ofVisit(order.visit), `ORC|${code}|${number}`);
  },
  result(h) {
    const order = h.pick(h.orders.filter(({ isDrug, status }) => !isDrug && status === 'active'));
    if (!order) return;
    const status = h.pick(['P', 'F']);
    if (status === 'F') order.status = 'completed';
    h.report(order, status, TESTS);
  },
  correct(h) {
    const order = h.pick(h.orders.filter(({ status }) => status === 'completed'));
    if (order) h.report(order, 'C', [h.pick(TESTS)]);
  },
  merge(h) {
    const survivor = h.pick(h.people);
    const retired = h.pick(h.people.filter((each) => each !== survivor));
    if (!retired) return;
    h.people = h.people.filter((each) => each !== retired);
    survivor.numbers.push(...retired.numbers);
    if (retired.city && !('city' in survivor)) survivor.city = retired.city;
    for (const [number, codes] of retired.allergies) survivor.allergies.set(number, codes);
    for (const visit of h.visits) if (visit.person === retired) visit.person = survivor;
    h.send('ADT^A40', h.pid(survivor.mrn), `MRG|${retired.mrn}^^^EAST^MR`);
  },
  moveAccount: move('A44'),
  moveVisit: move('A45'),
};

export const KINDS = [...Object.keys(HAPPENINGS), 'order', 'order', 'result', 'result', 'register'];

/** The charts as lines of text, each of which starts with the record number of its patient. */
const truthOf = ({ people, visits, orders }) => [
  ...people.flatMap(({ mrn, born, city, allergies }) => [
    `${mrn} born ${born} in ${city}`,
    ...new Set([...allergies.values()].flat().map((code) => `${mrn} allergy ${code}`)),
  ]),
  ...visits.map(({ person, number, status, bed }) => `${person.mrn} visit ${number} ${status} in ${bed}`),
  ...orders.flatMap(({ visit: { person }, number, status, results }) => [
    `${person.mrn} order ${number} ${status}`,
    ...[...results].map(([code, result]) => `${person.mrn} result ${number} ${code} ${result}`),
  ]),
];

/** `steps` are each a kind of happening, and the numbers by which its choices are made. */
export const liveDay = (steps) => {
  const hospital = new Hospital();
  for (const [kind, choices] of [['register', [0]], ['register', [1]], ...steps]) {
    let made = 0;
    hospital.pick = (things) => things[choices[made++ % choices.length] % things.length];
    HAPPENINGS[kind](hospital);
  }
  return { messages: hospital.messages, truth: truthOf(hospital).sort() };
};

/** The same lines, from FHIR resources. */
export const describeCharts = (resources) => {
  const byReference = new Map(resources.map((each) => [`${each.resourceType}/${each.id}`, each]));
  const follow = ({ reference }) => byReference.get(reference);
  const numberOf = ({ identifier }) => identifier[0].value;
  const codeOf = ({ code }) => code.coding[0].code;
  const order = (each) => `order ${numberOf(each)} ${each.status}`;
  const result = (report, each) =>
    `result ${numberOf(follow(report.basedOn[0]))} ${codeOf(each)} ${each.valueQuantity.value} ${each.status}`;
  const reports = resources.filter(({ resourceType }) => resourceType === 'DiagnosticReport');
  const describers = {
    Patient: (each) => each.active !== false && `born ${each.birthDate} in ${each.address?.[0].city}`,
    AllergyIntolerance: (each) => each.clinicalStatus?.coding[0].code === 'active' && `allergy ${codeOf(each)}`,
    Encounter: (each) =>
      `visit ${numberOf(each)} ${each.status} in ${each.location?.find(({ status }) => status === 'active')?.location.display}`,
    ServiceRequest: order,
    MedicationRequest: order,
    Observation: (each) => {
      const report = reports.find(({ result: results }) => results.map(follow).includes(each));
      return report?.subject.reference === each.subject.reference ? result(report, each) : 'result without its report';
    },
  };
  // Two records that turn out to be one patient's can each have had a thing. One of the two is then withdrawn.
  return resources
    .filter(({ status }) => status !== 'entered-in-error')
    .flatMap((each) => {
      const line = describers[each.resourceType]?.(each);
      const owner = each.subject ?? each.patient;
      return line ? `${numberOf(owner ? follow(owner) : each)} ${line}` : [];
    })
    .sort();
};
