import { has, pid, pv1 } from '../ward.ts';

const allergies = (...codes) => codes.map((code, index) => `AL1|${index + 1}|DA|${code}^^RXNORM`);
const diagnosis = (code, type) => `DG1|1||${code}^^I10C|||${type}`;
const merge = (send) => send('ADT^A40', pid(), 'MRG|#B^^^EAST^MR');
const iam = (action) => `IAM|1|DA|7980^^RXNORM|||${action}`;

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
  "one sender's IAM-6 does not end an allergy that another lists": [
    (send) => [
      send('ADT^A04@WEST', pid(), ...allergies(7980)),
      send('ADT^A60', pid(), iam('A')),
      send('ADT^A60', pid(), iam('D')),
    ],
    has('AllergyIntolerance', '7980 active'),
  ],
  'an allergy ends once one sender has deleted it and the other has dropped it': [
    (send) => [
      send('ADT^A60', pid(), iam('A')),
      send('ADT^A60', pid(), iam('D')),
      send('ADT^A04@WEST', pid(), ...allergies(7980)),
      send('ADT^A08@WEST', pid(), ...allergies(2670)),
    ],
    has('AllergyIntolerance', '2670 active', '7980 inactive'),
  ],
  "an allergy has each sender's latest reactions, and the highest criticality": [
    (send) => [
      send('ADT^A04', pid(), 'AL1|1|DA|7980^^RXNORM|SV|Anaphylaxis'),
      send('ADT^A08@WEST', pid(), 'AL1|1|DA|7980^^RXNORM|MI|Itch'),
      send('ADT^A08@WEST', pid(), 'AL1|1|DA|7980^^RXNORM|MI|Rash'),
    ],
    ({ all }) =>
      expect(all('AllergyIntolerance')).toMatchObject([
        { criticality: 'high', reaction: ['Anaphylaxis', 'Rash'].map((text) => ({ manifestation: [{ text }] })) },
      ]),
  ],
  "the survivor's list ends what it has listed too": [
    (send) => [
      send('ADT^A04', pid('B'), 'NK1|1|Hart^Ben|SPO', ...allergies(7980, 1191)),
      merge(send),
      send('ADT^A08', pid(), 'NK1|1|Hart^Ben|SPO', ...allergies(2670, 7980)),
      send('ADT^A08', pid(), 'NK1|1|Roe^Cy|BRO', ...allergies(2670)),
    ],
    ({ lines }) => {
      expect(lines('AllergyIntolerance')).toEqual(['1191 active', '2670 active', '7980 inactive']);
      expect(lines('RelatedPerson')).toEqual(['Hart inactive', 'Roe active']);
    },
  ],
  'a visit has one list of diagnoses through a merge': [
    (send) => [
      send('ADT^A01', pid('B'), pv1(), diagnosis('I21.4', 'W')),
      merge(send),
      send('ADT^A08', pid(), pv1(), diagnosis('K21.9', 'W')),
    ],
    has('Condition', 'I21.4 inactive', 'K21.9 active'),
  ],
  '"none known" ends no allergy in any of its wordings': [
    (send) => [
      send('ADT^A04', pid(), ...allergies(7980)),
      ...[
        'No Known Active Allergies',
        'NKDA - No known drug allergies',
        'No drug allergies',
        'Not known',
        'None recorded',
        'Allergies not on file',
        'Denies allergies',
        'Patient has no known allergies',
        'No known adverse reactions',
        'N/A',
        'Not assessed',
      ].map((words) => send('ADT^A08', pid(), `AL1|1|DA|^${words}`)),
    ],
    ({ lines }) =>
      expect(lines('AllergyIntolerance').filter((line) => !line.endsWith('inactive'))).toEqual(['7980 active']),
  ],
  'an allergen that only sounds like "none known" is real': [
    (send) => [
      send(
        'ADT^A04',
        pid(),
        ...allergies(7980),
        ...[
          'Nonoxynol',
          'Nilotinib',
          'No shellfish',
          'Unknown drug',
          'NKDA except sulfa',
          'Unable to tolerate codeine',
        ].map((words) => `AL1|2|DA|^${words}`),
      ),
    ],
    ({ lines }) => expect(lines('AllergyIntolerance')).toEqual(['7980 active', ...Array(6).fill('active')]),
  ],
  'a deletion with a number reaches the allergy that came without one': [
    (send) => [send('ADT^A04', pid(), ...allergies(7980)), send('ADT^A60', pid(), iam('D|#1^EAST'))],
    has('AllergyIntolerance'),
  ],
  'an allergy that is entered again under a new number stands once': [
    (send) => [
      ...['A|#1^EAST', 'D', 'A|#2^EAST'].map((action) => send('ADT^A60', pid(), iam(action))),
      send('ADT^A08', pid(), ...allergies(7980)),
    ],
    has('AllergyIntolerance', '7980 active'),
  ],
  "an IAM that puts its allergen right leaves another sender's allergy": [
    (send) => [
      send('ADT^A04@WEST', pid(), ...allergies(7980)),
      send('ADT^A60', pid(), iam('A|#1^EAST')),
      send('ADT^A60', pid(), iam('U|#1^EAST').replace(7980, 2670)),
    ],
    has('AllergyIntolerance', '2670 active', '7980 active'),
  ],
  "a merge keeps both patients' first allergies, which have one number": [
    (send) => [
      send('ADT^A60', pid('B'), iam('A|1^EAST')),
      send('ADT^A60', pid(), iam('A|1^EAST').replace(7980, 2670)),
      merge(send),
    ],
    has('AllergyIntolerance', '2670 active', '7980 active'),
  ],
  'a diagnosis that billing codes anew ends the old one': [
    (send) => [
      send('BAR^P01', 'EVN|P01', pid('A', { 18: '#C1^^^EAST' }), pv1(), diagnosis('C50.9', 'F')),
      send('BAR^P05', 'EVN|P05', pid('A', { 18: '#C1^^^EAST' }), pv1(), diagnosis('D24.9', 'F')),
    ],
    has('Condition', 'C50.9 inactive', 'D24.9 active'),
  ],
};
