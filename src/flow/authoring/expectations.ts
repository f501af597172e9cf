import type { ErrorBody } from '../../common/errors.js';
import { isObject, shorten } from '../../common/text.js';
import { selectAt } from '../expressions/paths.js';
import { member, strictlyEqual } from '../values.js';

const show = (value: unknown): string => shorten(JSON.stringify(value) ?? 'missing', 200);

/** Lists the differences. An object may have more keys than expected; all other values must be equal. */
function differences(expected: unknown, actual: unknown, path: string): string[] {
  if (
    isObject(expected) &&
    typeof actual === 'object' &&
    actual !== null &&
    (Object.keys(expected).length > 0 || Object.keys(actual).length === 0)
  )
    return Object.entries(expected).flatMap(([key, inner]) => {
      const found = member(actual, key);
      return differences(inner, found === undefined ? selectAt(actual, key) : found, `${path}.${key}`);
    });
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length)
    return expected.flatMap((inner, index) => differences(inner, actual[index], `${path}[${index}]`));
  return strictlyEqual(expected, actual ?? null)
    ? []
    : [`${path} is ${show(actual)}, and should be ${show(expected)}.`];
}

/** Lists why an outcome fails a test's `expect`, which is part of the result, `{result}`, or `{error}` with a code. */
export function unmetExpectations(
  expected: unknown,
  { result, error }: { result?: unknown; error?: ErrorBody },
): string[] {
  const only = isObject(expected) && Object.keys(expected).length === 1 ? Object.keys(expected)[0] : undefined;
  const wanted = member(expected, only ?? '');
  if (error && only === 'error')
    return differences(typeof wanted === 'string' ? { code: wanted } : wanted, error, 'error');
  if (error) return [`It failed with ${error.code}: ${error.message}`];
  if (expected === undefined) return [];
  if (only === 'error' && wanted && member(result, only) === undefined)
    return [`It succeeded, and should fail with ${show(wanted)}.`];
  return differences(only === 'result' && member(result, only) === undefined ? wanted : expected, result, 'result');
}
