import { UsageError } from '../core/errors.ts';
import { findCharset } from '../hl7v2/charsets.ts';
import type { Segment } from '../hl7v2/segment.ts';
import { type CodeMaps, compileCodeMaps, readCodeMapFiles } from './code-maps.ts';
import type { ConversionConfig, FeedConfig } from './config.ts';
import { type Zone, zoneNamed } from './datatypes/zone.ts';
import { checkFeeds } from './feed-schema.ts';

/** One sender's settings, checked and ready to use. */
export interface Feed extends Omit<FeedConfig, 'timezone' | 'authorities' | 'ignore' | 'codeMaps'> {
  /** Its key in the configuration. Undefined for a sender that has no settings of its own. */
  readonly name: string | undefined;
  readonly zone: Zone | undefined;
  readonly authorities: ReadonlyMap<string, string>;
  readonly ignore: ReadonlySet<string>;
  readonly codeMaps: CodeMaps | undefined;
}

const charsetNamed = (name: string): string => {
  const charset = findCharset(name);
  if (!charset) throw new UsageError(`"${name}" is not a known charset: use one such as UTF-8, 8859/1 or windows-1252`);
  return charset;
};

export const feedNameOf = (header: Segment): string =>
  header.get(4) ?? header.field(4)?.get(2) ?? header.get(3) ?? 'unknown';

const compileFeed = (shared: FeedConfig, own: FeedConfig, files: Record<string, string>, name?: string): Feed => {
  const { timezone, charset, ...settings } = { ...shared, ...own };
  const ignored = [...(shared.ignore ?? []), ...(own.ignore ?? [])];
  return {
    ...settings,
    name,
    zone: timezone ? zoneNamed(timezone) : undefined,
    charset: charset && charsetNamed(charset),
    authorities: new Map(Object.entries({ ...shared.authorities, ...own.authorities })),
    ignore: new Set(ignored.map((type) => type.toUpperCase().replace('_', '^'))),
    codeMaps: compileCodeMaps({ ...shared.codeMaps, ...own.codeMaps }, files),
    segments: (shared.segments || own.segments) && { ...shared.segments, ...own.segments },
  };
};

/** Gives the settings for a message's MSH. `timezone` and `charset` override those of `*`, and yield to a named feed's. */
export const compileFeeds = (config: ConversionConfig, timezone: string | undefined, charset: string | undefined) => {
  if (config.feeds) checkFeeds(config.feeds);
  const files = readCodeMapFiles(config, '.');
  const { '*': everyone, ...named } = config.feeds ?? {};
  const shared = { ...everyone, ...(timezone && { timezone }), ...(charset && { charset }) };
  const fallback = compileFeed(shared, {}, files);
  const feeds = new Map(
    Object.entries(named).map(([name, own]) => [name.toUpperCase(), compileFeed(shared, own, files, name)]),
  );
  return (header: Segment): Feed => {
    const facility = feeds.size ? header.field(4) : undefined;
    const named = (component: number) => feeds.get(facility?.get(component)?.toUpperCase() ?? '');
    return named(2) ?? named(1) ?? fallback;
  };
};
