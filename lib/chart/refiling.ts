// A report that came with the placer's number alone belongs with the filler's number that its order has.
import { isCounter } from '../convert/datatypes/identifier.ts';
import { isSameTime, timeOf } from './likeness.ts';
import { isOrder, numberOf, sectionOfNumber } from './numbers.ts';
import { haveSameItem } from './order-statements.ts';
import { isReport, namesService } from './reports.ts';
import { union } from './section.ts';
import type { Sections } from './sections.ts';
import { referenceOf, type Statement } from './statement.ts';

const sectionsOfFillers = (orders: readonly Statement[]): string[] => [
  ...new Set(
    orders.flatMap((each) => {
      const filler = numberOf(each, 'FILL');
      return filler && !isCounter(`${filler.value}`) ? sectionOfNumber(filler, 'FILL') : [];
    }),
  ),
];

/** Where a report can belong: with the fillers' numbers that have a report of its time, or else with any. */
const homesOf = (report: Statement, orders: readonly Statement[]): string[] => {
  const answered = orders.filter(
    (each) =>
      isOrder(each) &&
      numberOf(each, 'PLAC')?.value === numberOf(report, 'PLAC')?.value &&
      (!namesService(report) || haveSameItem(each, report)),
  );
  const timely = sectionsOfFillers(answered.filter((each) => isSameTime(each.report?.time, timeOf(report))));
  return timely.length ? timely : sectionsOfFillers(answered);
};

/** `key` is a placer's section. A report that has gone to the only filler's moves on when a better one is known. */
export const refileReports = async (key: string, sections: Sections): Promise<void> => {
  const isUnfiled = (each: Statement) => {
    const placer = isReport(each) && !numberOf(each, 'FILL') && numberOf(each, 'PLAC');
    return placer && sectionOfNumber(placer, 'PLAC') === key;
  };
  const places = [key, ...(sections.get(key).reportsIn ?? [])];
  await sections.load(places);
  for (const place of places)
    for (const report of sections.get(place).statements.filter(isUnfiled)) {
      const [home, ...others] = homesOf(report, sections.get(sections.ordersHome(key)).statements);
      if (others.length && place === key && !report.isOfSeries) {
        const marked = sections
          .get(key)
          .statements.map((each) => (each === report ? { ...each, isOfSeries: true as const } : each));
        sections.set(key, { ...sections.get(key), statements: marked });
      }
      if (!home || others.length || home === place) continue;
      await sections.load([home]);
      const moved = sections.move(place, home, (each) => each === report);
      const section = sections.get(key);
      sections.set(key, {
        ...section,
        reportsIn: union(section.reportsIn, [home]),
        departed: union(section.departed, moved.map(referenceOf)),
      });
    }
};
