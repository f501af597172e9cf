import { cached } from '../../common/collections.js';
import { overLimit } from '../../common/limits.js';

/** `docs/microflows.md` gives the same figures to users. */
export const PATTERN_LIMITS = { patternCharacters: 10_000, matchMs: 1000 } as const;

const KEPT_PATTERNS = 500;

/** Compiles each pattern once. Patterns may come from data, so only so many are kept. */
export function remembering<T>(compile: (pattern: string) => T): (pattern: string) => T {
  const known = new Map<string, T>();
  return (pattern) => {
    const { patternCharacters } = PATTERN_LIMITS;
    if (pattern.length > patternCharacters) throw overLimit('A pattern has too many characters', patternCharacters);
    if (known.size >= KEPT_PATTERNS) known.clear();
    return cached(known, pattern, () => compile(pattern));
  };
}
