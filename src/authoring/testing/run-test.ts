import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import { plural, sameName, shorten } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import { isCatchable, queryOql } from '../../core/index.js';
import { type JobHost, runJobsWithin } from '../../jobs/index.js';
import { bindInContext } from '../../mdl/microflow/bind.js';
import { bindExpression } from '../../mdl/microflow/bind-expression.js';
import type { BoundExpression } from '../../mdl/microflow/bound.js';
import { BindContext } from '../../mdl/microflow/context.js';
import { BOOLEAN, UNKNOWN } from '../../mdl/microflow/types.js';
import { printString } from '../../mdl/print/print-xpath.js';
import { Problem } from '../../mdl/problems.js';
import type { Passage } from '../../mdl/source.js';
import { evaluateExpression, newObjectContext, runStatements, toText } from '../../microflows/index.js';
import { dateJson, fromStored, type MicroflowValue, type ObjectContext } from '../../objects/index.js';
import type { Run } from '../../run/index.js';
import { flowNames } from '../changes/languages.js';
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

const PASSED: CaseOutcome = { status: 'passed' };

const lineOf = ({ at }: Pick<Problem, 'at'>): number | undefined => at?.source.locate(at.offset).line;

const broken = (errors: readonly Problem[]): CaseOutcome => ({
  status: 'error',
  message: errors.map((error) => `line ${lineOf(error)}: ${error.text}`).join('\n'),
});

function describeValue(value: MicroflowValue): string {
  if (value === null) return 'empty';
  return typeof value === 'string'
    ? printString(shorten(value, 500))
    : value instanceof Date
      ? dateJson(value)
      : toText(value);
}

/** Describes the actual value of a failed comparison, for the failure's message. */
async function describeActual(
  objects: ObjectContext,
  condition: BoundExpression,
  slots: MicroflowValue[],
): Promise<string> {
  if (condition.kind !== 'binary' || condition.operator === 'and' || condition.operator === 'or') return '';
  const { left, right } = condition;
  return `, but got ${describeValue(await evaluateExpression(objects, left.kind === 'literal' ? right : left, slots))}`;
}

async function answer({ session }: Run, query: Passage): Promise<MicroflowValue> {
  const { columns, rows } = await queryOql(session, query);
  const [[column], [[value = null] = []]] = [columns, rows];
  if (column && columns.length === 1 && rows.length === 1) return fromStored(column.type, value, column.wallClock);
  const shape = `${plural(rows.length, 'row')} of ${plural(columns.length, 'column')}`;
  throw new Problem('invalid-oql', query.at, `The query of @verify must give one value, but gives ${shape}.`);
}

async function checkExpectations(host: JobHost, run: Run, test: TestCase): Promise<CaseOutcome> {
  const { domain, documents } = run.session.schema;
  const context = new BindContext(domain, { flows: (name) => flowNames(documents).some((one) => sameName(one, name)) });
  const head = {
    kind: 'microflow',
    name: { text: 'the case', at: test.at },
    applyEntityAccess: false,
    excluded: false,
  } as const;
  const flow = bindInContext(context, { ...head, parameters: [], body: test.body });
  context.before = undefined;
  const { slot } = context.variables.show(context.variables.allocate(ANSWER, UNKNOWN));
  const expectations = test.expectations.map(({ text, condition, query }) => ({
    text,
    condition: bindExpression(context, condition, { type: BOOLEAN, what: 'What is expected' }),
    query,
  }));
  if (context.errors.length > 0) return broken(context.errors);

  const objects = newObjectContext(run);
  const slots = await runStatements(objects, flow);
  await objects.lifecycle.finish();
  const [failure] = await runJobsWithin(host, run);
  if (failure)
    throw new ModelwrightError(failure.error.code, `The job ${failure.title} failed. ${failure.error.message}`);
  objects.space.invalidate();
  if (test.throws !== undefined) return { status: 'failed', message: 'Expected an error, but there was none.' };
  const failures: string[] = [];
  for (const { text, condition, query } of expectations) {
    if (query) slots[slot] = await answer(run, query);
    if ((await evaluateExpression(objects, condition, slots)) === true) continue;
    failures.push(`Expected ${text}${await describeActual(objects, condition, slots)}.`);
  }
  return failures.length > 0 ? { status: 'failed', message: failures.join('\n') } : PASSED;
}

async function outcomeOf(host: JobHost, caller: Caller, test: TestCase): Promise<CaseOutcome> {
  if (test.errors.length > 0) return broken(test.errors);
  try {
    const { value = PASSED } = await host.run(caller, { rollBack: true }, (run) => checkExpectations(host, run, test));
    return value;
  } catch (error) {
    if (error instanceof Problem) return broken([error]);
    if (!(error instanceof ModelwrightError)) throw error;
    const { message, hint } = error;
    const text = hint ? `${message} ${hint}` : message;
    if (test.throws === undefined || !isCatchable(error)) return { status: 'failed', message: text };
    if (text.includes(test.throws)) return PASSED;
    return { status: 'failed', message: `Expected an error with ${printString(test.throws)}, but got: ${text}` };
  }
}

/** Runs one case in a transaction that is rolled back. */
export async function runTest(host: JobHost, caller: Caller, test: TestCase): Promise<TestResult> {
  const { name, at } = test;
  const { file } = at.source;
  const start = performance.now();
  const caseOutcome = await outcomeOf(host, caller, test);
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
