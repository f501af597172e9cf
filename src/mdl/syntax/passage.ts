import { Problem, Problems } from '../problems.js';
import { type Passage, Source } from '../source.js';
import { Cursor } from './cursor.js';
import { Lexer, type Token } from './lexer.js';

const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}' };

export const opens = ({ key }: Token): boolean => key === '(' || key === '[' || key === '{';
export const closes = ({ key }: Token): boolean => key === ')' || key === ']' || key === '}';

/** Makes a cursor over a passage. Its tokens keep their positions in the original script. */
export function cursorOver({ text, at, dialect }: Passage, problems = new Problems([])): Cursor {
  return new Cursor(
    new Lexer(text, dialect, (offset) => ({ source: at.source, offset: at.offset + offset })),
    problems,
  );
}

export function tokensOf(passage: Passage): Token[] {
  const { lexer } = cursorOver(passage);
  const tokens: Token[] = [];
  for (let token = lexer.next(); token.kind !== 'end'; token = lexer.next()) tokens.push(token);
  return tokens;
}

/** The token with its quotes and escapes. */
export const spelling = ({ at, end }: Token): string => at.source.text.slice(at.offset, end);

/** From `first` to the last token that the cursor has consumed. */
export function passageSince(cursor: Cursor, { at }: Token): Passage {
  const end = Math.max(at.offset, cursor.previous?.end ?? 0);
  return { text: at.source.text.slice(at.offset, end), at, dialect: cursor.lexer.dialect };
}

/** Other systems' names, such as "Content-Type", need not be valid in the model. */
const isForeignName = (token: Token): boolean => /^(?:\p{L}|"[^"]*"$|`[^`]*`$)/u.test(spelling(token));

/** Consumes tokens until, outside all brackets, `endsHere` holds or a bracket closes that it did not open. */
export function takePassage(cursor: Cursor, endsHere: () => boolean): Passage {
  const first = cursor.peek();
  const open: Token[] = [];
  for (let token = first; ; token = cursor.peek()) {
    const innermost = open.at(-1);
    const hasEnded = !innermost && (token.kind === 'end' || closes(token) || endsHere());
    const followsDot = token !== first && cursor.previous?.key === '.';
    if (followsDot && (hasEnded || closes(token) || token.key === ',')) throw cursor.unexpected('a name after the dot');
    if (hasEnded) return passageSince(cursor, first);
    if (token.kind === 'invalid' && !isForeignName(token)) throw new Problem('syntax', token.at, token.text);
    if (innermost && (token.kind === 'end' || (closes(token) && token.key !== CLOSERS[innermost.key]))) {
      throw new Problem('syntax', innermost.at, `This "${innermost.key}" has no closing "${CLOSERS[innermost.key]}".`);
    }
    if (opens(token)) open.push(token);
    else if (closes(token)) open.pop();
    cursor.next();
  }
}

/** Makes a passage from text that we generated. */
export function passageOf(text: string): Passage {
  return { text, at: { source: new Source(text, { dialect: 1, stored: true }), offset: 0 }, dialect: 1 };
}

/** Returns the string's content, if the passage is a single string. */
export function stringOf(passage: Passage | undefined): string | undefined {
  const [first, second] = passage ? tokensOf(passage) : [];
  return first?.kind === 'string' && !second ? first.text : undefined;
}

/** The items of a list in any brackets. */
export function itemsOf(list: Passage | undefined): Passage[] {
  const cursor = list && cursorOver(list);
  if (!cursor || !opens(cursor.next())) return [];
  return cursor.separated(() => takePassage(cursor, () => cursor.sees(','))).filter(({ text }) => text !== '');
}
