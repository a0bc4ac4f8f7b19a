// Chooses which new versions are published as events. After an upgrade from 0.1.0, subscribers already hold resources
// that are new to the charts, and those need not be sent again.
import type { Chart } from '../../chart/chart.ts';
import { PATIENT_SECTION } from '../../chart/filing.ts';
import { successorOf } from '../../chart/patient-links.ts';
import type { Statement } from '../../chart/statement.ts';
import { isDuplicate } from '../../chart/withdraw.ts';
import type { Written } from './events.ts';

export interface PublishingRules {
  /** The message comes from `reprocess --quiet`, which fills the charts with what subscribers already have. */
  readonly isFill: boolean;
  readonly withholdsMentions: boolean;
}

const isLive = ({ message, intent, report }: Statement): boolean =>
  !message.isFill && (intent !== 'mention' || report !== undefined);

const changesOwner = ({ intent, resource }: Statement): boolean => intent === 'move' || Boolean(successorOf(resource));

/**
 * Finds the sections in which a quiet reprocess produced something that subscribers cannot have yet: a duplicate that
 * is withdrawn, or a resource that a message since the upgrade has a part in.
 */
const sectionsWithNews = (written: readonly Written[], { sections }: Chart): Set<string> => {
  const hasLiveMerge = sections.get(PATIENT_SECTION).statements.some((each) => isLive(each) && changesOwner(each));
  const isNews = ({ held, section }: Written) =>
    hasLiveMerge || isDuplicate(held.resource) || sections.get(section).statements.some(isLive);
  return new Set(written.filter(isNews).map(({ section }) => section));
};

/** Returns the versions to publish, and records in each resource whether it was published or withheld. */
export const chooseVersionsToPublish = (
  written: readonly Written[],
  chart: Chart,
  rules: PublishingRules,
): Written[] => {
  const { isFill, withholdsMentions } = rules;
  const withNews = isFill ? sectionsWithNews(written, chart) : undefined;
  return written.filter(({ held, section, isMention }) => {
    const isKeptQuiet = (withNews && !withNews.has(section)) || (isMention && withholdsMentions);
    const isNews = held.told !== undefined || !isKeptQuiet;
    if (isNews) held.told = held.version;
    else if (isMention) held.isWithheld = true;
    return isNews;
  });
};
