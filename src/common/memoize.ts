import { LRUCache } from 'lru-cache';
import { cached } from './collections.js';

const CACHED_TEXTS = 500;
const LONGEST_CACHED_TEXT = 10_000;

/** Caches a function's results for the most recently used texts. The texts may come from data, so the cache is bounded. */
export function memoizeByText<Value extends NonNullable<unknown>>(
  compute: (text: string) => Value,
): (text: string) => Value {
  let results: LRUCache<string, Value> | undefined;
  return (text) => {
    if (text.length > LONGEST_CACHED_TEXT) return compute(text);
    // An LRUCache allocates all its slots at once, so it is not created at start-up.
    results ??= new LRUCache({ max: CACHED_TEXTS });
    return cached<string, Value>(results, text, () => compute(text));
  };
}

/** Caches a function's result for each immutable object, for as long as that object lives. */
export function memoizeByObject<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const results = new WeakMap<Key, Value>();
  return (key) => {
    const known = results.get(key);
    if (known !== undefined || results.has(key)) return known as Value;
    const value = compute(key);
    results.set(key, value);
    return value;
  };
}
