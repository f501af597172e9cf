import type { ModelwrightError } from '../common/errors.js';
import { jsonSizeError } from '../common/json-size.js';
import { LIMITS, overLimit } from '../common/limits.js';

export interface MessageHandlers {
  onLine(line: string): void;
  /** Gets a message that is past a limit, and its id if that can be found. */
  onRefused(error: ModelwrightError, id: string | number | undefined): void;
}

const NEWLINE = 0x0a;
/** The id comes before or after `params`, so it is near one end of the message. */
const END_BYTES = 1024;
const SCALAR = String.raw`(?:"(?:[^"\\]|\\.)*"|-?\d+)`;
const [ID, MEMBER] = [String.raw`"id"\s*:\s*(${SCALAR})\s*`, String.raw`\s*"\w+"\s*:\s*${SCALAR}\s*`];
const LEADING_ID = new RegExp(String.raw`^\s*\{(?:${MEMBER},)*\s*${ID},`);
const TRAILING_ID = new RegExp(String.raw`,\s*${ID}(?:,${MEMBER})*\}\s*$`);

const utf8 = new TextDecoder('utf-8', { fatal: true });

function findId(head: Buffer, tail: Buffer): string | number | undefined {
  const [, id = ''] = LEADING_ID.exec(head.toString()) ?? TRAILING_ID.exec(tail.toString()) ?? [];
  try {
    return JSON.parse(id) as string | number;
  } catch {
    return undefined;
  }
}

/** Splits a stream into lines. If a line is too long, only its start and end are kept. */
export class MessageReader {
  readonly #handlers: MessageHandlers;
  #pieces: Buffer[] = [];
  #bytes = 0;

  constructor(handlers: MessageHandlers) {
    this.#handlers = handlers;
  }

  /** Throws on a line that is not UTF-8. */
  read(chunk: Buffer): void {
    let rest = chunk;
    for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
      this.#add(rest.subarray(0, end));
      this.#endLine();
      rest = rest.subarray(end + 1);
    }
    this.#add(rest);
  }

  #add(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#bytes += piece.length;
    if (this.#bytes <= LIMITS.requestBytes) return;
    const all = Buffer.concat(this.#pieces);
    this.#pieces = [Buffer.concat([all.subarray(0, END_BYTES), all.subarray(END_BYTES).subarray(-END_BYTES)])];
  }

  #endLine(): void {
    const [line, bytes] = [Buffer.concat(this.#pieces), this.#bytes];
    [this.#pieces, this.#bytes] = [[], 0];
    const refusal =
      bytes > LIMITS.requestBytes
        ? overLimit('The request has too many bytes', LIMITS.requestBytes)
        : jsonSizeError(line);
    if (refusal) this.#handlers.onRefused(refusal, findId(line.subarray(0, END_BYTES), line.subarray(-END_BYTES)));
    else this.#handlers.onLine(utf8.decode(line));
  }
}
