import { assertDefined } from '../../common/errors.js';

export interface XmlSpan {
  readonly start: number;
  readonly end: number;
}

/** Unescaped text that can map its offsets back to the object's XML, through any number of layers of escaping. */
export interface MappedText {
  readonly text: string;
  locate(span: XmlSpan): XmlSpan;
}

/** A range of the outer text, and the offset `at` which it starts in the inner text. */
interface Piece extends XmlSpan {
  readonly at: number;
  readonly isLiteral: boolean;
}

const MARKUP = /<!\[CDATA\[(.*?)\]\]>|<!--.*?-->|&(#x[\da-f]{1,6}|#\d{1,7}|lt|gt|amp|quot|apos);/gis;
const ENTITIES: Readonly<Record<string, string>> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };
const CDATA_START = '<![CDATA['.length;

export const mapWholeText = (text: string): MappedText => ({ text, locate: (span) => span });

function characterOf(entity: string): string {
  const codePoint = Number(entity.replace('#', '0'));
  return ENTITIES[entity.toLowerCase()] ?? (codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : '\uFFFD');
}

function pieceAt(pieces: readonly Piece[], index: number): Piece {
  let [low, high] = [0, pieces.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (assertDefined(pieces[middle], 'a piece').at <= index) low = middle;
    else high = middle - 1;
  }
  return assertDefined(pieces[low], 'a piece');
}

/** Decodes XML character data. Unlike a parser, it keeps the line ends as they are. */
export function unescapeXml(outer: MappedText, { start, end }: XmlSpan): MappedText {
  const raw = outer.text.slice(start, end);
  const pieces: Piece[] = [];
  let [text, done] = ['', 0];
  const add = (value: string, from: number, to: number, isLiteral: boolean): void => {
    pieces.push({ at: text.length, start: start + from, end: start + to, isLiteral });
    text += value;
  };
  for (const { 0: whole, 1: data, 2: entity, index } of raw.matchAll(MARKUP)) {
    if (index > done) add(raw.slice(done, index), done, index, true);
    done = index + whole.length;
    if (data) add(data, index + CDATA_START, done, true);
    if (entity) add(characterOf(entity), index, done, false);
  }
  add(raw.slice(done), done, raw.length, true);
  return {
    text,
    locate(span) {
      const [first, last] = [pieceAt(pieces, span.start), pieceAt(pieces, Math.max(span.start, span.end - 1))];
      return outer.locate({
        start: first.start + span.start - first.at,
        end: last.isLiteral ? last.start + span.end - last.at : last.end,
      });
    },
  };
}
