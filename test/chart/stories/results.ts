import { obr, obx, pid } from '../ward.ts';

const report = (send, status, ...results) => send('ORU^R01', pid(), obr({ 25: status }), ...results);
const line = (subId, text, status) => obx('22637-3', text, status, { 4: subId });
const hasResults =
  (...expected) =>
  ({ lines, all, follow }) => {
    const isStanding = (each) => !each.endsWith('cancelled');
    expect(lines('Observation').filter(isStanding)).toEqual(expected);
    const listed = all('DiagnosticReport').flatMap(({ result = [] }) => result.map(follow));
    expect(listed.filter(({ status }) => isStanding(status))).toHaveLength(expected.length);
  };

export const results = {
  'a correction reaches its own result and leaves the others': [
    (send) => [
      report(send, 'F', obx('2823-3', 4, 'F'), obx('2951-2', 140, 'F')),
      report(send, 'C', obx('2951-2', 129, 'C')),
    ],
    hasResults('2823-3 4 final', '2951-2 129 corrected'),
  ],
  'a preliminary result never replaces a final one': [
    (send) => [report(send, 'F', obx('2823-3', 4, 'F')), report(send, 'P', obx('2823-3', 5, 'P'))],
    hasResults('2823-3 4 final'),
  ],
  'a correction from the first line replaces a text whole': [
    (send) => [
      report(send, 'F', line(1, 'Carcinoma', 'F'), line(2, 'Margins involved', 'F')),
      report(send, 'C', line(1, 'Benign', 'C')),
    ],
    hasResults('22637-3 Benign corrected'),
  ],
  'a correction of a later line replaces only that': [
    (send) => [
      report(send, 'F', line(1, 'Carcinoma', 'F'), line(2, 'Margins involved', 'F')),
      report(send, 'C', line(2, 'Margins clear', 'C')),
    ],
    hasResults('22637-3 Carcinoma final', '22637-3 Margins clear corrected'),
  ],
  'a final report ends preliminary text that it does not repeat, and leaves numbers': [
    (send) => [
      report(send, 'P', obx('664-3', 'No growth so far', 'P'), obx('2823-3', 4, 'P')),
      report(send, 'F', obx('600-7', 'Escherichia coli', 'F')),
    ],
    hasResults('2823-3 4 preliminary', '600-7 Escherichia coli final'),
  ],
  'OBR-25 X withdraws the results of its report': [
    (send) => [report(send, 'F', obx('2823-3', 4, 'F')), report(send, 'X')],
    hasResults(),
  ],
  'ORC-1 alone withdraws no result': [
    (send) => [report(send, 'F', obx('2823-3', 4, 'F')), send('ORM^O01', pid(), 'ORC|CA|#P1^EAST|#F1^LAB')],
    hasResults('2823-3 4 final'),
  ],
};
