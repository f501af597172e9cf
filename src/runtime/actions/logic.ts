import type { RecordLogic } from '../records/logic.js';
import type { Run } from './run.js';

/** Most calls need no microflow, so the interpreter is loaded by the first that does. */
const load = (): Promise<typeof import('../microflows/record-logic.js')> => import('../microflows/record-logic.js');

/** The model's event handlers and calculated attributes, as part of a run. Each write is whole when it returns. */
export const logicIn = (run: () => Run): RecordLogic => ({
  commit: (_, write) => run().savepoint(async () => (await load()).commit(run(), write)),
  delete: (_, doomed) => run().savepoint(async () => (await load()).remove(run(), doomed)),
  ask: (_, event, write) =>
    run().savepoint(async () => {
      await (await load()).ask(run(), event, write);
      await run().rollBack();
    }),
  calculate: async (_, records, members) => (await load()).calculate(run(), records, members),
});
