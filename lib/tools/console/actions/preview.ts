import { z } from 'zod';
import type { ApiClient, Output } from '../../../api/client/client.ts';
import { MAX_PREVIEW_LENGTH } from '../../../api/http.ts';
import { UsageError } from '../../../core/errors.ts';
import { splitBytes } from '../../../hl7v2/splitter.ts';
import { formatCount } from '../../text/terminal.ts';
import { showFhir } from '../documents/fhir.ts';
import { readMessage, showMessage } from '../documents/hl7.ts';
import { showText } from '../documents/text.ts';
import { action } from './action.ts';
import { readOrigin, showIdentity } from './messages.ts';

const MAX_MATCHES = 200;
const KEPT_OF_ATTACHMENT = 2048;

const tooLarge = () =>
  new UsageError(
    `Apart from attachments, at most ${formatCount(MAX_PREVIEW_LENGTH, 'character')} can be tried here. ` +
      '`wardwire convert FILE` takes more',
  );

/** Pasted text, a file's bytes in base64, or a message of the pipeline. */
const sourceSchema = z.union([
  z.object({ text: z.string() }),
  z.object({ file: z.string() }),
  z.object({ origin: z.string().max(300) }),
]);

const read = async (client: ApiClient, source: z.infer<typeof sourceSchema>) => {
  if ('text' in source) return { text: source.text, encoding: 'utf8' } as const;
  if ('file' in source)
    return { text: Buffer.from(source.file, 'base64').toString('latin1'), encoding: 'latin1' } as const;
  const { value, encoding, isTruncated } = await readOrigin(client, source.origin);
  if (isTruncated) throw new UsageError('This message is too large to fetch whole, so it cannot be tried here');
  return { text: Buffer.from(value, encoding).toString('latin1'), encoding: 'latin1' } as const;
};

/** Cuts runs of base64 or hexadecimal by whole groups of four, so that they still decode. */
const shortenAttachments = (text: string): string =>
  text.replace(/(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{2048}[A-Za-z0-9+/]*/g, (run) =>
    run.slice(0, KEPT_OF_ATTACHMENT + (run.length % 4)),
  );

type Result = Output<'read/preview'>['messages'][number];

const positionsIn = (result: Result) => {
  if (result.outcome === 'refused') return [result.position];
  return result.outcome === 'converted' ? result.warnings.map(({ position }) => position) : [];
};

const showOutcome = (result: Result) => {
  if (result.outcome !== 'converted') return result;
  const { bundle, matches } = result;
  return {
    ...result,
    bundle: showFhir(bundle) ?? showText(bundle),
    matches: matches.slice(0, MAX_MATCHES),
    omittedMatches: Math.max(0, matches.length - MAX_MATCHES),
  };
};

const showResult = (result: Result, bytes: Buffer, encoding: 'utf8' | 'latin1') => {
  const plain = bytes.toString(encoding);
  const message = readMessage(encoding === 'utf8' ? [plain] : [bytes, plain], result.charset);
  return {
    ...showOutcome(result),
    ...showIdentity(result),
    source: message ? showMessage(message, positionsIn(result)) : showText(plain),
    /** Decoded, for the user to edit. */
    text: message?.text ?? plain,
  };
};

export const previewActions = (client: ApiClient) => ({
  preview: action(sourceSchema, async (source) => {
    const { text: whole, encoding } = await read(client, source);
    const isShortened = whole.length > MAX_PREVIEW_LENGTH;
    const text = isShortened ? shortenAttachments(whole) : whole;
    if (text.length > MAX_PREVIEW_LENGTH) throw tooLarge();
    const { messages, omitted } = await client.call('read/preview', { text, encoding });
    const pieces = splitBytes(Buffer.from(text, encoding));
    const shown = messages.map((result, index) =>
      showResult(result, pieces[index]?.bytes ?? Buffer.alloc(0), encoding),
    );
    return { messages: shown, omitted, isShortened };
  }),
});
