import { PermanentError } from '../core/errors.ts';

// `store` holds a bundle many times over: parsed, as statements, as the state before, in its journal and as events. At
// these limits it takes about 1 GB of its default 1,769 MB, whatever the bundle is made of.

const MAX_BUNDLE_BYTES = 24 * 1024 * 1024;
export const MAX_ENTRIES = 20_000;
export const BUNDLE_LIMIT = `${MAX_BUNDLE_BYTES / 1024 / 1024} MiB for a bundle`;

/** A longer attachment is put into the bucket, and stays out of the chart. So it counts for this share of its size. */
const LARGE_ATTACHMENT = { length: 16_000, share: 0.5 };
/** In JSON a quote within a string is escaped, so no text can imitate this. */
const ATTACHMENT = '"data":"';

/** No bundle with more characters than this is within the limit. */
export const MAX_BUNDLE_LENGTH = MAX_BUNDLE_BYTES / LARGE_ATTACHMENT.share;

/** The bytes of a bundle's JSON that count towards `MAX_BUNDLE_BYTES`. */
const weigh = (json: string | Buffer): number => {
  let bytes = Buffer.byteLength(json);
  for (let at = json.indexOf(ATTACHMENT); at >= 0; at = json.indexOf(ATTACHMENT, at)) {
    at += ATTACHMENT.length;
    const length = json.indexOf('"', at) - at;
    if (length > LARGE_ATTACHMENT.length) bytes -= length * (1 - LARGE_ATTACHMENT.share);
  }
  return bytes;
};

/** A character takes three bytes at most, which spares most bundles the weighing. */
export const isTooHeavy = (json: string | Buffer): boolean =>
  json.length * 3 > MAX_BUNDLE_BYTES && weigh(json) > MAX_BUNDLE_BYTES;

/** The converter keeps to the limits, but a route, another producer or an earlier release may not have. */
export const bundleTooLarge = (limit: string): PermanentError =>
  new PermanentError('BUNDLE_TOO_LARGE', `The record is over the limit of ${limit}`);
