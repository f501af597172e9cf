// A change of the model marks instances in bulk. These jobs then do, a few at a time, what each needs for itself.

import { enqueue, type JobKind } from '../jobs/index.js';
import type { Session } from '../records/index.js';
import { sql } from '../storage/sql.js';
import { Instance, wake, withId } from './instance.js';

const AT_ONCE = 100;

/** `after` is the id of the last instance that has been seen to. */
export const followUp = (session: Session, after = '0'): Promise<unknown> =>
  enqueue(session, {
    kind: 'workflow change',
    title: 'Workflows after a change of the model',
    subject: 'workflows:change',
    payload: after,
  });

export const followUpJobs: JobKind<string> = {
  retry: { attempts: 20, delayMs: 1000 },
  async run(run, { payload: after }) {
    await run.startWriting();
    const { session } = run;
    const rows = await session.tx.query(sql`SELECT id, follow_up FROM sys_workflow_instances
      WHERE follow_up IS NOT NULL AND id > ${session.tx.dialect.param('long', after)} ORDER BY id LIMIT ${AT_ONCE}`);
    for (const [cell, event] of rows) {
      const id = String(cell);
      await session.tx.execute(sql`UPDATE sys_workflow_instances SET follow_up = NULL WHERE ${withId(session, id)}`);
      const instance = await Instance.load(session, id);
      instance?.emit(String(event));
      await instance?.save({ wakes: false });
      if (instance?.state === 'InProgress') await wake(session, id);
    }
    if (rows.length === AT_ONCE) await followUp(session, String(rows.at(-1)?.[0]));
  },
};
