import { didYouMean } from '../../common/near-name.js';
import type { ElementKind } from '../model/elements.js';
import { KEPT_KINDS, livesInModule, MODULE_CONTENT } from '../model/kinds.js';
import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from './cursor.js';
import { parseLooseName } from './parse-security.js';

const SYNONYMS: Record<string, ElementKind> = {
  'ai model': 'model',
  'consumed odata service': 'odata client',
  'consumed rest service': 'rest client',
  'external entities from': 'external entities',
  'published odata service': 'odata service',
  'task queue': 'queue',
};

const NAMED_KINDS = [...MODULE_CONTENT, ...KEPT_KINDS, 'module', 'user role', 'demo user', 'fragment'] as const;

/** Each kind by the words that name it. The longest come first, because `module role` starts with `module`. */
export const KIND_PHRASES: readonly (readonly [string, ElementKind])[] = [
  ...Object.entries(SYNONYMS),
  ...[...new Set(NAMED_KINDS)].map((kind) => [kind, kind] as const),
].sort(([a], [b]) => b.length - a.length);

export function kindAhead(cursor: Cursor, distance = 0): readonly [phrase: string, kind: ElementKind] | undefined {
  // A module may itself be called Role.
  if (cursor.sees('module role', distance) && !cursor.seesName(distance + 2)) return ['module', 'module'];
  // And many are called Test.
  if (cursor.sees('test', distance) && !cursor.seesName(distance + 1)) return undefined;
  return KIND_PHRASES.find(([phrase]) => cursor.sees(phrase, distance));
}

export function acceptKind(cursor: Cursor): ElementKind | undefined {
  const [phrase, kind] = kindAhead(cursor) ?? [];
  if (phrase) cursor.accept(phrase);
  return kind;
}

/** Makes the error for an unknown statement, quoting its words up to the first name. */
export function unknownStatement(cursor: Cursor, verb: string, known: readonly string[]): Problem {
  const words: string[] = [];
  while (words.length < 3 && cursor.peek(words.length).kind === 'word' && !cursor.sees('.', words.length + 1)) {
    words.push(cursor.peek(words.length).text);
  }
  // After `create entty M.A`, do not also report the uses of M.A.
  if (cursor.sees('.', words.length + 1)) cursor.problems.suppress(cursor.peek(words.length + 2).text);
  if (words.length === 0) return cursor.unexpected(`what to ${verb}, such as "${known[0]}"`);
  const suggestion = didYouMean(words.join(' '), known) || didYouMean(words[0] ?? '', known);
  return new Problem('unsupported', cursor.peek().at, `Unknown statement "${verb} ${words.join(' ')}".${suggestion}`);
}

export function expectKind(cursor: Cursor, verb: string, others: readonly string[] = []): ElementKind {
  const kind = acceptKind(cursor);
  if (kind) return kind;
  throw unknownStatement(cursor, verb, ['entity', ...others, ...KIND_PHRASES.map(([phrase]) => phrase)]);
}

export function parseElementName(cursor: Cursor, kind: ElementKind): LocatedText {
  if (kind === 'user role' || kind === 'demo user' || kind === 'configuration') return parseLooseName(cursor, kind);
  return livesInModule(kind) ? cursor.qualifiedName(kind) : cursor.name(`the ${kind}'s name`);
}
