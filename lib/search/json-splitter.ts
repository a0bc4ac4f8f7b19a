import { PermanentError } from '../core/errors.ts';

const MAX_VALUE_BYTES = 256 * 2 ** 20;
const [LF, CR, SPACE, QUOTE, COMMA, COLON] = [0x0a, 0x0d, 0x20, 0x22, 0x2c, 0x3a];
const [OPEN_LIST, BACKSLASH, CLOSE_LIST, OPEN, CLOSE] = [0x5b, 0x5c, 0x5d, 0x7b, 0x7d];
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

/** What should be one JSON object. It is not parsed, and may be anything. */
export interface JsonText {
  readonly bytes: Buffer;
  readonly line: number;
}

/** A line cut off after a comma takes the next one with it, so broken text is parted where a line opens an object. */
const salvage = ({ bytes, line }: JsonText): JsonText[] => {
  let next = line;
  return bytes
    .toString('latin1')
    .split(/(?<=[\r\n])(?=\{)/)
    .map((text) => {
      const piece = { bytes: Buffer.from(text, 'latin1'), line: next };
      next += text.match(/\r\n?|\n/g)?.length ?? 0;
      return piece;
    });
};

/**
 * Parts a stream into its objects, whether they lie one to a line, spread over lines or in an array, and holds only one
 * at a time. After broken text it starts again at a line that opens an object, so no inner object passes for a whole.
 */
class JsonSplitter {
  #pieces: Buffer[] = [];
  #size = 0;
  #line = 1;
  #firstLine = 0;
  /** 0 between objects, and infinite in text that opened none. */
  #depth = 0;
  #openLists = 0;
  #isInString = false;
  #isEscaped = false;
  #previous = LF;
  #previousToken = 0;

  push(chunk: Buffer): JsonText[] {
    const texts: JsonText[] = [];
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      if (this.#isInString) at = this.#skipString(chunk, at);
      if (at === chunk.length) break;
      const byte = chunk[at] as number;
      if (byte === CR || (byte === LF && this.#previous !== CR)) this.#line++;
      if (byte > SPACE) {
        if (byte === OPEN && this.#depth && this.#startsAfresh()) {
          for (const text of salvage(this.#take(chunk.subarray(start, at)))) texts.push(text);
        }
        if (!this.#depth) {
          start = at;
          this.#readBetween(byte);
        } else if (byte === QUOTE) this.#isInString = !this.#isInString;
        else if (byte === OPEN) this.#depth++;
        else if (byte === CLOSE && --this.#depth === 0) texts.push(this.#take(chunk.subarray(start, at + 1)));
        this.#previousToken = byte;
      }
      this.#previous = byte;
    }
    if (this.#depth) this.#keep(chunk.subarray(start));
    return texts;
  }

  end(): JsonText[] {
    if (this.#depth) return salvage(this.#take(Buffer.alloc(0)));
    return this.#openLists ? [{ bytes: Buffer.from('['), line: this.#line }] : [];
  }

  /** The place of the closing quote, or of a line end, which no string may hold. */
  #skipString(chunk: Buffer, from: number): number {
    let isEscaped = this.#isEscaped;
    let at = from;
    for (; at < chunk.length; at++) {
      const byte = chunk[at];
      if (byte === LF || byte === CR) this.#isInString = false;
      if (byte === LF || byte === CR || (byte === QUOTE && !isEscaped)) break;
      isEscaped = byte === BACKSLASH && !isEscaped;
    }
    this.#isEscaped = isEscaped && at === chunk.length;
    return at;
  }

  #startsAfresh(): boolean {
    const mayContinue = this.#depth < Infinity && [OPEN_LIST, COMMA, COLON].includes(this.#previousToken);
    return (this.#previous === LF || this.#previous === CR) && !mayContinue;
  }

  #readBetween(byte: number): void {
    this.#firstLine = this.#line;
    if (byte === OPEN) this.#depth = 1;
    else if (byte === OPEN_LIST) this.#openLists++;
    else if (byte === CLOSE_LIST && this.#openLists) this.#openLists--;
    else if (!(byte === COMMA && this.#openLists) && !BYTE_ORDER_MARK.includes(byte)) this.#depth = Infinity;
  }

  #keep(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#size += piece.length;
    if (this.#size > MAX_VALUE_BYTES)
      throw new PermanentError('JSON_TOO_LARGE', `The JSON at line ${this.#firstLine} is larger than 256 MiB`);
  }

  #take(last: Buffer): JsonText {
    const bytes = this.#size ? Buffer.concat([...this.#pieces, last]) : last;
    this.#pieces = [];
    this.#size = 0;
    this.#depth = 0;
    return { bytes, line: this.#firstLine };
  }
}

/** The objects of NDJSON, JSON or a JSON array, in batches as they arrive. */
export async function* splitJson(chunks: AsyncIterable<Buffer>): AsyncGenerator<JsonText[]> {
  const splitter = new JsonSplitter();
  for await (const chunk of chunks) yield splitter.push(chunk);
  yield splitter.end();
}
