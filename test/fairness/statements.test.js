import { request } from 'node:http';
import { expect, inject, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { refusal } from '../support/app.js';
import { CLIENTS, overHttp, overStdio } from '../support/clients.js';
import { modelwright } from '../support/command.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { serveAt } from '../support/http.js';
import { ENDLESS, itemsApp, longStatements, untilLongStatements } from './support.js';

const TOO_LONG = 'The query took too many milliseconds: the limit is 300.';

/** A call whose socket the test closes. */
function startCall(server, key, method, params) {
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  const sent = request(`${server.base}/rpc`, { method: 'POST', headers, agent: false });
  const call = { isAnswered: false, leave: () => sent.destroy() };
  sent.on('error', () => {}).on('response', () => Object.assign(call, { isAnswered: true }));
  sent.end(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }));
  onTestFinished(call.leave);
  return call;
}

onEachEngine('long statements', (engine) => {
  test("eight endless queries of one user's two keys leave room for another user and the probes", async () => {
    const { app, ann, bob, keyOf } = await itemsApp(engine);
    const keys = [ann, await keyOf('ann')];
    const server = await serveAt(app.target);
    // The tests' pooler has only four sessions.
    const length = inject('isPooled') ? 2 : 8;
    const calls = Array.from({ length }, (_, n) => startCall(server, keys[n % 2], 'query_records', ENDLESS));
    await expect.poll(() => longStatements(engine, app, server), { timeout: 20_000 }).toBeGreaterThanOrEqual(2);

    const { result } = await server.rpc(bob, 'create_record', { objectName: 'Note', data: { Text: 'hello' } });
    expect((await server.rpc(bob, 'get_record', { objectName: 'Note', recordId: result.id })).result.Text).toBe(
      'hello',
    );
    // On SQLite this one needs a process too.
    const where = { $or: Array.from({ length: 600 }, (_, n) => ({ Name: { $icontains: `M 99${n}` } })) };
    expect((await server.rpc(bob, 'query_records', { objectName: 'Item', where })).result.total).toBe(10);
    for (const path of ['/healthz', '/readyz']) expect((await server.get(path)).status).toBe(200);
    expect(calls.filter(({ isAnswered }) => isAnswered)).toEqual([]);
    if (engine !== sqlite) expect(await longStatements(engine, app, server)).toBe(2);

    for (const call of calls) call.leave();
    await untilLongStatements(0, engine, app, server);
  });

  test('a query, an action and a write end at the limit, and leave nothing behind', async () => {
    const { app } = await itemsApp(engine);
    const limited = await openWorkspace(app.target, { statementTimeout: 0.3 });
    onTestFinished(() => limited.close());
    const error = { code: 'LIMIT_EXCEEDED', message: expect.stringContaining(TOO_LONG) };
    expect(await refusal(limited.call('query_records', ENDLESS))).toMatchObject(error);
    for (const actionName of ['M.Count', 'M.WriteAndCount'])
      expect(await refusal(limited.call('run_action', { actionName }))).toMatchObject(error);
    await limited.call('create_record', { objectName: 'Note', data: { Text: 'later' } });
    expect(await app.column('Note', 'Text')).toEqual(['later']);
  });

  test('the limit holds for a command', async () => {
    const { app } = await itemsApp(engine);
    const call = (tool, args) =>
      modelwright(['-p', app.target, '--statement-timeout', '0.3', 'call', tool, '--params', args]);
    for (const { status, stdout, stderr } of [
      await call('query_records', JSON.stringify(ENDLESS)),
      await call('run_action', '{"actionName": "M.WriteAndCount"}'),
    ])
      expect([status, stdout + stderr]).toEqual([1, expect.stringContaining(TOO_LONG)]);
  });

  test('a write whose caller leaves is stopped and taken back', async () => {
    const { app, ann, bob } = await itemsApp(engine);
    const server = await serveAt(app.target);
    const call = startCall(server, ann, 'run_action', { actionName: 'M.WriteAndCount' });
    await untilLongStatements(1, engine, app, server);
    expect((await server.rpc(bob, 'query_records', { objectName: 'Note' })).result.total).toBe(0);
    const waiting = server.rpc(bob, 'create_record', { objectName: 'Note', data: { Text: 'next' } });
    call.leave();
    await untilLongStatements(0, engine, app, server);
    expect((await waiting).result.record.Text).toBe('next');
    expect(await app.column('Note', 'Text')).toEqual(['next']);
  });

  test("MCP's cancellation stops the statement, and not another user's", async () => {
    const { app, ann, bob } = await itemsApp(engine);
    const server = await serveAt(app.target);
    const other = startCall(server, bob, 'query_records', ENDLESS);
    const cancel = async ({ client }, where, others) => {
      const stop = new AbortController();
      const options = [...(client.getProtocolEra ? [] : [undefined]), { signal: stop.signal }];
      const call = client.callTool({ name: 'query_records', arguments: ENDLESS }, ...options).catch(() => {});
      await untilLongStatements(others + 1, engine, app, where);
      stop.abort();
      await untilLongStatements(others, engine, app, where);
      await call;
      expect((await client.callTool({ name: 'query_records', arguments: { objectName: 'Note' } })).isError).toBeFalsy();
    };
    for (const kind of CLIENTS) await cancel(await overHttp(server.url, ann, kind), server, 1);
    expect(other.isAnswered).toBe(false);
    other.leave();
    await untilLongStatements(0, engine, app, server);
    const local = await overStdio(app.target);
    await cancel(local, { child: local.client.transport }, 0);
  });

  test('SIGTERM ends the server, and tells the callers of long queries', async () => {
    const { app, ann } = await itemsApp(engine);
    const server = await serveAt(app.target, ['--statement-timeout', '3600']);
    const calls = [1, 2].map(() => server.rpc(ann, 'query_records', ENDLESS));
    await untilLongStatements(2, engine, app, server);
    expect(await server.stop()).toBe(0);
    for (const call of calls) expect(JSON.stringify((await call).error)).toContain('The server is stopping.');
    if (engine !== sqlite) await untilLongStatements(0, engine, app, server);
  });
});
