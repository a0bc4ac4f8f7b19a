import { z } from 'zod';
import { UsageError } from '../core/errors.ts';

const text = z.string().min(1);
const hook = z.custom((value) => typeof value === 'function', 'expected a function');
const keyed = (pattern: RegExp, example: string, value: z.ZodType) =>
  z.record(z.string().regex(pattern), value, {
    error: ({ code }) => (code === 'invalid_key' ? `expected a name such as ${example}` : undefined),
  });
const target = z.strictObject({ code: text, system: text.optional(), display: text.optional() });

const feed = z.strictObject({
  timezone: text,
  charset: text,
  authorities: z.record(text, z.string().regex(/^[a-z][a-z0-9+.-]*:[^\s|]+$/, 'expected a URL or a URN')),
  defaultAuthority: text,
  identifierPriority: z.array(z.strictObject({ authority: text.optional(), type: text.optional() })),
  visitNumbersPerPatient: z.boolean(),
  sharedOrderNumbers: z.boolean(),
  profile: z.literal('us-core'),
  ignore: z.array(z.string().regex(/^[A-Z0-9]{3}([\^_][A-Z0-9]{3})?$/i, 'expected a type such as ADT^A20 or MFN')),
  codeMaps: keyed(
    /^([A-Z][A-Z0-9]{2}-[1-9]\d*|\*)$/,
    'OBX-3',
    z.union([text, z.record(text, z.union([text, target]))]),
  ),
  repair: hook,
  segments: keyed(/^[A-Z][A-Z0-9]{2}$/, 'ZPI', hook),
});

/** Node runs the configuration file without checking its types, and a misspelt setting must not pass unseen. */
export const checkFeeds = (feeds: unknown): void => {
  const { error } = z.record(text, feed.partial()).safeParse(feeds);
  const faults = error?.issues.map(({ path, message }) => `${['feeds', ...path].join('.')}: ${message}`);
  if (faults) throw new UsageError(`Wrong configuration. ${faults.join('; ')}`);
};
