// A stamp is an extension in `meta` that says which message wrote a version to the FHIR server. Release 0.1.0 wrote
// format 1. `docs/formats.md` describes both formats.
import { z } from 'zod';
import { ownExtension } from '../../../convert/urls.ts';
import { OutageError } from '../../../core/errors.ts';
import { objectsIn } from '../../../fhir/json.ts';
import type { Resource } from '../../../fhir/resource.ts';

const STAMP_URL = ownExtension('stamp');
const FORMAT = 2;

const sourceSchema = z.object({
  message: z.string(),
  time: z.number().optional(),
  /** Format 1 only: the elements that this message was the last to set, or `*` for all. */
  parts: z.array(z.string()).optional(),
  /** Format 2. */
  arrival: z.tuple([z.number(), z.number(), z.number()]).readonly().optional(),
  sender: z.string().optional(),
});

const stampSchema = z.object({
  format: z.number(),
  /** What wrote this version: in format 1 an input record, and in format 2 a message. */
  record: z.string(),
  /** The operation of this version's event. Format 1 has none if only the stamp changed. */
  operation: z.enum(['create', 'update', 'delete']).optional(),
  /** The messages that the content came from, oldest first. Format 2 has only the newest. */
  sources: z.array(sourceSchema),
  /** Format 1: a hash of the identifier under which the resource was created. It may list others, which are not its own. */
  identity: z.string().optional(),
});

export type Stamp = z.infer<typeof stampSchema>;

const parseLeniently = (text: string | undefined): { format?: unknown } | undefined => {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return undefined;
  }
};

/** Returns undefined for a stamp that another client has damaged, as for none. */
export const stampOf = (resource: Resource | undefined): Stamp | undefined => {
  const extension = objectsIn(resource?.meta?.extension).find(({ url }) => url === STAMP_URL);
  const stamp = extension && parseLeniently(extension.valueString);
  if (Number(stamp?.format) > FORMAT)
    throw new OutageError('STAMP_TOO_NEW', 'A later release of Wardwire wrote to this FHIR server: upgrade this one');
  return stamp && stampSchema.safeParse(stamp).data;
};

/** Whether it was written from a chart, and not by release 0.1.0 or another client. */
export const isFromChart = (resource: Resource): boolean => stampOf(resource)?.format === FORMAT;

/** `resource` with the given stamp, or none, and without what the server sets itself. */
export const restamp = (resource: Resource, stamp?: Omit<Stamp, 'format'>): Resource => {
  const { versionId, lastUpdated, source, extension: all, ...meta } = resource.meta ?? {};
  const extension = objectsIn(all).filter(({ url }) => url !== STAMP_URL);
  if (stamp) extension.push({ url: STAMP_URL, valueString: JSON.stringify({ format: FORMAT, ...stamp }) });
  // HAPI appends the id of each request after a `#`.
  const ownSource = source?.replace(/#[^#]*$/, '') || undefined;
  const left = { ...meta, ...(ownSource && { source: ownSource }), ...(extension.length > 0 && { extension }) };
  return { ...resource, meta: Object.keys(left).length ? left : undefined };
};
