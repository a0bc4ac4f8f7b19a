import { obr, obx, pid } from '../ward.ts';

const WARFARIN = 'RXO|855332^Warfarin^RXNORM|5||mg^^UCUM';
const order = (send, number, service, type = 'ORM^O01') =>
  send(type, pid(), `ORC|NW|${number}`, obr({ 2: number, 3: '', 4: `${service}^^LN` }));
const control = (send, fields, type = 'ORM^O01') => send(type, pid(), `ORC|${fields}`);
const hasOrders =
  (...expected) =>
  ({ lines }) =>
    expect([...lines('MedicationRequest'), ...lines('ServiceRequest')]).toEqual(expected);

export const orders = {
  'an ORC alone holds, releases and stops a drug': [
    (send) => [
      send('ORM^O01', pid(), 'ORC|NW|#P1^EAST', WARFARIN),
      ...['HD', 'RL', 'DC'].map((code) => control(send, `${code}|#P1`)),
    ],
    hasOrders('855332 stopped'),
  ],
  'an ORC that finds nothing makes up nothing': [(send) => [control(send, 'CA|#P1^EAST')], hasOrders()],
  "the filler's number finds an order that was placed without it": [
    (send) => [order(send, '#P1^EAST', '1-8'), control(send, 'SC|#P1^EAST|#F1^LAB||IP'), control(send, 'OC||#F1^LAB')],
    hasOrders('1-8 revoked'),
  ],
  'a drug is stopped under the number that survived a merge': [
    (send) => [
      send('ORM^O01', pid('B'), 'ORC|NW|#P1^EAST', WARFARIN),
      send('ADT^A40', pid('A'), 'MRG|#B^^^EAST^MR'),
      control(send, 'DC|#P1^EAST'),
    ],
    hasOrders('855332 stopped'),
  ],
  "a bare number leaves another facility's order": [
    (send) => [order(send, '#P1', '1-8'), control(send, 'CA|#P1', 'ORM^O01@WEST')],
    hasOrders('1-8 active'),
  ],
  'a cancellation leaves a later order that has the same number': [
    (send) => [order(send, '#P1^EAST', '1-8'), control(send, 'CA|#P1^EAST'), order(send, '#P1^EAST', '2-6')],
    hasOrders('1-8 revoked', '2-6 active'),
  ],
  'a final result completes its own one of two services under one number': [
    (send) => [
      order(send, '#P1^EAST', '1-8'),
      order(send, '#P1^EAST', '2-6'),
      send('ORU^R01@LAB', pid(), obr({ 2: '#P1', 4: '2-6^^LN', 25: 'F' }), obx('2823-3', 4, 'F')),
    ],
    hasOrders('1-8 active', '2-6 completed'),
  ],
  'a final result leaves a standing order active': [
    (send) => [
      send('ORM^O01', pid(), 'ORC|NW|#P1^EAST|||||^Q6H', obr({ 3: '' })),
      send('ORU^R01', pid(), obr({ 25: 'F' }), obx('2823-3', 4, 'F')),
    ],
    hasOrders('24326-1 active'),
  ],
};
