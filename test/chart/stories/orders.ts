import { obr, obx, pid, pv1 } from '../ward.ts';

const WARFARIN = 'RXO|855332^Warfarin^RXNORM|5||mg^^UCUM';
const ENCODED = 'RXE|^QD|855332^Warfarin^RXNORM|5||mg^^UCUM';
const drug = (send, fields, type = 'RDE^O11') => send(type, pid(), `ORC|${fields}`, ENCODED);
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
  'an ORC alone in an RDE stops both drugs that have its number, and makes up none': [
    (send) => [
      send('RDE^O11', pid(), 'ORC|NW|#P1^EAST', ENCODED, 'ORC|NW|#P1^EAST', ENCODED.replace('855332', '197805')),
      control(send, 'DC|#P1^EAST', 'RDE^O11'),
      control(send, 'DC|#P2^EAST', 'RDE^O11'),
    ],
    hasOrders('197805 stopped', '855332 stopped'),
  ],
  'a change of dose does not release a drug that is on hold': [
    (send) => [drug(send, 'NW|#P1^EAST'), control(send, 'HD|#P1^EAST'), drug(send, 'XO|#P1^EAST')],
    hasOrders('855332 on-hold'),
  ],
  'a release holds through any number of changes': [
    (send) => ['NW', 'HD', 'XO', 'RL', 'XO', 'XO', 'XO'].map((code) => drug(send, `${code}|#P1^EAST`)),
    hasOrders('855332 active'),
  ],
  "the pharmacy's new order does not start a drug that its placer has stopped": [
    (send) => [
      send('ORM^O01', pid(), 'ORC|NW|#P1^EHR', WARFARIN),
      control(send, 'DC|#P1^EHR'),
      drug(send, 'NW|#P1^EHR|#F1^RX', 'RDE^O11@PHARM'),
    ],
    hasOrders('855332 stopped'),
  ],
  'the placer can order it again under the same number': [
    (send) => [drug(send, 'NW|#P1^EAST'), control(send, 'DC|#P1^EAST'), drug(send, 'NW|#P1^EAST')],
    hasOrders('855332 active'),
  ],
  'a stop holds that is dated just before its order': [
    (send) => [drug(send, 'DC|#P1^EAST'), drug(send, 'NW|#P1^EAST')],
    hasOrders('855332 stopped'),
  ],
  'a stop that names the drug in an OBR reaches it': [
    (send) => [
      drug(send, 'NW|#P1^EAST'),
      send('ORM^O01', pid(), 'ORC|DC|#P1^EAST', obr({ 3: '', 4: '855332^^RXNORM' })),
    ],
    hasOrders('855332 stopped'),
  ],
  "a pharmacy stops a drug under the placer's namespace, though many sites use that": [
    (send) => [drug(send, 'NW|#P1^EHR'), control(send, 'DC|#P1^EHR', 'ORM^O01@PHARM')],
    hasOrders('855332 stopped'),
  ],
  'an order that came under each of its numbers alone is one': [
    (send) => [drug(send, 'NW|#P1^EAST'), drug(send, 'NW||#F1^RX'), drug(send, 'DC|#P1^EAST|#F1^RX')],
    hasOrders('855332 stopped'),
  ],
  'a cancellation of another service under the same number leaves the first': [
    (send) => [order(send, '#P1^EAST', '1-8'), send('ORM^O01', pid(), 'ORC|CA|#P1^EAST', obr({ 3: '', 4: '2-6^^LN' }))],
    hasOrders('1-8 active', '2-6 revoked'),
  ],
  'a final report completes its order, though the preliminary one had another time and no filler number': [
    (send) => [
      order(send, '#P1^EAST', '24326-1'),
      send('ORU^R01', pid(), obr({ 3: '', 25: 'P' }), obx('2823-3', 4, 'P')),
      send('ORU^R01', pid(), obr({ 7: '202406010015+0000', 25: 'F' }), obx('2823-3', 4, 'F')),
    ],
    hasOrders('24326-1 completed'),
  ],
  'a result that names no visit moves with its order': [
    (send) => [
      send('ORM^O01', pid('B'), pv1(), 'ORC|NW|#P1^EAST', obr({ 3: '' })),
      send('ORU^R01', pid('B'), obr({ 25: 'F' }), obx('2823-3', 4, 'F')),
      send('ADT^A45', pid(), 'MRG|#B^^^EAST^MR||||#V1^^^EAST^VN', pv1()),
    ],
    ({ ownersOf }) => expect(['ServiceRequest', 'Observation'].flatMap(ownersOf)).toEqual(['A', 'A']),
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
  'a stopped drug stays stopped through an acknowledgment, a hold and a release': [
    (send) => [
      drug(send, 'NW|#P1^EAST'),
      control(send, 'DC|#P1^EAST'),
      drug(send, 'OK|#P1^EAST|||IP'),
      ...['HD', 'UH', 'RL'].map((code) => control(send, `${code}|#P1^EAST`)),
    ],
    hasOrders('855332 stopped'),
  ],
  'it goes on where the pharmacy could not stop it': [
    (send) => [drug(send, 'NW|#P1^EAST'), ...['DC', 'UD'].map((code) => control(send, `${code}|#P1^EAST`))],
    hasOrders('855332 active'),
  ],
  "a placer's two local codes under one number are two services": [
    (send) =>
      ['NW|BMP', 'SN|MG', 'CA|MG', 'CA|TSH'].map((each) => {
        const [code, service] = each.split('|');
        return send('ORM^O01', pid(), `ORC|${code}|#P1^EAST`, obr({ 3: '', 4: `${service}^^L` }));
      }),
    hasOrders('BMP active', 'MG revoked', 'TSH revoked'),
  ],
  'a stop of another drug under the same number leaves the first': [
    (send) => [
      send('ORM^O01', pid(), 'ORC|NW|#P1^EAST', WARFARIN),
      send('ORM^O01', pid(), 'ORC|DC|#P1^EAST', WARFARIN.replace('855332^Warfarin', '1191^Aspirin')),
    ],
    hasOrders('1191 stopped', '855332 active'),
  ],
  'a filler number that came in a result tells which of two services is cancelled': [
    (send) => [
      order(send, '#P1^EAST', '1-8'),
      order(send, '#P1^EAST', '2-6'),
      send('ORU^R01', pid(), obr({ 4: '1-8^^LN', 25: 'I' })),
      send('ORU^R01', pid(), obr({ 3: '#F2^LAB', 4: '2-6^^LN', 25: 'I' })),
      control(send, 'CA|#P1^EAST|#F1^LAB'),
    ],
    hasOrders('1-8 revoked', '2-6 active'),
  ],
  'a specimen that is taken again completes its order': [
    (send) => [
      order(send, '#P1^EAST', '24326-1'),
      send('ORU^R01', pid(), 'ORC|OC|#P1^EAST|||CA', obr({ 25: 'X' })),
      send('ORU^R01', pid(), obr({ 3: '#F2^LAB', 25: 'I' })),
      send('ORU^R01', pid(), obr({ 3: '#F3^LAB', 25: 'F' }), obx('2823-3', 4, 'F')),
    ],
    hasOrders('24326-1 completed'),
  ],
  "a dose is corrected after a merge and under its order's other number, and another order's dose stays": [
    (send) => {
      const dose = (patient, numbers, amount) =>
        send(
          'RAS^O17',
          pid(patient),
          `ORC|RE|${numbers}`,
          `RXA|0|1|202406010100+0000||855332^Warfarin^RXNORM|${amount}|mg^^UCUM`,
        );
      return [
        dose('B', '#P1^EAST|#F1^RX', 5),
        send('ADT^A40', pid(), 'MRG|#B^^^EAST^MR'),
        dose('A', '#P2^EAST', 1),
        dose('A', '#P1^EAST', 4),
        dose('A', '|#F1^RX', 3),
      ];
    },
    ({ all }) =>
      expect(
        all('MedicationAdministration')
          .map(({ dosage }) => dosage.dose.value)
          .sort(),
      ).toEqual([1, 3]),
  ],
};
