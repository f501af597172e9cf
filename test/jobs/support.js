import { openRuntime } from '../../src/app/open.ts';
import { localOwner } from '../../src/core/index.ts';
import { enqueue } from '../../src/jobs/enqueue.ts';
import { workerOf } from '../../src/jobs/worker.ts';
import { Runtime } from '../../src/runtime/index.ts';
import { raw } from '../../src/storage/sql.ts';

export const owner = localOwner();
export const START = '2030-01-01T00:00:00Z';

const parts = await openRuntime(':memory:').then(async (runtime) => {
  await runtime.close();
  return runtime.parts;
});

/** A server with a stopped clock, and the test's own kinds of job. */
export async function openServer(target, kinds) {
  const jobKinds = Object.fromEntries(Object.entries(kinds).map(([name, kind]) => [name, async () => kind]));
  const runtime = await Runtime.open(target, { ...parts, jobKinds }, { clock: START });
  const worker = workerOf(runtime);
  return {
    runtime,
    worker,
    add: (...jobs) =>
      runtime.write(owner, async (session) => {
        const ids = [];
        for (const job of jobs) ids.push(await enqueue(session, { title: job.kind, ...job }));
        return ids;
      }),
    rows: async (text) => (await runtime.database.query(raw(text))).map((row) => row.map(String).join(' ')),
    advance: (ms) => runtime.settings.setClock(new Date(runtime.settings.now().getTime() + ms)),
    async close() {
      await worker.stop(0);
      await runtime.close();
    },
  };
}
