// Reads the code blocks of a page of the manual, so that checks can run what a reader would type.

export interface Block {
  readonly language: string;
  readonly code: string;
  /** The file to write, where the sentence before the block ends with "as `FILE`:". */
  readonly file: string | undefined;
}

export const blocksOf = (markdown: string): Block[] =>
  [...markdown.matchAll(/(?:as\s`([^`]+)`:\n\n)?^```(\w*)\n(.*?)^```$/gms)].map(
    ([, file, language = '', code = '']) => ({ language, code, file }),
  );

/** Whether `output` has each line that a page shows. There `…` stands for any text, and spaces for any number of them. */
export const showsLines = (output: string, shown: string): boolean =>
  shown
    .trim()
    .split('\n')
    .map((line) => line.split('…').map((part) => RegExp.escape(part.trim().replace(/ +/g, ' '))))
    .every((parts) => new RegExp(parts.join('.*')).test(output.replace(/ +/g, ' ')));
