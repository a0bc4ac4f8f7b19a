// HL7 v2 messages about a patient whom no other test shares.
import { randomUUID } from 'node:crypto';
import { createConverter } from '../../../lib/convert/converter.ts';

export const segment = (name, fields) =>
  Array.from({ length: Math.max(...Object.keys(fields)) + 1 }, (_, index) =>
    index ? (fields[index] ?? '') : name,
  ).join('|');

/** `at` is a time of day such as `1005`. */
const message = (type, at, segments) =>
  [`MSH|^~\\&|EHR|EAST|WW|HUB|20240601${at}+0000||${type}|${randomUUID().slice(0, 18)}|P|2.5.1`, ...segments].join(
    '\r',
  );

export const unique = () => randomUUID().slice(0, 8);

export const newPatient = () => {
  const mrn = unique();
  const visit = unique();
  const order = unique();
  const pid = (fields) => segment('PID', { 1: 1, 3: `${mrn}^^^EAST^MR`, 5: 'Vale^Ada', ...fields });
  const pv1 = (fields) => segment('PV1', { 1: 1, 2: 'I', 19: `${visit}^^^EAST^VN`, ...fields });
  return {
    mrn,
    visit,
    adt: (trigger, at, pidFields, pv1Fields) =>
      message(`ADT^${trigger}`, at, [`EVN|${trigger}`, pid(pidFields), pv1(pv1Fields)]),
    pid,
    pair: (trigger, other, at) => message(`ADT^${trigger}`, at, [`EVN|${trigger}`, pid(), other.pid()]),
    absorb: (retired, at) => message('ADT^A40', at, ['EVN|A40', pid(), `MRG|${retired.mrn}^^^EAST^MR`]),
    /** Each result is the fields of an OBX. */
    oru: (at, status, results, pidFields) =>
      message('ORU^R01', at, [
        pid(pidFields),
        segment('OBR', { 1: 1, 3: `${order}^LAB`, 4: '24326-1^Electrolytes^LN', 7: '202406010800+0000', 25: status }),
        ...results.map((fields, index) =>
          segment('OBX', { 1: index + 1, 2: 'NM', 3: '2823-3^Potassium^LN', 6: 'mmol/L^^UCUM', 11: status, ...fields }),
        ),
      ]),
  };
};

/** The record that the transform stage makes of a message. */
export const toRecord = (hl7, options = {}) => {
  const { json, key, eventId } = createConverter({ timezone: 'UTC', ...options }).convert(Buffer.from(hl7));
  return { key, value: json, headers: { 'wardwire-event-id': eventId }, timestamp: Date.now() };
};

/** The message's record, with a DELETE for each result, as a hook or another producer may write. */
export const deletingResults = (hl7) => {
  const record = toRecord(hl7);
  const bundle = JSON.parse(record.value);
  const entry = bundle.entry.map(({ fullUrl, request }, index) =>
    request.url.startsWith('Observation')
      ? { fullUrl, request: { ...request, method: 'DELETE' } }
      : bundle.entry[index],
  );
  return { ...record, value: JSON.stringify({ ...bundle, entry }) };
};
