import { openRuntime } from '../../src/app/open.ts';
import { localOwner } from '../../src/core/index.ts';
import { copyWorkspace } from '../../src/operations/copy/copy.ts';
import { newApp } from '../support/app.js';

/** Does in this process what a command does, which is much quicker than starting one. */
export async function withRuntime({ target }, work) {
  const runtime = await openRuntime(target, {}, true);
  try {
    return await work(runtime);
  } finally {
    await runtime.close();
  }
}

/** An application with the shorthands that tests of promotion need. */
export function withHistory(app) {
  return {
    ...app,
    change: async (script) => (await app.apply(script, { confirm: true })).change,
    revert: async (change) => (await app.call('revert_change', { change, confirm: true })).change,
    promote: (source, options) => app.workspace.promote(source.target, { confirm: true, ...options }),
    documents: () => app.sql('SELECT kind, name, text FROM sys_documents ORDER BY kind, name'),
  };
}

export async function cloneOf(app, engine, { withKeys = false } = {}) {
  const target = await engine.newTarget();
  await withRuntime(app, (runtime) =>
    runtime.readBulk(localOwner(), (session) => copyWorkspace(session, target, { withKeys })),
  );
  return withHistory(await newApp({ newTarget: async () => target }));
}
