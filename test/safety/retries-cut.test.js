import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, inject, onTestFinished, test } from 'vitest';
import { newApp } from '../support/app.js';
import { onEachEngine, postgres } from '../support/engines.js';
import { serveAt } from '../support/http.js';

const CALLS = 200;
const MODEL = `
create entity M.Entry (Number: Integer);
create microflow M.Enter ($Number: Integer) returns M.Entry begin
  $Entry = create M.Entry (Number = $Number) commit; return $Entry;
end;
create module role M.Clerk; create user role Clerk (M.Clerk);
grant create, read *, write * on entity M.Entry to M.Clerk; grant execute on microflow M.Enter to M.Clerk;`;

const draw = (points) =>
  fc.sample(
    fc.noBias(
      fc.record({
        point: fc.constantFrom(...points),
        delay: fc.nat(8),
        isAction: fc.boolean(),
        hangsUp: fc.boolean(),
      }),
    ),
    { seed: Number(process.env.SEED ?? 1), numRuns: CALLS },
  );

function message(number, isAction) {
  const [method, params] = isAction
    ? ['run_action', { actionName: 'M.Enter', params: { Number: number } }]
    : ['create_record', { objectName: 'Entry', data: { Number: number } }];
  return { jsonrpc: '2.0', id: 1, method, params };
}

async function ledger(engine) {
  const app = await newApp(engine, MODEL);
  await app.user('ann', ['Clerk']);
  const { key } = await app.workspace.createKey('ann');
  const post = async (server, number, isAction, signal) => {
    const headers = { 'idempotency-key': `call-${number}` };
    return (await server.at('/rpc', { key, headers, body: message(number, isAction), signal })).json;
  };
  /** Each call has made one record, and its reply names that one. */
  const expectOnce = async (replies) => {
    const { records } = await app.query('Entry', {
      fields: ['id', 'Number'],
      orderBy: [{ field: 'Number' }],
      limit: 1000,
    });
    expect(records).toMatchObject(replies.map((reply, index) => ({ id: reply.id ?? reply.result.id, Number: index })));
  };
  return { app, key, post, expectOnce };
}

/**
 * Stands between a server and PostgreSQL, and cuts the next transaction that inserts. It goes on listening to
 * PostgreSQL, and so knows whether that transaction committed.
 */
async function cuttingProxy(target) {
  const url = new URL(target);
  const upstream = { host: url.hostname, port: Number(url.port) };
  const sockets = new Set();
  let planned;
  const proxy = {
    isDown: false,
    cutNext: (plan) => new Promise((resolve) => (planned = { ...plan, resolve })),
  };
  const server = createServer({ noDelay: true }, (near) => {
    if (proxy.isDown) return near.destroy();
    const far = connect({ ...upstream, noDelay: true });
    let cut;
    let hasCommitted = false;
    const sever = () => {
      near.destroy();
      cut.onCut?.();
    };
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    near.on('close', () => cut || far.destroy());
    far.on('close', () => {
      near.destroy();
      cut?.resolve(hasCommitted);
    });
    near.on('data', async (bytes) => {
      const at = cut ? bytes.indexOf('COMMIT\0') : -1;
      if (at < 0 || cut.point === 'after') return far.write(bytes);
      sever();
      if (cut.point === 'late') await sleep(cut.delay);
      far.end(bytes.subarray(0, { before: 0, torn: at + 3 }[cut.point]));
    });
    far.on('data', (bytes) => {
      if (planned && bytes.includes('INSERT 0 1')) [cut, planned] = [planned, undefined];
      hasCommitted ||= cut !== undefined && bytes.includes('COMMIT\0');
      if (near.destroyed) return;
      if (cut?.point !== 'early' && !hasCommitted) return near.write(bytes);
      sever();
      far.end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  url.port = server.address().port;
  return Object.assign(proxy, { server: await serveAt(url.href) });
}

test.skipIf(!inject('postgresUrl'))(
  'with the connection to PostgreSQL cut around COMMIT, each retried call happens once',
  async () => {
    const { app, post, expectOnce } = await ledger(postgres);
    const [dark, ...proxies] = await Promise.all([0, 1, 2].map(() => cuttingProxy(app.target)));

    // One server cannot reach the database again after its cut, and so cannot find out what happened.
    const darkCut = dark.cutNext({ point: 'after', onCut: () => (dark.isDown = true) });
    const inDoubt = post(dark.server, CALLS, false);
    expect(await darkCut).toBe(true);

    const replies = [];
    const sides = { true: new Set(), false: new Set() };
    for (const [number, plan] of draw(['early', 'before', 'torn', 'during', 'late', 'after']).entries()) {
      const [proxy, other] = number % 2 ? proxies : proxies.toReversed();
      // A client that hangs up retries at once, while the commit may still be on its way.
      const client = new AbortController();
      const cut = proxy.cutNext({ ...plan, onCut: () => plan.hangsUp && client.abort() });
      const first = await post(proxy.server, number, plan.isAction, client.signal).catch(() => undefined);
      const { result, error } = await post(other.server, number, plan.isAction);
      const hadCommitted = await cut;
      expect([error, result.replayed ?? false], JSON.stringify(plan)).toEqual([undefined, hadCommitted]);
      if (first?.result) expect(result).toEqual({ ...first.result, replayed: true });
      sides[hadCommitted].add(plan.point);
      replies.push(result);
    }
    expect([...sides.false]).toEqual(expect.arrayContaining(['early', 'before', 'torn']));
    expect([...sides.true]).toEqual(expect.arrayContaining(['during', 'late', 'after']));

    expect((await inDoubt).error.data.details.code).toBe('OUTCOME_UNKNOWN');
    const { result } = await post(proxies[0].server, CALLS, false);
    expect(result.replayed).toBe(true);
    await expectOnce([...replies, result]);
  },
  120_000,
);

onEachEngine("With the client's connection cut", (engine) => {
  test('each retried call happens once', async () => {
    const { app, key, post, expectOnce } = await ledger(engine);
    const servers = await Promise.all([serveAt(app.target), serveAt(app.target)]);
    const replies = [];
    for (const [number, { point, delay, isAction }] of draw(['request', 'work', 'reply']).entries()) {
      const [server, other] = number % 2 ? servers : servers.toReversed();
      const { hostname, host, port } = new URL(server.base);
      const body = JSON.stringify(message(number, isAction));
      const head = `POST /rpc HTTP/1.1\r\nHost: ${host}\r\nAuthorization: Bearer ${key}\r\nIdempotency-Key: call-${number}`;
      const request = `${head}\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
      const socket = connect(port, hostname).on('error', () => {});
      await new Promise((sent) => socket.write(point === 'request' ? request.slice(0, -1 - delay) : request, sent));
      await (point === 'reply' ? once(socket, 'data') : sleep(delay));
      socket.resetAndDestroy();
      const { result } = await post(other, number, isAction);
      if (point !== 'work') expect(result.replayed ?? false).toBe(point === 'reply');
      replies.push(result);
    }
    expect(new Set(replies.map(({ replayed }) => replayed))).toEqual(new Set([true, undefined]));
    await expectOnce(replies);
  }, 120_000);
});
