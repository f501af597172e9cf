import type { Value } from '../common/scalar.js';
import type { AttributeMember } from '../mdl/model/domain.js';
import type { RecordKey, RecordLogic, Records, RecordWrite } from '../records/index.js';

/** Runs the model's event handlers and calculated attributes. `RecordLogic` describes each method. */
export interface RecordHandlers<Run> {
  commit(run: Run, write: RecordWrite): Promise<void>;
  remove(run: Run, doomed: Records): Promise<void>;
  beforeDeleting(run: Run, doomed: Records): Promise<void>;
  checkTasks(run: Run, ids?: readonly string[]): Promise<void>;
  ask(run: Run, event: 'commit' | 'delete', write: RecordWrite): Promise<void>;
  calculate(run: Run, records: readonly RecordKey[], members: readonly AttributeMember[]): Promise<Value[][]>;
}

interface Savepoints {
  savepoint<T>(work: () => Promise<T>): Promise<T>;
  rollBack(): Promise<void>;
}

/** Runs the handlers in a run, with a savepoint around each write. `run` and `load` are called only when needed. */
export const logicIn = <Run extends Savepoints>(
  run: () => Run,
  load: () => Promise<RecordHandlers<Run>>,
): RecordLogic => ({
  commit: (write) => run().savepoint(async () => (await load()).commit(run(), write)),
  delete: (doomed) => run().savepoint(async () => (await load()).remove(run(), doomed)),
  beforeDeleting: async (doomed) => (await load()).beforeDeleting(run(), doomed),
  checkTasks: async (ids) => (await load()).checkTasks(run(), ids),
  ask: (event, write) =>
    run().savepoint(async () => {
      await (await load()).ask(run(), event, write);
      await run().rollBack();
    }),
  calculate: async (records, members) => (await load()).calculate(run(), records, members),
});
