import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { overStdio } from '../support/clients.js';
import { CLI, modelwright } from '../support/command.js';
import { onEachEngine, sqlite } from '../support/engines.js';

onEachEngine('stdio', (engine) => {
  test('writes nothing but protocol to stdout, and ends when its client goes', async () => {
    const server = spawn(process.execPath, [
      CLI,
      '-p',
      await engine.newTarget(),
      '--verbose',
      'server',
      '--transport',
      'stdio',
    ]);
    const [exited, log] = [once(server, 'exit'), server.stderr.toArray()];
    const messages = [
      {
        id: 1,
        method: 'initialize',
        params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'raw', version: '1' } },
      },
      { method: 'notifications/initialized' },
      {
        id: 2,
        method: 'tools/call',
        params: { name: 'apply_mdl', arguments: { script: 'create entity M.A (CreatedDate: DateTime);' } },
      },
      { id: 3, method: 'tools/call', params: { name: 'nothing' } },
    ];
    server.stdin.write(`${messages.map((message) => JSON.stringify({ jsonrpc: '2.0', ...message })).join('\n\n')}\n`);
    const replies = [];
    for await (const line of createInterface(server.stdout)) {
      if (replies.push(JSON.parse(line)) === 3) server.stdin.end();
    }
    expect(replies.map(({ jsonrpc, id }) => `${jsonrpc} ${id}`).sort()).toEqual(['2.0 1', '2.0 2', '2.0 3']);
    expect((await exited)[0]).toBe(0);
    expect((await log).join('')).toMatch(/"tool":"apply_mdl",.*"durationMs":[\d.]+}/);
  });
});

/** Writes the calls after a handshake and closes the input at once, as a shell pipe does. */
async function piped(target, encoding, ...calls) {
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
  const messages = [{ method: 'initialize', params }, ...calls.map((call) => ({ method: 'tools/call', params: call }))];
  const text = messages.map((message, id) => `${JSON.stringify({ jsonrpc: '2.0', id, ...message })}\n`).join('');
  const { stdout } = await modelwright(['-p', target, 'serve'], { input: Buffer.from(text, encoding) });
  return stdout.trim().split('\n').map(JSON.parse);
}

onEachEngine('a pipe', (engine) => {
  const create = { name: 'create_record', arguments: { objectName: 'A', data: { Name: 'Müller', Secret: 'slow' } } };
  const MODEL = 'create entity M.A (Name: String, Secret: HashedString);';

  test('gets the reply to a write that outlasts its input', async () => {
    const replies = await piped((await newApp(engine, MODEL)).target, 'utf8', create);
    expect(replies.at(-1).result.structuredContent.record.Name).toBe('Müller');
  });

  test('that is not UTF-8 is refused, and stores nothing', async () => {
    const app = await newApp(engine, MODEL);
    const replies = await piped(app.target, 'latin1', create);
    expect(replies.filter(({ id }) => id !== 0)).toMatchObject([{ error: { code: -32700 } }]);
    expect((await app.query('A')).total).toBe(0);
  });
});

test('--as acts as the user, as the user is at each call', async () => {
  const app = await newApp(
    sqlite,
    'create entity M.A; create entity M.B; grant M.User on M.A (read *); create user role U (M.User);',
  );
  const { id } = await app.user('ann', ['U']);
  const ann = await overStdio(app.target, ['--as', 'ann']);
  expect(await ann.toolNames()).not.toContain('apply_mdl');
  expect(ann.client.getInstructions()).not.toContain('apply_mdl');
  expect((await ann.call('list_objects')).objects).toEqual([
    { name: 'M.A', label: 'A', fieldCount: 1, operations: ['read'] },
  ]);
  await app.update('Account', id, { Name: 'anna' });
  await app.user('ann', []);
  expect((await ann.call('list_objects')).user).toEqual({ id, name: 'anna' });
  await app.update('Account', id, { Active: false });
  expect((await ann.refusal('list_objects')).code).toBe('UNAUTHENTICATED');
});

test('--toolsets and --read-only narrow what is served, and the instructions say so', async () => {
  const agent = await overStdio(await sqlite.newTarget(), ['--toolsets', 'model', '--read-only']);
  expect(await agent.toolNames()).toEqual([
    'query_mdl',
    'search_model',
    'find_references',
    'list_unsupported',
    'list_changes',
    'show_change',
    'read_guide',
  ]);
  expect(agent.client.getInstructions()).toMatch(/toolsets are off.*: data, flow, /);
});
