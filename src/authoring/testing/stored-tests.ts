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
  /** No further test starts once the tests have taken this long. */
  readonly mostMs?: number;
  readonly signal?: AbortSignal;
}

interface Results {
  /** By the tests' ids. */
  readonly results: Map<string, TestResult>;
  /** The names of the tests for which no time was left. */
  readonly skipped: string[];
}

async function runStoredTests(
  opener: ScratchOpener,
  version: Version,
  { ids, mostMs = Infinity, signal }: Selection = {},
): Promise<Results> {
  const { results, skipped }: Results = { results: new Map(), skipped: [] };
  if (version.documents.all(MDL_LANGUAGE, 'test').length === 0) return { results, skipped };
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
    const tests = await scratch.read(owner, ({ schema }) => schema.domain.model.all('test'));
    const limits = { timeMs: TEST_LIMITS.storedTestMs, signal };
    let spentMs = 0;
    for (const test of tests.filter(({ id, excluded }) => !excluded && ids?.has(id) !== false)) {
      if (spentMs > mostMs) skipped.push(test.name.text);
      else {
        const result = await runTest(scratch, owner, storedCase(test), limits);
        results.set(test.id, result);
        spentMs += result.milliseconds;
      }
    }
    return { results, skipped };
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
  const results = [...(await runStoredTests(opener, version, { signal })).results.values()];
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
  const limits = { mostMs: TEST_LIMITS.changeMs, signal };
  const { results, skipped } = await runStoredTests(opener, next, limits);
  const failed = [...results].filter(([, { status }]) => status !== 'passed');
  const ids = new Set(
    failed.map(([id]) => id).filter((id) => previous.documents.get(id)?.text === next.documents.get(id)?.text),
  );
  const before = ids.size > 0 ? await runStoredTests(opener, previous, { ...limits, ids }) : undefined;
  const broken = failed.filter(([id]) => (before?.results.get(id)?.status ?? 'passed') === 'passed');
  if (broken.length > 0) throw refusalOf(broken.map(([, result]) => result));

  const warnings = failed.map(
    ([, { name, message }]): Diagnostic => ({
      severity: 'warning',
      code: 'failing-test',
      message: `The test ${name} fails, as it did before this change. ${message}`,
    }),
  );
  const risk = `is not judged by ${listSome(skipped)}, as the tests took more than ${TEST_LIMITS.changeMs / 1000} seconds`;
  const passed = results.size - failed.length;
  return {
    ...outcome,
    details: [...(outcome.details ?? []), ...(passed > 0 ? [`${plural(passed, 'test')} passed`] : [])],
    risks: [...(outcome.risks ?? []), ...(skipped.length > 0 ? [risk] : [])],
    warnings: [...(outcome.warnings ?? []), ...warnings],
  };
}
