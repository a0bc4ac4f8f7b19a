// The setting that answers each kind of finding, written as it goes into the configuration.

/** A sender's text in single quotes, as the configuration is written. */
export const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;

/** `feed` is the sender's key under `feeds`. */
export const underFeed = (feed: string, setting: string): string =>
  `feeds: { ${/^[A-Za-z]\w*$/.test(feed) ? feed : quoted(feed)}: { ${setting} } }`;

const IDENTIFIER_PRIORITY = "identifierPriority: [{ authority: '…', type: '…' }]";
export const DEFAULT_AUTHORITY = "defaultAuthority: '…'";

/** By what a refusal or a warning says. `$1` stands for what the pattern captures. */
const ANSWERS: readonly (readonly [RegExp, string])[] = [
  [/feed's timezone/, "timezone: 'America/Chicago' /* the sender's zone */"],
  [/the message is UTF-8/, "charset: 'UTF-8'"],
  [/feed's charset/, "charset: 'windows-1252' /* what the sender writes */"],
  [/: (\S+) is not supported.*ignore list/, "ignore: ['$1']"],
  [/defaultAuthority/, DEFAULT_AUTHORITY],
  [/visitNumbersPerPatient/, 'visitNumbersPerPatient: true'],
  [/an earlier PID has this identifier/, IDENTIFIER_PRIORITY],
  [/^(\w{3}-\d+):.*add a code map/, "codeMaps: { '$1': { …: '…' } }"],
];

/** These are found before a `repair` hook runs, or lie beyond what it can change. */
const BEYOND_REPAIR = /^HL7_(BAD_(CHARSET|DELIMITERS|SEGMENT)|FRAGMENT|NO_HEADER|SEVERAL_MESSAGES|TOO_LARGE)$/;

/** `code` is a refusal's. Gives nothing where only the sender can mend the fault. */
export const settingFor = (fault: string, code = 'HL7_'): string | undefined => {
  for (const [pattern, setting] of ANSWERS) {
    const match = pattern.exec(fault);
    if (match) return setting.replace('$1', () => `${match[1]}`);
  }
  if (!code.startsWith('HL7_') || BEYOND_REPAIR.test(code)) return undefined;
  const [, segment, field] = /^([A-Z0-9]{3})-(\d+)/.exec(fault) ?? [];
  return field
    ? `repair: (message) => message.all('${segment}').forEach((each) => each.set(${field}, mend(each.raw(${field}))))`
    : 'repair: (message) => …';
};

/** For a reason why a resource does not claim its profile. A code map mends a unit, and a repair an address. */
export const remedyFor = (reason: string): string | undefined => {
  if (reason.includes('OBX-6')) return "codeMaps: { 'OBX-6': { …: '…' } }";
  return reason.includes('USPS') ? 'repair: (message) => …' : undefined;
};

/** `position` starts with the segment's name. A line that has no such name can only be repaired. */
export const hookFor = (position: string): string =>
  position.startsWith('???')
    ? 'repair: (message) => …'
    : `segments: { ${position.slice(0, 3)}: (segment, scope) => … }`;
