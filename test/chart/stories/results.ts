import { obr, obx, pid, pv1 } from '../ward.ts';

const report = (send, status, ...results) => send('ORU^R01', pid(), obr({ 25: status }), ...results);
const reportWith = (send, fields, ...results) => send('ORU^R01', pid(), obr(fields), ...results);
const onDay = (day, status) => ({ 7: `2024050${day}0800+0000`, 25: status });
const SERIES = Array.from({ length: 15 }, (_, index) => 10 + index);
const potassium = (value, status, fields) => obx('2823-3', value, status, fields);
const glucose = (hour, value, status) => obx('2345-7', value, status, { 14: `202405310${hour}00+0000` });
const mdm = (send, trigger, status, ...texts) =>
  send(
    `MDM^${trigger}`,
    pid(),
    pv1(),
    `TXA|1|DS||||||||||#D1^EAST|||||${status}`,
    ...texts.map((text) => obx('18842-5', text, 'F')),
  );
const hasDocument =
  (...expected) =>
  ({ all }) =>
    expect(
      all('DocumentReference').map(({ content }) => content.map(({ attachment }) => atob(attachment.data))),
    ).toEqual([expected]);
/** Each report as its status and the values of its results. */
const hasReports =
  (...expected) =>
  ({ all, follow }) => {
    const valuesOf = ({ result = [] }) =>
      result
        .map(follow)
        .map(({ status, valueQuantity, valueString }) =>
          status === 'cancelled' ? '-' : (valueQuantity?.value ?? valueString),
        );
    expect(
      all('DiagnosticReport')
        .map((each) => `${each.status} ${valuesOf(each)}`)
        .sort(),
    ).toEqual(expected);
  };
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
  'a text with no sub-ids is replaced whole by one that begins at its first line': [
    (send) => [
      report(send, 'F', potassium(4, 'F'), ...[2, 3].map((setId) => obx('22637-3', 'Carcinoma', 'F', { 1: setId }))),
      report(send, 'C', obx('22637-3', 'Benign', 'C', { 1: 2 })),
    ],
    hasResults('22637-3 Benign corrected', '2823-3 4 final'),
  ],
  'OBR-25 X with another time withdraws a report that is not final yet': [
    (send) => [reportWith(send, onDay(1, 'P'), potassium(4, 'P')), reportWith(send, onDay(2, 'X'))],
    hasReports('cancelled -'),
  ],
  "a follow-up test with its parent's numbers is not based on itself": [
    (send) => [reportWith(send, { 25: 'F', 29: '#P1&EAST^#F1&LAB' }, potassium(4, 'F'))],
    ({ all }) => expect(all('ServiceRequest').map(({ basedOn }) => basedOn)).toEqual([undefined]),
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
  'so it does in an order message': [
    (send) => [
      report(send, 'P', obx('2823-3', 4, 'P')),
      send('ORM^O01', pid(), 'ORC|OC|#P1^EAST|#F1^LAB', obr({ 25: 'X' })),
    ],
    hasResults(),
  ],
  'ORC-1 alone withdraws no result': [
    (send) => [report(send, 'F', obx('2823-3', 4, 'F')), send('ORM^O01', pid(), 'ORC|CA|#P1^EAST|#F1^LAB')],
    hasResults('2823-3 4 final'),
  ],
  'a series that comes one result at a time keeps them all, and a correction reaches its own': [
    (send) => [
      ...[0, 2, 3, 4, 1].map((hour) => report(send, 'P', glucose(hour, hour ? 7 : 5, 'F'))),
      report(send, 'C', glucose(1, 8, 'C')),
    ],
    hasReports('corrected 5,7,7,7,8'),
  ],
  'a final result and its correction may each have another time': [
    (send) => [
      report(send, 'P', glucose(1, 5, 'P')),
      report(send, 'F', glucose(2, 6, 'F')),
      report(send, 'P', glucose(1, 5, 'P')),
      report(send, 'C', glucose(3, 7, 'C')),
    ],
    hasResults('2345-7 7 corrected'),
  ],
  'a final report that puts the time right repeats its final results without doubling them': [
    (send) => [reportWith(send, onDay(1, 'P'), potassium(4, 'F')), reportWith(send, onDay(2, 'F'), potassium(4, 'F'))],
    hasReports('final 4'),
  ],
  'one filler number on several days is several reports, each with its own corrections': [
    (send) => [
      ...[1, 3, 4, 5, 2].map((day) => reportWith(send, onDay(day, 'F'), potassium(day, 'F'))),
      reportWith(send, onDay(2, 'C'), potassium(9, 'C')),
      reportWith(send, onDay(3, 'X')),
    ],
    hasReports('cancelled -', 'corrected 9', 'final 1', 'final 4', 'final 5'),
  ],
  'a long series under one number keeps each report, through a merge too': [
    (send) => {
      const reading = (minute, status, ...results) =>
        send('ORU^R01', pid('B'), obr({ 7: `2024050108${minute}+0000`, 25: status }), ...results);
      return [
        ...SERIES.map((minute) => reading(minute, 'F', potassium(minute, 'F'))),
        reading(10, 'C', potassium(1, 'C')),
        reading(23, 'C', potassium(2, 'C')),
        reading(24, 'X'),
        send('ADT^A40', pid(), 'MRG|#B^^^EAST^MR'),
      ];
    },
    (chart) => {
      const finals = SERIES.slice(1, -2).map((minute) => `final ${minute}`);
      hasReports('cancelled -', 'corrected 1', 'corrected 2', ...finals)(chart);
      expect(chart.ownersOf('Observation')).toEqual(SERIES.map(() => 'A'));
      const orders = chart.all('DiagnosticReport').map(({ basedOn }) => chart.follow(basedOn[0]));
      expect([...new Set(orders)]).toEqual(chart.all('ServiceRequest'));
    },
  ],
  'a corrected result may bring another time for a report that is still called final': [
    (send) => [reportWith(send, onDay(1, 'F'), potassium(4, 'F')), reportWith(send, onDay(2, 'F'), potassium(5, 'C'))],
    hasReports('final 5'),
  ],
  'one accession under several placer numbers is several reports': [
    (send) => [1, 2, 3, 4, 5].map((each) => reportWith(send, { 2: `#P${each}^EAST`, 25: 'F' }, potassium(each, 'F'))),
    hasReports('final 1', 'final 2', 'final 3', 'final 4', 'final 5'),
  ],
  'OBR-25 X with no service withdraws all the reports of its number': [
    (send) => [
      report(send, 'F', potassium(4, 'F')),
      reportWith(send, { 4: '58410-2^Count^LN', 25: 'F' }, obx('718-7', 13, 'F')),
      reportWith(send, { 4: '', 25: 'X' }),
    ],
    hasReports('cancelled -', 'cancelled -'),
  ],
  'OBR-25 X with no time finds a report with a short number': [
    (send) => [
      reportWith(send, { 2: '', 3: '42^LAB', 25: 'F' }, potassium(4, 'F')),
      reportWith(send, { 2: '', 3: '42^LAB', 7: '', 25: 'X' }),
    ],
    hasReports('cancelled -'),
  ],
  'a short number that comes round again is another report': [
    (send) => [
      reportWith(send, { 2: '', 3: '42^LAB', ...onDay(1, 'P') }, potassium(4, 'P')),
      reportWith(send, { 2: '', 3: '42^LAB', ...onDay(2, 'F') }, potassium(5, 'F')),
    ],
    hasReports('final 5', 'preliminary 4'),
  ],
  'OBR-25 X on a culture withdraws its susceptibilities, and leaves another panel': [
    (send) => [
      report(send, 'F', obx('600-7', 'Escherichia coli', 'F', { 4: 1 })),
      reportWith(send, { 4: '29576-6^^LN', 25: 'F', 26: '600-7&&LN^1' }, obx('28-1', 2, 'F')),
      reportWith(send, { 4: '58410-2^Count^LN', 25: 'F' }, obx('718-7', 13, 'F')),
      report(send, 'X'),
    ],
    hasReports('cancelled -', 'cancelled -', 'final 13'),
  ],
  'a preliminary report does not bring back a final one that was withdrawn': [
    (send) => [report(send, 'F', potassium(4, 'F')), report(send, 'X'), report(send, 'P', potassium(5, 'P'))],
    hasReports('cancelled -'),
  ],
  'a final report brings back one that was withdrawn': [
    (send) => [report(send, 'F', potassium(4, 'F')), report(send, 'X'), report(send, 'F', potassium(5, 'F'))],
    hasReports('final 5'),
  ],
  'a correction finds its report by the alternate code': [
    (send) => [
      reportWith(send, { 4: 'LYT^^L', 25: 'F' }, potassium(7, 'F')),
      reportWith(send, { 4: '24326-1^^LN^LYT^^L', 25: 'C' }, potassium(4, 'C')),
    ],
    hasReports('corrected 4'),
  ],
  'a final result may add an alternate code or a sub-id': [
    (send) => [
      report(send, 'P', potassium(7, 'P', { 3: 'K^^L' }), obx('2951-2', 130, 'P')),
      report(send, 'F', potassium(4, 'F', { 3: 'K^^L^2823-3^^LN' }), obx('2951-2', 140, 'F', { 4: 1 })),
    ],
    hasResults('2951-2 140 final', 'K 4 final'),
  ],
  'two local tests that share a LOINC code are two': [
    (send) => [
      report(send, 'P', potassium(7, 'P', { 3: 'K1^^L^2823-3^^LN' })),
      report(send, 'F', potassium(4, 'F', { 3: 'K2^^L^2823-3^^LN' })),
    ],
    hasResults('K1 7 preliminary', 'K2 4 final'),
  ],
  'a corrected report may drop the sub-id of a result that it still calls final': [
    (send) => [report(send, 'F', potassium(4, 'F', { 4: 1 })), report(send, 'C', potassium(6, 'F'))],
    hasResults('2823-3 6 final'),
  ],
  'a corrected text may add an alternate code': [
    (send) => [
      report(send, 'F', line(1, 'Carcinoma', 'F'), line(2, 'Margins involved', 'F')),
      report(send, 'C', obx('', 'Benign', 'C', { 3: '22637-3^^LN^DX^^L', 4: 1 })),
    ],
    hasResults('22637-3 Benign corrected'),
  ],
  'addenda stand beside the text, each once': [
    (send) => [
      report(send, 'F', line(1, 'Mass', 'F'), line(2, 'Carcinoma', 'F')),
      ...['One', 'Two', 'Two', 'Three', 'Four'].map((text) => report(send, 'A', line(1, text, 'A'))),
    ],
    hasReports('final Mass,Carcinoma,One,Two,Three,Four'),
  ],
  'an addendum that repeats the text does not double it': [
    (send) => [
      report(send, 'F', line('', 'Mass', 'F')),
      report(send, 'A', line('', 'Addendum: called', 'A')),
      report(send, 'A', ...['Mass', 'Addendum: called', 'Addendum: seen'].map((text) => line('', text, 'A'))),
    ],
    hasResults('22637-3 Mass\nAddendum: called\nAddendum: seen amended'),
  ],
  'a correction replaces a text with its addendum': [
    (send) => [
      report(send, 'F', line('', 'Carcinoma', 'F')),
      report(send, 'F', line('', 'Addendum: called', 'F')),
      report(send, 'C', line('', 'Benign', 'C')),
    ],
    hasResults('22637-3 Benign corrected'),
  ],
  "addenda under a document's own number add to it": [
    (send) => [
      mdm(send, 'T02', 'AU', 'Home'),
      ...['One', 'Two', 'Two', 'Three', 'Four'].map((text) => mdm(send, 'T06', 'AU', text)),
    ],
    hasDocument('Home', 'One', 'Two', 'Three', 'Four'),
  ],
  'an addendum that repeats its document does not double it': [
    (send) => [mdm(send, 'T02', 'AU', 'Home'), mdm(send, 'T06', 'AU', 'Home', 'Called')],
    hasDocument('Home\nCalled'),
  ],
  'an addendum to a signed document counts once it is signed too': [
    (send) => [mdm(send, 'T02', 'AU', 'Home'), mdm(send, 'T06', 'PA', 'Called'), mdm(send, 'T03', 'AU')],
    hasDocument('Home', 'Called'),
  ],
  'a final report ends short preliminary text and text with no status, and leaves answers': [
    (send) => [
      report(
        send,
        'P',
        obx('1-8', 'No growth', 'P', { 2: 'ST' }),
        obx('2-6', 'No growth at 24 hours', ''),
        obx('3-4', '>100,000 CFU/mL', 'P', { 2: 'ST' }),
        obx('4-2', 'Positive', 'P', { 2: 'ST', 8: 'A' }),
        obx('5-9', 'S', 'P', { 2: 'ST' }),
      ),
      report(send, 'F', obx('600-7', 'Escherichia coli', 'F')),
    ],
    hasReports('final >100,000 CFU/mL,Positive,S,Escherichia coli'),
  ],
  'an addendum that is called a correction leaves the text, and replaces the addendum before it': [
    (send) => [
      report(send, 'F', line(1, 'Carcinoma', 'F'), line(2, 'Margins clear', 'F')),
      report(send, 'C', line(1, 'Addendum: HER2 positive', 'C')),
      report(send, 'C', line(1, 'Addendum: HER2 negative', 'C')),
    ],
    hasResults('22637-3 Addendum: HER2 negative corrected', '22637-3 Carcinoma final', '22637-3 Margins clear final'),
  ],
  'a corrected report that opens with an addendum replaces the text': [
    (send) => [
      report(send, 'F', line('', 'Mass', 'F'), line('', 'Cancer', 'F')),
      report(send, 'C', ...['Addendum: wrong side', 'No mass', 'Normal'].map((text) => line('', text, 'F'))),
    ],
    hasResults('22637-3 Addendum: wrong side\nNo mass\nNormal final'),
  ],
  'a corrected report replaces an addendum that has a code of its own': [
    (send) => [
      report(send, 'F', line('', 'Carcinoma', 'F'), obx('35265-8', 'Addendum: positive', 'F')),
      report(send, 'C', line('', 'Carcinoma', 'F'), obx('35265-8', 'Addendum: negative', 'F')),
    ],
    hasResults('22637-3 Carcinoma final', '35265-8 Addendum: negative final'),
  ],
  "a comment under a result's code leaves the number, and does not hide it from a correction": [
    (send) => [
      report(send, 'F', potassium(7, 'F'), obx('2951-2', 140, 'F')),
      report(send, 'F', potassium('Called', 'F'), obx('2951-2', 'Checked', 'F')),
      report(send, 'C', potassium(4, 'C')),
    ],
    hasResults('2823-3 4 corrected', '2823-3 Called final', '2951-2 140 final', '2951-2 Checked final'),
  ],
  "a correction with only the placer's number reaches the accession of its day": [
    (send) => [
      reportWith(send, onDay(1, 'F'), potassium(7, 'F')),
      reportWith(send, { ...onDay(2, 'F'), 3: '#F2^LAB' }, potassium(5, 'F')),
      reportWith(send, { ...onDay(1, 'C'), 3: '' }, potassium(4, 'C')),
    ],
    hasReports('corrected 4', 'final 5'),
  ],
  "OBR-25 X with only the placer's number withdraws its report": [
    (send) => [report(send, 'F', potassium(4, 'F')), reportWith(send, { 3: '', 4: '', 25: 'X' })],
    hasReports('cancelled -'),
  ],
  'preliminary reports of two days with no accession are two': [
    (send) => [
      reportWith(send, { ...onDay(1, 'P'), 3: '' }, potassium(7, 'P')),
      reportWith(send, { ...onDay(2, 'P'), 3: '' }, potassium(5, 'P')),
      reportWith(send, { ...onDay(1, 'F'), 3: '' }, potassium(7, 'F')),
    ],
    hasReports('final 7', 'preliminary 5'),
  ],
  'a panel that is sent again with new times does not double its results': [
    (send) => [
      report(send, 'P', glucose(1, 5, 'F')),
      report(send, 'F', glucose(2, 5, 'F'), potassium(4, 'F', { 14: '202405310200+0000' })),
      report(send, 'F', glucose(3, 5, 'F'), potassium(3, 'C', { 14: '202405310300+0000' })),
    ],
    hasReports('final 5,3'),
  ],
  'a preliminary answer in a word stays beside the final report': [
    (send) => [report(send, 'P', obx('5195-3', 'Reactive', 'P', { 2: 'ST' })), report(send, 'F', potassium(4, 'F'))],
    hasReports('final Reactive,4'),
  ],
  "each day's report keeps an id of its own when it gains its accession": [
    (send) =>
      [1, 2, 3, 4].flatMap((day) => [
        reportWith(send, { ...onDay(day, 'P'), 3: '' }, potassium(9, 'P')),
        reportWith(send, { ...onDay(day, 'F'), 3: `#F${day}^LAB` }, potassium(day, 'F')),
      ]),
    hasReports('final 1', 'final 2', 'final 3', 'final 4'),
  ],
  "a monitor's unverified readings under one number are all kept": [
    (send) =>
      [1, 2, 3].map((hour) => report(send, 'R', obx('8867-4', 70 + hour, 'R', { 14: `202405310${hour}00+0000` }))),
    hasReports('partial 71,72,73'),
  ],
  'a reading that is verified is not doubled': [
    (send) => ['R', 'F'].map((status) => report(send, status, obx('8867-4', 71, status, { 14: '202405310100+0000' }))),
    hasReports('final 71'),
  ],
  'a short addendum of two lines leaves a text of one': [
    (send) => [
      report(send, 'F', line('', 'A mass of 3 cm in the upper lobe. Carcinoma', 'F')),
      report(send, 'C', line('', 'Addendum:', 'C'), line('', 'Called the ward', 'C')),
    ],
    hasResults(
      '22637-3 A mass of 3 cm in the upper lobe. Carcinoma final',
      '22637-3 Addendum:\nCalled the ward corrected',
    ),
  ],
  'a corrected addendum replaces the one with its number': [
    (send) => [
      report(send, 'F', line('', 'Carcinoma', 'F')),
      ...['1: ER positive', '2: HER2 negative', '1: ER negative'].map((text) =>
        report(send, 'C', line('', `Addendum ${text}`, 'C')),
      ),
    ],
    hasResults(
      '22637-3 Addendum 1: ER negative corrected',
      '22637-3 Addendum 2: HER2 negative corrected',
      '22637-3 Carcinoma final',
    ),
  ],
};
