import { explainAccess, parseCases, requireStoredTests, runTest, type TestResult } from '../../authoring/index.js';
import { ModelwrightError } from '../../common/errors.js';
import { SYSTEM } from '../../core/index.js';
import { findObject, startSession } from '../../records/index.js';
import { mayActAs } from '../act-as.js';
import { leadingThatFit } from '../reply-size.js';
import type { ToolContext } from '../tool.js';

async function resultsOf(cases: string | undefined, { runtime, caller, signal }: ToolContext): Promise<TestResult[]> {
  if (!cases?.trim()) return requireStoredTests(runtime, await runtime.read(caller, ({ schema }) => schema), signal);
  if (!mayActAs(caller))
    throw new ModelwrightError('FORBIDDEN', 'Only the local owner can run cases, because they see all records.', {
      hint: 'Give "create test Module.Name begin … end;" to apply_mdl, with dryRun. That runs it without records.',
    });
  const results: TestResult[] = [];
  for (const test of parseCases(cases)) results.push(await runTest(runtime, caller, test, { signal }));
  return results;
}

export async function runTests({ cases }: { cases?: string }, context: ToolContext): Promise<object> {
  const results = await resultsOf(cases, context);
  const failures = results.flatMap(({ status, name, message }) => (status === 'passed' ? [] : { name, message }));
  return {
    passed: results.length - failures.length,
    failed: failures.length,
    ...(failures.length > 0 && { failures: leadingThatFit(failures) }),
  };
}

export function explain(
  args: { objectName: string; recordId?: string },
  { runtime, caller }: ToolContext,
): Promise<object> {
  if (caller.kind !== 'user')
    throw new ModelwrightError('INVALID_ARGUMENT', 'No rule limits the owner. Name a user in "as".');
  // Whether a rule matches says something about fields and records that the user may not see.
  if (args.recordId !== undefined && caller.actingOwner === undefined)
    throw new ModelwrightError('FORBIDDEN', 'Only the local owner can have a record explained. Leave recordId out.');
  return runtime.read(caller, (session) => {
    const entity = findObject(startSession(session.tx, session.schema, SYSTEM), args.objectName);
    return explainAccess(session, entity, args.recordId);
  });
}
