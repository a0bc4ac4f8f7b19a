// What the hospital sent before the upgrade, and sends after it.
import { obr, obx, pid, pv1 } from '../chart/ward.ts';

const message = (type, at, ...segments) =>
  [`MSH|^~\\&|EHR|EAST|WW|HUB|20240601${at}+0000||${type}|M${at}|P|2.5.1`, ...segments]
    .join('\r')
    .replaceAll('#', 'U100');

const adt = (trigger, at, ...segments) => message(`ADT^${trigger}`, at, `EVN|${trigger}`, ...segments);
const thin = (number = 'A') => pid(number, { 5: 'VALE^A', 7: '', 8: '' });
const result = (at, status, value, fields, ...more) =>
  message('ORU^R01', at, thin(), obr({ 25: status, ...fields }), obx('2823-3', value, status), ...more);
const other = (number) => ({ 2: `#P${number}^EAST`, 3: `#F${number}^LAB` });
/** Release 0.1.0 knew this patient by the insurance card. */
const withCard = (fields) => pid('#CARD^^^STATE^MA~#C^^^EAST^XX', { 5: 'Roe^Cy', ...fields });

export const BEFORE = {
  admission: adt('A01', '1000', pid('A', { 11: '^^Ashby' }), pv1({ 3: 'ER' }), 'AL1|1|DA|7980^^RXNORM'),
  card: adt('A04', '1001', withCard()),
  duplicate: adt('A04', '1002', pid('B'), 'AL1|1|DA|2670^^RXNORM'),
  warfarin: message('ORM^O01', '1010', thin(), 'ORC|NW|#P9^EAST', 'RXO|855332^Warfarin^RXNORM|5||mg^^UCUM'),
  preliminary: result('1020', 'P', 4),
  /** Its text is in Latin-1 and does not say so, which fails it. */
  unreadable: result('1021', 'F', 1, other(4), 'NTE|1||Hämolyse'),
  atDeliver: result('1022', 'F', 2, other(2)),
  atMatch: result('1023', 'F', 3, other(3)),
  atStore: result('1030', 'F', 5),
};

export const AFTER = {
  correction: result('1100', 'C', 6),
  card: adt('A08', '1101', withCard({ 11: '^^Colne' })),
  stop: message('ORM^O01', '1110', thin(), 'ORC|DC|#P9'),
  merge: adt('A40', '1120', pid('A'), 'MRG|#B^^^EAST^MR'),
  update: adt('A08', '1130', pid('A', { 7: '' }), pv1()),
};
