import type * as z from 'zod';
import { ModelwrightError } from '../common/errors.js';
import { quote } from '../common/text.js';
import { asMeant, isGuard } from './loose-arguments.js';
import type { Tool } from './tool.js';

type Issue = z.core.$ZodIssue;

const MOST_ISSUES = 5;
const EXPECTED: Readonly<Record<string, string>> = {
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a JSON object',
};

function complaint(issue: Issue): string {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === null && isGuard(issue.path.at(-1)))
        return 'is null. Give it, or leave it out to go without its check';
      return issue.input === undefined
        ? 'is required'
        : `must be ${EXPECTED[issue.expected] ?? issue.expected}, not ${quote(issue.input)}`;
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}${issue.input === undefined ? '' : `, not ${quote(issue.input)}`}`;
    case 'too_big':
      return `is over the limit of ${issue.maximum}${issue.origin === 'array' ? ' items' : issue.origin === 'string' ? ' characters' : ''}`;
    case 'too_small':
      return issue.origin === 'array' || issue.origin === 'string'
        ? 'must not be empty'
        : `must be at least ${issue.minimum}`;
    default:
      return issue.message;
  }
}

/** Of a union's alternatives, the one that has the input's type explains the error best. */
function flatten(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const fitting = issue.errors.find((issues) =>
    issues.every(({ code, path }) => code !== 'invalid_type' || path.length > 0),
  );
  return (fitting ?? issue.errors[0] ?? []).map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }));
}

function describe(issue: Issue): string {
  const path = issue.path
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`))
    .join('')
    .slice(1);
  if (issue.code === 'unrecognized_keys') return path ? `In ${path}: ${issue.message}` : issue.message;
  return `${path || 'The arguments'} ${complaint(issue)}.`;
}

export function parseArguments(tool: Pick<Tool, 'input'>, args: unknown): unknown {
  // Any option slows zod down, so only a refusal is read loosely, and parsed again for its details.
  const plain = tool.input.safeParse(args ?? {});
  // A tool that checks its arguments itself refuses nothing here.
  if (plain.success && tool.input.type !== 'unknown') return plain.data;
  const parsed = tool.input.safeParse(asMeant(tool.input, args ?? {}), { reportInput: true });
  if (parsed.success) return parsed.data;
  // An unknown argument comes first: it is usually why a required one is missing.
  const issues = parsed.error.issues
    .flatMap(flatten)
    .sort((a, b) => Number(b.code === 'unrecognized_keys') - Number(a.code === 'unrecognized_keys'))
    .slice(0, MOST_ISSUES);
  const code = issues.every((issue) => issue.code === 'too_big') ? 'LIMIT_EXCEEDED' : 'INVALID_ARGUMENT';
  throw new ModelwrightError(code, issues.map(describe).join(' '));
}
