// Which changes subscribers are told of. They may hold resources from before there were charts.
import type { Chart } from '../../chart/chart.ts';
import { PATIENT_SECTION } from '../../chart/filing.ts';
import { successorOf } from '../../chart/patient-links.ts';
import type { Statement } from '../../chart/statement.ts';
import { isDuplicate } from '../../chart/withdraw.ts';
import type { Written } from './events.ts';

export interface Discretion {
  /** The message fills the charts with what subscribers have already. */
  readonly isFill: boolean;
  readonly withholdsMentions: boolean;
}

const isLive = ({ message, intent, report }: Statement): boolean =>
  !message.isFill && (intent !== 'mention' || report !== undefined);

const changesOwner = ({ intent, resource }: Statement): boolean => intent === 'move' || Boolean(successorOf(resource));

/** The sections in which a fill gives something that subscribers cannot have: a duplicate, or a live message's effect. */
const sectionsWithNews = (written: readonly Written[], { sections }: Chart): Set<string> => {
  const hasLiveMerge = sections.get(PATIENT_SECTION).statements.some((each) => isLive(each) && changesOwner(each));
  const isNews = ({ held, section }: Written) =>
    hasLiveMerge || isDuplicate(held.resource) || sections.get(section).statements.some(isLive);
  return new Set(written.filter(isNews).map(({ section }) => section));
};

/** Gives those of the versions that subscribers are told of, and notes in each what became of it. */
export const chooseNews = (written: readonly Written[], chart: Chart, discretion: Discretion): Written[] => {
  const { isFill, withholdsMentions } = discretion;
  const withNews = isFill ? sectionsWithNews(written, chart) : undefined;
  return written.filter(({ held, section, isMention }) => {
    const isKeptQuiet = (withNews && !withNews.has(section)) || (isMention && withholdsMentions);
    const isNews = held.told !== undefined || !isKeptQuiet;
    if (isNews) held.told = held.version;
    else if (isMention) held.isWithheld = true;
    return isNews;
  });
};
