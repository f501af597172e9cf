import { onTestFinished } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { localOwner } from '../../src/core/index.ts';
import { copyWorkspace } from '../../src/operations/copy/copy.ts';
import { newApp } from '../support/app.js';

async function withRuntime(target, work) {
  const runtime = await openRuntime(target);
  onTestFinished(() => runtime.close());
  return work(runtime);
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
  await withRuntime(app.target, (runtime) =>
    runtime.readBulk(localOwner(), (session) => copyWorkspace(session, target, { withKeys })),
  );
  return withHistory(await newApp({ newTarget: async () => target }));
}
