// Stories about one made-up patient. Each is told in its order, backwards and twice, and must end in the same chart.
import { segment, toRecord, unique } from '../pipeline/store/messages.ts';
import { storePipeline } from '../pipeline/store/pipeline.ts';
import { danglingIn, mirrorOf } from './subscriber.ts';

/** Builds messages that are an hour apart. `#` in a message becomes a prefix that no other story has. */
const newWard = () => {
  const prefix = `${unique()}-`;
  let count = 0;
  const send = (type, ...segments) => {
    const [name, facility = 'EAST'] = type.split('@');
    const time = `20240601${`${++count}`.padStart(2, '0')}00+0000`;
    const evn = name.startsWith('ADT') ? [`EVN|${name.slice(4)}`] : [];
    const header = `MSH|^~\\&|EHR|${facility}|WW|HUB|${time}||${name}|#${count}|P|2.5.1`;
    return [header, ...evn, ...segments].join('\r').replaceAll('#', prefix);
  };
  return { prefix, send };
};

export const pid = (numbers = 'A', fields = {}) => {
  const identifiers = numbers.includes('^') ? numbers : `#${numbers}^^^EAST^MR`;
  return segment('PID', { 1: 1, 3: identifiers, 5: 'Vale^Ada', 7: '19800101', 8: 'F', ...fields });
};
export const pv1 = (fields) => segment('PV1', { 1: 1, 2: 'I', 19: '#V1^^^EAST^VN', ...fields });
export const obr = (fields) =>
  segment('OBR', { 1: 1, 2: '#P1^EAST', 3: '#F1^LAB', 4: '24326-1^Panel^LN', 7: '202406010000+0000', ...fields });
export const obx = (code, value, status, fields) =>
  segment('OBX', {
    1: 1,
    2: typeof value === 'number' ? 'NM' : 'TX',
    3: `${code}^^LN`,
    5: value,
    11: status,
    ...fields,
  });

const codeOf = (resource) =>
  (resource.code ?? resource.medicationCodeableConcept ?? resource.vaccineCode)?.coding?.[0].code;

const statusOf = ({ status, active, clinicalStatus, verificationStatus }) =>
  status ?? (verificationStatus ?? clinicalStatus)?.coding[0].code ?? (active === false ? 'inactive' : 'active');

/** What a subscriber holds. What was entered in error is left out, as an app leaves it out. */
export const chartOf = (held, prefix) => {
  const follow = ({ reference }) => held.find(({ resourceType, id }) => reference === `${resourceType}/${id}`);
  const all = (type) => held.filter((each) => each.resourceType === type && statusOf(each) !== 'entered-in-error');
  const numbersOf = ({ identifier }) => identifier.map(({ value }) => value.replace(prefix, '')).sort();
  return {
    all,
    follow,
    patients: () =>
      all('Patient')
        .flatMap((each) => (each.active === false ? [] : `${numbersOf(each)}`))
        .sort(),
    ownersOf: (type) =>
      all(type)
        .map((each) => `${numbersOf(follow(each.subject ?? each.patient))}`)
        .sort(),
    lines: (type) =>
      all(type)
        .map((each) => [
          codeOf(each) ?? each.name?.[0].family,
          each.valueQuantity?.value ?? each.valueString,
          statusOf(each),
        ])
        .map((parts) => parts.filter((part) => part !== undefined).join(' '))
        .sort(),
  };
};

export const has =
  (type, ...expected) =>
  ({ lines }) =>
    expect(lines(type)).toEqual(expected);

const ORDERS = {
  'in order': (messages) => messages,
  backwards: (messages) => messages.toReversed(),
  twice: (messages) => [...messages, ...messages],
};

/** Each story is a function from `send` to its messages, and a check of the chart. `fhir` is a server to store on, and `options` are the converter's. */
export const tellStories = (stories, fhir, options) => {
  describe.each(Object.entries(stories))('%s', (_, [tell, check]) =>
    test.each(Object.entries(ORDERS))('%s', async (_order, arrange) => {
      const { prefix, send } = newWard();
      const pipeline = storePipeline(fhir?.url);
      for (const hl7 of arrange(tell(send))) await pipeline.send(toRecord(hl7, options));
      expect(pipeline.errors().map(({ code }) => code)).toEqual([]);
      const held = mirrorOf(pipeline.outputs());
      check(chartOf(held, prefix));
      // A server has the wards and the doctors of earlier stories already.
      if (!fhir) expect(danglingIn(held)).toEqual([]);
    }),
  );
};
