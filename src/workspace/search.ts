import { assertDefined, ModelwrightError } from '../common/errors.js';
import { LIMITS, overLimit } from '../common/limits.js';
import { memoizeByObject } from '../common/memoize.js';
import { runRegex } from '../common/regex/run-regex.js';
import { compareText, shorten } from '../common/text.js';

export interface Searchable {
  readonly name: string;
  readonly text: string;
}

export interface SearchQuery {
  /** Words in any order, all of which must occur, or a regular expression. */
  readonly query: string;
  readonly regex?: boolean;
  /** For a regular expression. Words always ignore case and accents. */
  readonly caseSensitive?: boolean;
}

export interface Snippet {
  readonly line: number;
  readonly text: string;
}

export interface Hit<Item> {
  readonly item: Item;
  readonly score: number;
  /** The best few lines. Worked out on demand, because most hits are never shown. */
  snippets(): Snippet[];
}

const SNIPPETS = 3;
const SNIPPET_LENGTH = 160;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;

const fold = (text: string): string => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();

const folded = memoizeByObject(({ name, text }: Searchable): Searchable => ({ name: fold(name), text: fold(text) }));

function around(line: string, column: number): string {
  const start = line.length > SNIPPET_LENGTH ? Math.max(0, column - SNIPPET_LENGTH / 4) : 0;
  return (start > 0 ? '…' : '') + shorten(line.slice(start).trim(), SNIPPET_LENGTH).toWellFormed();
}

/** `rate` gives the columns at which a line matches. */
function bestLines(text: string, rate: (line: string, index: number) => number[]): Snippet[] {
  return text
    .split('\n')
    .map((line, index) => ({ line, index, columns: rate(line, index) }))
    .filter(({ columns }) => columns.length > 0)
    .sort((a, b) => b.columns.length - a.columns.length)
    .slice(0, SNIPPETS)
    .sort((a, b) => a.index - b.index)
    .map(({ line, index, columns }) => ({ line: index + 1, text: around(line, Math.min(...columns)) }));
}

/** A word counts most as the name itself, then within the name, then as a whole word of the text. */
function scoreOf({ name, text }: Searchable, word: string): number {
  const bare = name.slice(name.lastIndexOf('.') + 1);
  if (bare.includes(word)) return 10 + (20 * word.length) / bare.length;
  if (name.includes(word)) return 6;
  let [count, isWhole] = [0, false];
  for (let at = text.indexOf(word); at >= 0 && count < 8; at = text.indexOf(word, at + word.length)) {
    count++;
    isWhole ||= !WORD_CHARACTER.test((text[at - 1] ?? '') + (text[at + word.length] ?? ''));
  }
  return count === 0 ? 0 : (isWhole ? 2 : 1) + count / 4;
}

function findWords<Item extends Searchable>(items: readonly Item[], query: string): Hit<Item>[] {
  const words = [...new Set(fold(query).match(/[\p{L}\p{N}_]+/gu) ?? fold(query).match(/\S+/g) ?? [])];
  if (words.length === 0) throw new ModelwrightError('INVALID_ARGUMENT', 'The search has no words.');
  const hits: Hit<Item>[] = [];
  for (const item of items) {
    const plain = folded(item);
    let score = 0;
    const hasAll = words.every((word) => {
      const part = scoreOf(plain, word);
      score += part;
      return part > 0;
    });
    if (!hasAll) continue;
    const snippets = (): Snippet[] => {
      const lines = plain.text.split('\n');
      return bestLines(item.text, (_, index) => words.map((w) => lines[index]?.indexOf(w) ?? -1).filter((c) => c >= 0));
    };
    hits.push({ item, score, snippets });
  }
  return hits;
}

/** Compiles a search pattern, or throws with the reason why it is invalid. Run the result through `runRegex`. */
export function compilePattern({ query, caseSensitive }: SearchQuery): RegExp {
  try {
    return new RegExp(query, caseSensitive ? 'm' : 'im');
  } catch (error) {
    throw new ModelwrightError('INVALID_ARGUMENT', `${shorten((error as Error).message, 200)}.`);
  }
}

const bestFirst = <Item extends Searchable>(hits: Hit<Item>[]): Hit<Item>[] =>
  hits.sort((a, b) => b.score - a.score || compareText(a.item.name, b.item.name));

function checkLength(query: string): void {
  if (query.length > LIMITS.patternLength) throw overLimit('The search is too long', LIMITS.patternLength);
}

/**
 * Returns the items that hold all the words, best first. Pass the same objects each time, because their normalized text
 * is cached.
 */
export function search<Item extends Searchable>(items: readonly Item[], { query }: { query: string }): Hit<Item>[] {
  checkLength(query);
  return bestFirst(findWords(items, query));
}

/** Returns the items that a regular expression matches, best first. */
export async function searchByPattern<Item extends Searchable>(
  items: readonly Item[],
  query: SearchQuery,
): Promise<Hit<Item>[]> {
  checkLength(query.query);
  const texts = items.flatMap(({ name, text }) => [name, text]);
  const found = await runRegex('find', compilePattern(query), texts, false);
  const hits = items.flatMap((item, at) => {
    const [isInName, { first, columns }] = [found[2 * at]?.first, assertDefined(found[2 * at + 1], 'a result')];
    if (!isInName && !first) return [];
    const lines = bestLines(item.text, (_, index) => [columns.get(index) ?? []].flat());
    if (first && lines.length === 0) {
      lines.push({ line: item.text.slice(0, first.index).split('\n').length, text: around(first.text, 0) });
    }
    return [{ item, score: (isInName ? 10 : 0) + lines.length, snippets: () => lines }];
  });
  return bestFirst(hits);
}
