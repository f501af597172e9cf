import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { openDatabase } from '../../src/storage/open.ts';
import { raw } from '../../src/storage/sql.ts';
import { transact } from '../../src/storage/transaction.ts';
import { loopback, newApp } from '../actions/support.js';
import { refusal } from '../support/app.js';
import { CLI } from '../support/command.js';
import { onEachEngine } from '../support/engines.js';
import { serveAt } from '../support/http.js';

const MODEL = `create entity T.Note (Text: String); create module role T.User; create user role U (T.User);
  grant create, read *, write * on entity T.Note to T.User;
  create microflow T.WriteAndWait ($Url: String) begin
    $Note = create T.Note (Text = 'slow') commit;
    rest call get $Url + '/held' returns nothing;
  end;
  create microflow T.AskWriteAndWait ($Url: String) begin
    rest call get $Url returns nothing;
    call microflow T.WriteAndWait (Url = $Url);
  end;
  grant execute on microflow T.WriteAndWait to T.User; grant execute on microflow T.AskWriteAndWait to T.User;`;
const SLOW_ACTIONS = 12;

/** An application whose actions write, and then wait for a service until the test lets it answer. */
async function withSlowService(engine) {
  const held = [];
  let isHolding = true;
  const service = await loopback((request, response) =>
    isHolding && request.url === '/held' ? held.push(response) : response.end(),
  );
  const app = await newApp(engine, MODEL, { allowOutbound: [service.host] });
  const answerAll = () => {
    isHolding = false;
    for (const response of held.splice(0)) response.end();
  };
  onTestFinished(answerAll);
  const [ann, bob] = [await app.user('ann', ['U']), await app.user('bob', ['U'])];
  const isHeld = () => vi.waitFor(() => expect(held).not.toHaveLength(0), 60_000);
  const start = (action) => Array.from({ length: SLOW_ACTIONS }, () => ann.run(action, { Url: service.url }));
  return { app, ann, bob, service, held, isHeld, start, answerAll };
}

onEachEngine('waiting writers', (engine) => {
  test.each(['WriteAndWait', 'AskWriteAndWait'])(
    "a create does not wait for all of another user's %s",
    async (action) => {
      const { bob, held, isHeld, start, answerAll } = await withSlowService(engine);
      const actions = start(action);
      await isHeld();
      await sleep(200);
      const create = bob.create('Note').then(() => true);
      let answered = 0;
      for (; !(await Promise.race([create, sleep(300, false)])); answered++) {
        await isHeld();
        held.shift().end();
      }
      expect(answered).toBeLessThan(SLOW_ACTIONS / 3);
      answerAll();
      await Promise.all(actions);
    },
  );

  test('the limit counts from arrival, and a writer past it is refused while the others still run', async () => {
    const { app, ann, held, isHeld, start, answerAll } = await withSlowService(engine);
    const actions = Promise.allSettled(start('WriteAndWait'));
    await isHeld();
    await sleep(200);
    const refused = refusal(ann.create('Note', { Text: 'late' }));
    // Each look at the clock finds it further on, whenever the create arrives.
    const { now } = Date;
    let ahead = 0;
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + ahead);
    const timer = setInterval(() => {
      ahead += LIMITS.lockWaitMs / 4;
    }, 50);
    const { code } = await refused.finally(() => clearInterval(timer));
    clock.mockRestore();
    expect([code, held.length > 0]).toEqual(['BUSY', true]);
    answerAll();
    await actions;
    expect(await app.column('Note', 'Text')).not.toContain('late');
  });

  test('the write of a client that hangs up while it waits is not made', async () => {
    const { app, service, isHeld, answerAll } = await withSlowService(engine);
    const server = await serveAt(app.target, ['--allow-outbound', service.host]);
    const { key } = await app.workspace.createKey('ann', {
      scopes: ['data:read', 'data:write', 'actions:execute', 'admin'],
    });
    const slow = server.rpc(key, 'run_action', { actionName: 'T.AskWriteAndWait', params: { Url: service.url } });
    await isHeld();
    const params = { objectName: 'Note', data: { Text: 'gone' } };
    const body = { jsonrpc: '2.0', id: 1, method: 'create_record', params };
    await expect(server.at('/rpc', { key, body, signal: AbortSignal.timeout(300) })).rejects.toThrow('aborted');
    const metrics = async () => (await server.get('/metrics', { key })).text;
    await expect.poll(metrics, { timeout: 60_000 }).toContain('errors_total{tool="create_record"} 1');
    answerAll();
    await slow;
    expect(await app.column('Note', 'Text')).toEqual(['slow']);
  });

  const WAITS = ['write', 'sole write', 'exclusive'].flatMap((mode) => [
    [mode, 'this process'],
    [mode, 'another process'],
  ]);

  test.each(WAITS)(
    'in mode %s, a writer that waits for %s leaves at its deadline, or with its caller',
    async (mode, where) => {
      const target = await engine.newTarget();
      const [database, other] = [await openDatabase(target), await openDatabase(target)];
      onTestFinished(() => Promise.all([database.close(), other.close()]));
      const write = (options) =>
        transact(database, { mode, ...options }, (tx) => tx.execute(raw('DELETE FROM sys_notes')));
      const holder = await (where === 'this process' ? database : other).begin({ mode: 'sole write' });
      const leaving = AbortSignal.timeout(100);
      const refusals = [
        await refusal(write({ deadline: Date.now() + 100 })),
        await refusal(write({ signal: () => leaving })),
      ];
      const patient = write({});
      await holder.commit();
      await patient;
      expect(refusals.map(({ code }) => code)).toEqual(['BUSY', 'CANCELLED']);
    },
  );
});

onEachEngine('a read that has been answered', (engine) => {
  test('keeps no change of the model waiting, even if its process is blocked', async () => {
    const app = await newApp(engine, MODEL);
    await app.column('Note', 'Text');
    const change = ['-p', app.target, '-c', 'alter entity T.Note add attribute Count: Integer'];
    expect(spawnSync(process.execPath, [CLI, ...change]).status).toBe(0);
  });
});
