import { randomUUID } from 'node:crypto';
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { z } from 'zod';
import { MAX_MESSAGE_BYTES } from '../../hl7v2/limits.ts';
import { splitBytes } from '../../hl7v2/splitter.ts';
import { type Ingested, ingest } from '../../pipeline/ingest/ingest.ts';
import { HttpError } from '../http.ts';
import type { Services } from '../operation.ts';
import { type Context, operation } from '../operation.ts';

const UPLOADS = 'uploads/';

const read = ({ converter, settings }: Context, bytes: Buffer) => ingest(converter, settings.topics.hl7v2, bytes);

/**
 * Only text that is not HL7 at all is refused here. A faulty message goes on, so that it is archived and can be
 * replayed.
 */
const whyRefused = ({ error }: Ingested): string | undefined =>
  error?.code === 'HL7_NO_HEADER' ? error.message : undefined;

const produce = ({ producer, signal }: Context, messages: readonly Ingested[]) =>
  producer.send(
    messages.map(({ record }) => record),
    signal,
  );

const sendEach = async (context: Context, messages: readonly Buffer[]) => {
  const all = messages.map((bytes) => read(context, bytes));
  const accepted = all.filter((message) => !whyRefused(message));
  await produce(context, accepted);
  const refused = all.flatMap((message, index) => {
    const reason = whyRefused(message);
    return reason ? { index, reason } : [];
  });
  return { accepted: accepted.length, refused };
};

/** Takes an HTTP body of any number of messages: all of them, or none. */
export const sendBody = async (context: Context, body: Buffer): Promise<{ accepted: number }> => {
  const messages = splitBytes(body).map(({ bytes, error }, index) => {
    const message = read(context, bytes);
    const reason = error?.message ?? whyRefused(message);
    if (reason) throw new HttpError(422, `Message ${index + 1} is refused, so none was taken: ${reason}`);
    return message;
  });
  if (!messages.length) throw new HttpError(400, 'The body holds no message');
  await produce(context, messages);
  return { accepted: messages.length };
};

export const send = operation({
  input: z.object({ messages: z.array(z.base64()) }),
  run: ({ messages }, context) =>
    sendEach(
      context,
      messages.map((message) => Buffer.from(message, 'base64')),
    ),
  subject: (_, output) => ({ accepted: output?.accepted }),
});

const VALID_SECONDS = 900;

export const createUploadSigner = (Bucket: string): Services['presignUpload'] => {
  // By default the URL would carry the checksum of an empty body.
  const client = new S3Client({ requestChecksumCalculation: 'WHEN_REQUIRED' });
  return (Key, ContentLength) =>
    getSignedUrl(client, new PutObjectCommand({ Bucket, Key, ContentLength }), { expiresIn: VALID_SECONDS });
};

/** Returns a presigned URL for uploading a message that is too large for a request. */
export const startUpload = operation({
  input: z.object({ bytes: z.number().int().positive().max(MAX_MESSAGE_BYTES) }),
  async run({ bytes }, { presignUpload }) {
    const upload = randomUUID();
    return { upload, url: await presignUpload(UPLOADS + upload, bytes) };
  },
});

export const sendUpload = operation({
  input: z.object({ upload: z.uuid() }),
  async run({ upload }, context) {
    const message = await context.bucket.get(UPLOADS + upload, context.signal);
    if (!message) throw new HttpError(404, `Nothing was uploaded as ${upload}`);
    return sendEach(context, [message]);
  },
  subject: ({ upload }) => upload,
});
