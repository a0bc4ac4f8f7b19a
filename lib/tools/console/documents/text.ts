import { formatCount } from '../../text/terminal.ts';

// A browser stalls on laying out megabytes, so the page is given only what a person could read.
const MAX_TEXT_LENGTH = 50_000;

export interface TextDocument {
  readonly kind: 'text';
  readonly text: string;
}

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}… (${formatCount(text.length - length, 'more character')})` : text;

export const showText = (text: string): TextDocument => ({
  kind: 'text',
  text: clip(text, MAX_TEXT_LENGTH).replace(/\r\n?/g, '\n'),
});
