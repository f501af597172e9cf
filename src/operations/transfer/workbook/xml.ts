import { Parser } from 'htmlparser2';
import { overLimit } from '../../../common/limits.js';
import { LOAD_LIMITS } from '../limits.js';
import { damaged } from './archive.js';

export type Attributes = Readonly<Record<string, string | undefined>>;

/** Names come without their prefix. So transitional and strict workbooks, whose namespaces differ, read alike. */
export interface XmlHandler {
  open(name: string, attributes: Attributes, parent: string | undefined): void;
  text?(text: string, within: string | undefined, parent: string | undefined): void;
  close?(name: string): void;
}

/** Several times what a workbook needs. */
const DEEPEST = 64;

export const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

/** Yields after each chunk, so that the caller can take what the handler has gathered. */
export async function* streamXml(
  file: string,
  chunks: AsyncIterable<string>,
  handler: XmlHandler,
): AsyncGenerator<void> {
  const path: string[] = [];
  let [sinceItem, endedInReturn] = [0, false];
  const parser = new Parser(
    {
      onopentag(qualified, attributes) {
        const name = localName(qualified);
        handler.open(name, attributes, path.at(-1));
        if (path.push(name) > DEEPEST) throw damaged(file, 'its XML is nested too deeply');
      },
      ontext: (text) => handler.text?.(text, path.at(-1), path.at(-2)),
      onclosetag() {
        const name = path.pop() ?? '';
        // A row, a shared string or the like has ended.
        if (path.length <= 1 || name === 'row') sinceItem = 0;
        handler.close?.(name);
      },
    },
    { xmlMode: true },
  );
  for await (const chunk of chunks) {
    sinceItem += chunk.length;
    if (sinceItem > LOAD_LIMITS.rowBytes) throw overLimit(`A row of ${file} has too many bytes`, LOAD_LIMITS.rowBytes);
    // XML reads every line end as LF, which this parser leaves to its caller.
    parser.write(chunk.slice(Number(endedInReturn && chunk.startsWith('\n'))).replace(/\r\n?/g, '\n'));
    endedInReturn = chunk.endsWith('\r');
    yield;
  }
  if (path.length > 0) throw damaged(file, 'its XML ends too early');
}

/** Whether text belongs to a string, plain or rich. `rPh` holds a reading aid for Japanese, which the cell does not show. */
export const isStringText = (within: string | undefined, parent: string | undefined): boolean =>
  within === 't' && parent !== 'rPh';

/** A workbook writes the characters that XML cannot hold as `_x000D_`. */
export const unescapeText = (text: string): string =>
  text.includes('_x')
    ? text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    : text;
