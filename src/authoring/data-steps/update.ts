import { chunks } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import type { Value } from '../../common/scalar.js';
import { Row } from '../../core/index.js';
import type { BoundUpdate } from '../../mdl/data-steps/bind.js';
import type { BoundExpression, BoundMicroflow, BoundRetrieve } from '../../mdl/microflow/bound.js';
import { isCalculated, type Member } from '../../mdl/model/domain.js';
import {
  Activation,
  argumentValue,
  changeMember,
  compileExpression,
  compileProgram,
  evaluateExpression,
  newObjectContext,
  Programs,
  retrieveQuery,
  runProgram,
} from '../../microflows/index.js';
import { LiveObject, type MicroflowValue } from '../../objects/index.js';
import { FieldError } from '../../records/index.js';
import type { Run } from '../../run/index.js';
import { queryColumn } from '../../storage/database.js';
import { and, raw, sql } from '../../storage/sql.js';
import { STEP_LIMITS } from './limits.js';

type InRun = <T>(work: (run: Run) => Promise<T>) => Promise<T>;

const IDS_PER_QUERY = 20_000;

/** A failure that belongs to one record. */
export class RecordFailure {
  constructor(
    readonly id: string | undefined,
    readonly error: ModelwrightError,
  ) {}
}

/** Chooses all records before any is written, since the XPath may read what the step sets. An id takes eight bytes. */
async function matchingIds(run: Run, records: BoundRetrieve): Promise<BigInt64Array[]> {
  const { session } = run;
  const values: Value[] = [];
  for (const { value, storedAs } of records.arguments)
    values.push(argumentValue(storedAs, await evaluateExpression(newObjectContext(run), value, [])));
  const row = new Row(session, records.entity);
  const matches = retrieveQuery(session, records, values, false).where(row);
  const pages: BigInt64Array[] = [];
  for (let after: string | undefined = '0'; after !== undefined; ) {
    const rest = row.select(row.id, and([matches, sql`${row.id} > ${session.tx.dialect.param('long', after)}`]));
    const ids = await queryColumn(session.tx, sql`${rest} ORDER BY ${row.id} LIMIT ${raw(IDS_PER_QUERY)}`);
    pages.push(BigInt64Array.from(ids, (id) => BigInt(id)));
    after = ids[IDS_PER_QUERY - 1];
  }
  return pages;
}

function operandsOf(expression: BoundExpression): readonly BoundExpression[] {
  if ('object' in expression) return [expression.object];
  if ('operand' in expression) return [expression.operand];
  if (expression.kind === 'binary') return [expression.left, expression.right];
  if (expression.kind === 'if') return [expression.condition, expression.whenTrue, expression.whenFalse];
  return expression.kind === 'function' ? expression.arguments : [];
}

/** Whether the expression may read one of the members in another record than the one that is being updated. */
function readsOthers(expression: BoundExpression, members: readonly Member[]): boolean {
  if ('object' in expression) {
    const { member, reversed } = 'link' in expression ? expression.link : { ...expression, reversed: false };
    if (isCalculated(member) || (members.includes(member) && (reversed || expression.object.kind !== 'variable')))
      return true;
  }
  return operandsOf(expression).some((operand) => readsOthers(operand, members));
}

function* partsOf(pages: readonly BigInt64Array[], isWhole: boolean): Generator<string[]> {
  if (isWhole) yield pages.flatMap((page) => Array.from(page, String));
  else for (const page of pages) yield* chunks(Array.from(page, String), STEP_LIMITS.recordsPerPart);
}

function blame(error: unknown, object?: LiveObject): never {
  if (!(error instanceof ModelwrightError)) throw error;
  const [fault] = error instanceof FieldError && !object ? error.faults : [];
  if (fault?.subject instanceof LiveObject)
    throw new RecordFailure(fault.subject.id, new ModelwrightError(error.code, fault.text));
  throw new RecordFailure(object?.id, error);
}

/** As in SQL, every expression reads the records as they were before the step. No event handler runs. */
export async function runUpdate(inRun: InRun, { records, changes }: BoundUpdate, calls: BoundMicroflow): Promise<void> {
  const program = compileProgram(calls);
  const compiled = changes.map((change) => ({ ...change, evaluate: compileExpression(change.value) }));
  const members = changes.map(({ member }) => member);
  const isWhole = changes.some(({ value }) => readsOthers(value, members));

  const updatePart = async (run: Run, ids: readonly string[]): Promise<void> => {
    const context = newObjectContext(run);
    const programs = Programs.of(context.space.domain);
    const evaluate = async (object: LiveObject): Promise<MicroflowValue[]> => {
      const call =
        calls.body.length > 0
          ? await runProgram(context, programs, program, [object])
          : new Activation(context, programs, calls, [object]);
      const values: MicroflowValue[] = [];
      for (const change of compiled) values.push(await call.value(change.evaluate));
      return values;
    };
    const objects = await context.space.load(records.entity, ids);
    const results: MicroflowValue[][] = [];
    for (const object of objects) {
      if (run.tick()) await run.pause();
      results.push(await evaluate(object).catch((error) => blame(error, object)));
    }
    const writer = new Activation(context, programs, calls, []);
    for (const [at, object] of objects.entries())
      for (const [index, change] of compiled.entries())
        await changeMember(writer, object, change, results[at]?.[index] ?? null);
    await context.lifecycle.commit(objects, false).catch(blame);
    await context.lifecycle.finish();
  };

  const pages = await inRun((run) => matchingIds(run, records));
  for (const ids of partsOf(pages, isWhole)) await inRun((run) => updatePart(run, ids));
}
