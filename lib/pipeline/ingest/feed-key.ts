const PREFIX = 'feed:';

/** The key of a message that concerns no patient, so that it keeps its order within its feed. */
export const feedKeyOf = (feed: string): string => PREFIX + feed;

export const isFeedKey = (key: string | undefined): boolean => key?.startsWith(PREFIX) === true;
