import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import { plural, sameName } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import { isCatchable, queryOql } from '../../core/index.js';
import type { JobHost } from '../../jobs/index.js';
import { bindExpression } from '../../mdl/microflow/bind-expression.js';
import { BindContext } from '../../mdl/microflow/context.js';
import { BOOLEAN, UNKNOWN } from '../../mdl/microflow/types.js';
import { hasType } from '../../mdl/model/domain.js';
import { printString } from '../../mdl/print/print-xpath.js';
import { Problem } from '../../mdl/problems.js';
import { describedLine, type Passage } from '../../mdl/source.js';
import { bindTest } from '../../mdl/tests/bind-test.js';
import { fromStored, type MicroflowValue } from '../../objects/index.js';
import type { Session } from '../../records/index.js';
import type { Run, RunOptions } from '../../run/index.js';
import { flowNames } from '../changes/languages.js';
import { CaseRun, textOfError, Unmet, whyNot } from './case-run.js';
import { ANSWER, type TestCase } from './test-file.js';

/** A case has `failed` if it ran with an unexpected outcome, and is an `error` if it could not be run. */
interface CaseOutcome {
  readonly status: 'passed' | 'failed' | 'error';
  readonly message?: string;
}

export interface TestResult extends CaseOutcome {
  readonly name: string;
  readonly file?: string;
  readonly line: number;
  readonly milliseconds: number;
  readonly warnings?: readonly Diagnostic[];
}

type CaseLimits = Pick<RunOptions, 'timeMs' | 'signal' | 'offline'>;

const PASSED: CaseOutcome = { status: 'passed' };

const lineOf = ({ at }: Pick<Problem, 'at'>): number | undefined => at && describedLine(at);

const broken = (errors: readonly Problem[]): CaseOutcome => ({
  status: 'error',
  message: errors.map((error) => `line ${lineOf(error)}: ${error.text}`).join('\n'),
});

async function answer({ session }: Run, query: Passage): Promise<MicroflowValue> {
  const { columns, rows } = await queryOql(session, query);
  const [[column], [[value = null] = []]] = [columns, rows];
  if (column && columns.length === 1 && rows.length === 1) return fromStored(column.type, value, column.wallClock);
  const shape = `${plural(rows.length, 'row')} of ${plural(columns.length, 'column')}`;
  throw new Problem('invalid-oql', query.at, `The query of @verify must give one value, but gives ${shape}.`);
}

/** On PostgreSQL a rollback gives no number back, unless the sequence was restarted in the same transaction. */
async function keepAutoNumbers({ tx, schema }: Session): Promise<void> {
  const { domain, layout } = schema;
  const members = domain.model.all('entity').flatMap((entity) => domain.members(entity));
  const sequences = members.flatMap(
    (one) => (hasType(one, 'AutoNumber') && layout.find('sequence', one.id)?.name) || [],
  );
  for (const name of new Set(sequences))
    await tx.execute(tx.dialect.restartSequence(name, await tx.dialect.upcomingInSequence(tx, name)));
}

async function checkExpectations(host: JobHost, run: Run, test: TestCase): Promise<CaseOutcome> {
  const { domain, documents } = run.session.schema;
  const context = new BindContext(domain, { flows: (name) => flowNames(documents).some((one) => sameName(one, name)) });
  const steps = bindTest(context, test.body, test.at);
  const { slot } = context.variables.show(context.variables.allocate(ANSWER, UNKNOWN));
  const expectations = test.expectations.map(({ text, condition, query }) => ({
    text,
    condition: bindExpression(context, condition, { type: BOOLEAN, what: 'What is expected' }),
    query,
  }));
  if (context.errors.length > 0) return broken(context.errors);

  await keepAutoNumbers(run.session);
  const findings = { errors: [], warnings: [], references: [] };
  const head = { name: 'the case', at: test.at, parameters: [], slots: context.variables.slots, ...context.latest };
  const running = new CaseRun(host, run, { ...head, ...findings, body: [] });
  for (const step of steps) await running.take(step);
  await running.finish();
  if (test.throws !== undefined) return { status: 'failed', message: 'Expected an error, but there was none.' };
  const failures: string[] = [];
  for (const expectation of expectations) {
    if (expectation.query) running.owner.slots[slot] = await answer(run, expectation.query);
    const why = await whyNot(running.owner, expectation);
    if (why) failures.push(why);
  }
  return failures.length > 0 ? { status: 'failed', message: failures.join('\n') } : PASSED;
}

async function outcomeOf(host: JobHost, caller: Caller, test: TestCase, limits: CaseLimits): Promise<CaseOutcome> {
  if (test.errors.length > 0) return broken(test.errors);
  try {
    const options = { offline: true, ...limits, rollBack: true, alone: true };
    const { value = PASSED } = await host.run(caller, options, (run) => checkExpectations(host, run, test));
    return value;
  } catch (error) {
    if (error instanceof Problem) return broken([error]);
    if (error instanceof Unmet) return { status: 'failed', message: error.message };
    if (!(error instanceof ModelwrightError) || error.code === 'CANCELLED') throw error;
    const text = textOfError(error);
    if (test.throws === undefined || !isCatchable(error)) return { status: 'failed', message: text };
    if (text.includes(test.throws)) return PASSED;
    return { status: 'failed', message: `Expected an error with ${printString(test.throws)}, but got: ${text}` };
  }
}

/** Runs one case in a transaction that is rolled back. Nothing leaves the workspace, unless `offline` is false. */
export async function runTest(
  host: JobHost,
  caller: Caller,
  test: TestCase,
  limits: CaseLimits = {},
): Promise<TestResult> {
  const { name, at } = test;
  const { file } = at.source;
  const start = performance.now();
  const caseOutcome = await outcomeOf(host, caller, test, limits);
  const warnings = test.warnings.map(
    (one): Diagnostic => ({ severity: 'warning', code: one.code, file, line: lineOf(one), message: one.text }),
  );
  const milliseconds = Math.round(performance.now() - start);
  return {
    name,
    file,
    line: at.source.locate(at.offset).line,
    ...caseOutcome,
    milliseconds,
    ...(warnings.length > 0 && { warnings }),
  };
}
