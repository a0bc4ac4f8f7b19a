import { has, pid, pv1 } from '../ward.ts';

const allergies = (...codes) => codes.map((code, index) => `AL1|${index + 1}|DA|${code}^^RXNORM`);
const diagnosis = (code, type) => `DG1|1||${code}^^I10C|||${type}`;

export const lists = {
  'an allergy ends when its only sender drops it': [
    (send) => [send('ADT^A04', pid(), ...allergies(7980, 2670)), send('ADT^A08', pid(), ...allergies(2670))],
    has('AllergyIntolerance', '2670 active', '7980 inactive'),
  ],
  'it stays while another sender lists it': [
    (send) => [
      send('ADT^A04', pid(), ...allergies(7980)),
      send('ADT^A04@WEST', pid(), ...allergies(7980)),
      send('ADT^A08', pid(), ...allergies(2670)),
    ],
    has('AllergyIntolerance', '2670 active', '7980 active'),
  ],
  "the survivor's list does not end what the retired number brought": [
    (send) => [
      send('ADT^A04', pid('B'), ...allergies(7980)),
      send('ADT^A40', pid(), 'MRG|#B^^^EAST^MR'),
      send('ADT^A08', pid(), ...allergies(2670)),
    ],
    has('AllergyIntolerance', '2670 active', '7980 active'),
  ],
  '"none known" gives way to a real allergy, and never ends one': [
    (send) => [send('ADT^A04', pid(), ...allergies(7980)), send('ADT^A08', pid(), 'AL1|1|DA|NKDA')],
    has('AllergyIntolerance', '7980 active', 'NKDA inactive'),
  ],
  'an IAM allergy outlasts the lists': [
    (send) => [send('ADT^A60', pid(), 'IAM|1|DA|7980^^RXNORM|||A'), send('ADT^A08', pid(), ...allergies(2670))],
    has('AllergyIntolerance', '2670 active', '7980 active'),
  ],
  'a diagnosis ends when it drops out of those of its type': [
    (send) => [
      send('ADT^A01', pid(), pv1(), diagnosis('R07.9', 'A'), diagnosis('I21.4', 'W')),
      send('ADT^A08', pid(), pv1(), diagnosis('K21.9', 'W')),
      send('ADT^A08', pid(), pv1()),
    ],
    has('Condition', 'I21.4 inactive', 'K21.9 active', 'R07.9 active'),
  ],
  '"" ends all the diagnoses of a visit': [
    (send) => [send('ADT^A01', pid(), pv1(), diagnosis('I21.4', 'W')), send('ADT^A08', pid(), pv1(), 'DG1|1||""')],
    has('Condition', 'I21.4 inactive'),
  ],
  'a next of kin ends by dropping out, and a guarantor does not': [
    (send) => [
      send('ADT^A01', pid('A', { 18: '#AC^^^EAST^AN' }), 'NK1|1|Hart^Ben|SPO', pv1(), 'GT1|1||Lund^Eva'),
      send('ADT^A08', pid(), 'NK1|1|Roe^Cy|BRO', pv1()),
      send('ADT^A08', pid('A', { 18: '#AC^^^EAST^AN' }), pv1(), 'GT1|1||Lund^Eva'),
    ],
    has('RelatedPerson', 'Hart inactive', 'Lund active', 'Roe active'),
  ],
};
