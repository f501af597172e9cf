// Stored tests run in an empty workspace in memory that has only the model. So they give the same result on a clone and
// in production, and can neither read its records and secrets nor use up its numbers.

import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import { listSome, plural } from '../../common/text.js';
import { localOwner, type Schema } from '../../core/index.js';
import type { JobHost } from '../../jobs/index.js';
import { MDL_LANGUAGE } from '../../mdl/documents.js';
import { transact } from '../../storage/transaction.js';
import { storeWorkspaceZone } from '../../workspace/documents.js';
import type { ChangeEffects } from '../../workspace/write-path.js';
import type { ModelWriter } from '../changes/model-writer.js';
import { Stages } from '../changes/stages.js';
import { TEST_LIMITS } from './limits.js';
import { runTest, type TestResult } from './run-test.js';
import { storedCase } from './test-file.js';

/** The part of `Runtime` that opens an empty workspace in memory. */
export interface ScratchOpener {
  openScratch(statementSeconds: number): Promise<JobHost & ModelWriter & { close(): Promise<void> }>;
}

type Version = Pick<Schema, 'documents' | 'workspaceZone'>;

interface Selection {
  /** The ids of the tests to run. By default, all. */
  readonly ids?: ReadonlySet<string>;
  /** No test starts after this reading of `performance.now()`. */
  readonly until?: number;
  readonly signal?: AbortSignal;
}

const testsOf = ({ documents }: Version) => documents.all(MDL_LANGUAGE, 'test');

/** Returns the results by the tests' ids. */
async function runStoredTests(
  opener: ScratchOpener,
  version: Version,
  { ids, until = Infinity, signal }: Selection = {},
): Promise<Map<string, TestResult>> {
  const results = new Map<string, TestResult>();
  if (testsOf(version).length === 0) return results;
  const [scratch, owner] = [await opener.openScratch(TEST_LIMITS.statementSeconds), localOwner()];
  try {
    await transact(scratch.database, { mode: 'write' }, (tx) => storeWorkspaceZone(tx, version.workspaceZone));
    const running = [MDL_LANGUAGE, 'flow'].flatMap((language) => version.documents.all(language));
    await scratch.change(owner, {}, (session) => ({
      edits: running.map((document) => ({ document, removed: false })),
      async carryOut(stored, change) {
        const { documents, secrets } = session.schema;
        await new Stages(session, { version: change, secrets }, new Map()).enter({ documents: documents.with(stored) });
        return { summary: ['Copied the model'], losses: [] };
      },
    }));
    for (const test of await scratch.read(owner, ({ schema }) => schema.domain.model.all('test'))) {
      if (ids?.has(test.id) === false || test.excluded || performance.now() > until) continue;
      results.set(
        test.id,
        await runTest(scratch, owner, storedCase(test), { timeMs: TEST_LIMITS.storedTestMs, signal }),
      );
    }
    return results;
  } finally {
    await scratch.close();
  }
}

/** Runs all of them. To have none is an error, so that it cannot pass for success. */
export async function requireStoredTests(
  opener: ScratchOpener,
  version: Version,
  signal?: AbortSignal,
): Promise<TestResult[]> {
  const results = [...(await runStoredTests(opener, version, { signal })).values()];
  if (results.length > 0) return results;
  throw new ModelwrightError('NOT_FOUND', 'The model holds no test.', {
    hint: 'Give cases to run, or store one with: create test Module.Name begin … end;',
  });
}

function refusalOf(broken: readonly TestResult[]): ModelwrightError {
  const shown = broken.slice(0, TEST_LIMITS.failuresShown).map(({ name, message }) => `${name}: ${message}`);
  return new ModelwrightError(
    'TEST_FAILED',
    `After this change ${plural(broken.length, 'test')} would fail.\n${shown.join('\n')}`,
    {
      hint: `Nothing was changed. Correct the change. Or, if the test is wrong, restate it with "create or modify test", or "drop test ${broken[0]?.name};". Stored tests start without records.`,
    },
  );
}

/**
 * Refuses a change after which a stored test fails. One that failed before too, as it may after an upgrade or with
 * time, only warns: it must not stand in the way of an unrelated change.
 */
export async function judgeChange<Outcome extends ChangeEffects>(
  opener: ScratchOpener,
  { previous, next, signal }: { previous: Version; next: Version; signal?: AbortSignal },
  outcome: Outcome,
): Promise<Outcome> {
  const until = performance.now() + TEST_LIMITS.changeMs;
  const results = await runStoredTests(opener, next, { until, signal });
  const failed = [...results].filter(([, { status }]) => status !== 'passed');
  const ids = new Set(
    failed.map(([id]) => id).filter((id) => previous.documents.get(id)?.text === next.documents.get(id)?.text),
  );
  const before = ids.size > 0 ? await runStoredTests(opener, previous, { ids, until, signal }) : undefined;
  const broken = failed.filter(([id]) => (before?.get(id)?.status ?? 'passed') === 'passed');
  if (broken.length > 0) throw refusalOf(broken.map(([, result]) => result));

  const warnings = failed.map(
    ([, { name, message }]): Diagnostic => ({
      severity: 'warning',
      code: 'failing-test',
      message: `The test ${name} fails, as it did before this change. ${message}`,
    }),
  );
  const left = performance.now() > until ? testsOf(next).filter(({ id }) => !results.has(id)) : [];
  const risk = `is not judged by ${listSome(left.map(({ name }) => name))}, as the tests took more than ${TEST_LIMITS.changeMs / 1000} seconds`;
  const passed = results.size - failed.length;
  return {
    ...outcome,
    details: [...(outcome.details ?? []), ...(passed > 0 ? [`${plural(passed, 'test')} passed`] : [])],
    risks: [...(outcome.risks ?? []), ...(left.length > 0 ? [risk] : [])],
    warnings: [...(outcome.warnings ?? []), ...warnings],
  };
}
