// A monitor can send all its readings under one number. So that its section does not grow with them, the reports of a
// long series are filed by their times.
import { uuidOf } from '../convert/identity.ts';
import { PermanentError } from '../core/errors.ts';
import { parseExactJson } from '../fhir/json.ts';
import { withReferences } from '../fhir/references.ts';
import { isSameTime, timeOf } from './likeness.ts';
import { isReport } from './reports.ts';
import type { Placed } from './section.ts';
import type { Sections } from './sections.ts';
import { referenceOf, type Said } from './statement.ts';
import type { View } from './view.ts';

/** A laboratory's series is slower, and its times can still be put right, so it may grow longer. */
const MAX_TIMES = { inAll: 100, inHalfADay: 12 };
const HALF_A_DAY_MS = 12 * 3_600_000;
/** Each costs as much as all before it. A culture takes a dozen. */
const MAX_MESSAGES_A_REPORT = 100;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;

const timesIn = (key: string, sections: Sections) => sections.get(key).statements.filter(isReport).map(timeOf);

const isLong = (times: readonly (string | undefined)[]): boolean => {
  const instants = [...new Set(times.flatMap((time) => (time ? Date.parse(time) : [])))].sort((a, b) => a - b);
  const isDense = (last: number, index: number) =>
    last - Number(instants[index - MAX_TIMES.inHalfADay + 1]) < HALF_A_DAY_MS;
  return instants.length >= MAX_TIMES.inAll || instants.some(isDense);
};

/** The instant by which a report is filed, unless it has none or its number's section has that one already. */
const instantOf = ({ section, said }: Placed, sections: Sections): number | undefined => {
  const time = timeOf(said);
  return time && !timesIn(section, sections).some((each) => isSameTime(each, time)) ? Date.parse(time) : undefined;
};

/** `said` with links to where the things that it refers to are now. */
const relinked = ({ section, said }: Placed, homes: ReadonlyMap<string, string>): Said => {
  const links = { ...said.links };
  withReferences(said.resource, (each) => {
    const home = each.reference.startsWith('Patient/') ? undefined : homes.get(each.reference);
    if (home && (home !== section || links[each.reference])) links[each.reference] = home;
    return each;
  });
  const report = said.report && homes.get(said.report.reference);
  return { ...said, links, ...(report && { referredFrom: [report] }) };
};

/** A message's statements, with each report of a long series and its results in a section and under ids of their own. */
export const fileSeries = (placed: readonly Placed[], sections: Sections): readonly Placed[] => {
  const reports = placed.filter(({ said }) => isReport(said));
  for (const { section } of reports)
    if (!sections.get(section).isFull && isLong(timesIn(section, sections)))
      sections.set(section, { ...sections.get(section), isFull: true });
  const ofSeries = new Map(
    reports
      .filter(({ section }) => sections.get(section).isFull)
      .map((each) => [referenceOf(each.said), instantOf(each, sections)]),
  );
  if (!ofSeries.size) return placed;

  const parents = new Map(placed.map(({ said }) => [referenceOf(said), said.parent]));
  const instantFor = (reference: string | undefined): number | undefined =>
    reference === undefined ? undefined : (ofSeries.get(reference) ?? instantFor(parents.get(reference)));
  // The bundle gives every report of the series one id.
  const ids = new Map<string, string>();
  const filed = placed.map(({ section, said }): Placed => {
    const instant = instantFor(referenceOf(said));
    const marked = ofSeries.has(referenceOf(said)) ? { ...said, isOfSeries: true as const } : said;
    if (instant === undefined) return { section, said: marked };
    ids.set(said.id, uuidOf(said.type, [said.id, instant]));
    return { section: `report ${section} at ${instant}`, said: { ...marked, preferredId: undefined } };
  });
  const homes = new Map(
    filed.flatMap(({ section, said }) => (said.intent === 'move' ? [] : [[referenceOf(said), section] as const])),
  );
  const json = JSON.stringify(filed.map((each) => ({ ...each, said: relinked(each, homes) })));
  return parseExactJson(json.replace(UUID, (id) => ids.get(id) ?? id)) as Placed[];
};

/** Readings that all have one OBR-7 are one report, which no filing can keep small. */
export const refuseEndlessReport = (keys: readonly string[], view: View): void => {
  const reports = keys.flatMap((key) => view.thingsIn(key).all).filter(({ history }) => isReport(history[0]));
  if (reports.some(({ history }) => history.length > MAX_MESSAGES_A_REPORT))
    throw new PermanentError(
      'REPORT_TOO_LONG',
      `OBR-7: over ${MAX_MESSAGES_A_REPORT} messages add to one report. Have the sender give each reading its own OBR-7, or copy OBX-14 there in a repair hook and reprocess`,
      { position: 'OBR-7' },
    );
};
