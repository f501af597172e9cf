// Helpers that accept a value or a promise. Most nodes never wait, and a promise for each would make loops several
// times slower.

export function thenOrNow<T>(value: unknown, next: (value: unknown) => T): T | Promise<T> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** Like `try … finally`, for work that may return a promise. */
export function withFinally(work: () => unknown, finish: () => void): unknown {
  let value: unknown;
  try {
    value = work();
    return value instanceof Promise ? value.finally(finish) : value;
  } finally {
    if (!(value instanceof Promise)) finish();
  }
}
