import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { overStdio } from '../support/clients.js';
import { CLI, json } from '../support/command.js';
import { scratchFolder } from '../support/engines.js';
import { send } from '../support/http.js';

const MODEL = `create entity M.Note (Text: String); create user role U (M.User); grant M.User on M.Note (create, read *, write *);`;
const CALLS = 'trace=pwrite64,write,writev,fsync,fdatasync,/^(rename|link)';
const SYNC = /^\d+ +f(data)?sync\(/;

async function newWorkspace() {
  const folder = realpathSync(scratchFolder());
  const target = join(folder, 'app.db');
  const workspace = await openWorkspace(target);
  await workspace.apply(MODEL);
  await workspace.addUser('ann', { roles: ['U'] });
  const { key } = await workspace.createKey('ann');
  await workspace.close();
  return { folder, target, key };
}

/** Starts the built command under strace, which names the file behind each descriptor. The default flag makes it quicker. */
function traced(args, flags = ['--seccomp-bpf']) {
  const log = join(scratchFolder(), 'calls');
  const strace = ['-D', '-f', '-y', '-s', '4096', '-e', CALLS, '-o', log, ...flags];
  // Node would otherwise be free to sync through io_uring, which strace does not show.
  const env = { PATH: process.env.PATH, UV_USE_IO_URING: '0' };
  const child = spawn('strace', [...strace, process.execPath, CLI, '--json', ...args], { env });
  onTestFinished(() => child.kill());
  child.stderr.resume();
  return { child, calls: once(child, 'close').then(() => readFileSync(log, 'utf8').split('\n')) };
}

async function tracedRun(args, flags) {
  const { child, calls } = traced(args, flags);
  return { reply: JSON.parse(await text(child.stdout)), calls: await calls };
}

const syncOf = (path) => (call) => SYNC.test(call) && call.includes(`<${path}>`);
const isAnswer = (call) => /^\d+ +writev?\(1</.test(call);
const create = (Text) => ({ objectName: 'Note', data: { Text } });

describe.skipIf(!inject('hasStrace'))('in a trace of system calls', () => {
  test('the server syncs each write to the log before it answers', async () => {
    const { folder, target, key } = await newWorkspace();
    const { child, calls } = traced(['-p', target, 'serve', '--http', '--port', '0']);
    const { url } = JSON.parse((await once(createInterface(child.stdout), 'line'))[0]);
    const marks = Array.from({ length: 40 }, (_, n) => `note-${n}-end`);
    const post = (mark) =>
      send(url, {
        key,
        body: {
          jsonrpc: '2.0',
          id: 1,
          method: 'tools/call',
          params: { name: 'create_record', arguments: create(mark) },
        },
      });
    for (const mark of marks.slice(0, 8)) await post(mark);
    await Promise.all(marks.slice(8).map(post));
    child.kill();

    const all = await calls;
    for (const mark of marks) {
      const written = all.findIndex((call) => call.includes(`<${target}-wal>`) && call.includes(mark));
      const answered = all.findIndex((call) => /<(socket|TCP):/.test(call) && call.includes(mark));
      expect(Math.min(written, answered), mark).toBeGreaterThan(0);
      const between = all.slice(written, answered).filter((call) => call.includes(`<${target}-wal>`));
      expect(between.at(-1), `the last call on the log before the answer to ${mark}`).toMatch(SYNC);
      expect(all.slice(0, answered).some(syncOf(folder)), "the log's name is synced").toBe(true);
    }
  });

  test('a sync that fails is answered neither with success nor with "nothing changed"', async () => {
    const { target } = await newWorkspace();
    // The first sync of a new log is that of its header.
    const failing = ['-P', `${target}-wal`, '-e', 'inject=fsync,fdatasync:error=EIO:when=2+'];
    const { reply } = await tracedRun(
      ['-p', target, 'call', 'create_record', '--params', JSON.stringify(create('a'))],
      failing,
    );
    expect(reply).toMatchObject({ error: { code: 'OUTCOME_UNKNOWN' } });
  });

  test('a copy whose name the disk does not confirm is reported as in doubt', async () => {
    const [{ target }, folder] = [await newWorkspace(), realpathSync(scratchFolder())];
    const failing = ['-P', folder, '-e', 'inject=fsync:error=EIO'];
    const { reply } = await tracedRun(['-p', target, 'backup', join(folder, 'out')], failing);
    expect(reply).toMatchObject({ error: { code: 'OUTCOME_UNKNOWN' } });
  });

  test('a log that a killed process left is synced before anything in it is shown', async () => {
    const { target } = await newWorkspace();
    const killed = ['-P', `${target}-wal`, '-e', 'inject=fsync,fdatasync:signal=KILL:when=2'];
    await traced(['-p', target, 'call', 'create_record', '--params', JSON.stringify(create('a'))], killed).calls;
    const { child, calls } = traced(['-p', target, 'serve', '--http', '--port', '0']);
    await once(child.stdout, 'data');
    child.kill();
    const all = await calls;
    expect(all.slice(0, all.findIndex(isAnswer)).some(syncOf(`${target}-wal`))).toBe(true);
    expect((await json(target, 'call', 'query_records', '--params', '{"objectName":"Note"}')).total).toBe(1);
  });

  test.each([
    ['backup', (out) => ['backup', out]],
    ['clone', (out) => ['clone', out]],
    ['dump', (out) => ['dump', 'Note', '-o', out]],
    ['export', (out) => ['export', out]],
    ['a first apply', (out, script) => ['-p', out, 'apply', script]],
  ])('%s syncs the contents and then the name of what it made, before it says so', async (_, args) => {
    const { folder, target } = await newWorkspace();
    const [out, script] = [join(folder, 'out'), join(folder, 'model.mdl')];
    writeFileSync(script, MODEL);
    const { calls } = await tracedRun(['-p', target, ...args(out, script)]);
    const named = calls.findLastIndex((call) => /^\d+ +(rename|link)/.test(call));
    const [from, to] = [...calls[named].matchAll(/"([^"]+)"/g)].map(([, path]) => path);
    expect(to.startsWith(out)).toBe(true);
    const written = calls.flatMap((call) => /^\d+ +(?:pwrite64|writev?)\(\d+<([^>]+)>/.exec(call)?.[1] ?? []);
    const parts = new Set(written.filter((path) => path === from || path.startsWith(`${from}/`)));
    expect(parts.size).toBeGreaterThan(0);
    for (const part of parts)
      expect(calls.slice(0, named).findLast((call) => call.includes(`<${part}>`))).toMatch(SYNC);
    expect(calls.slice(named, calls.findLastIndex(isAnswer)).some(syncOf(join(to, '..')))).toBe(true);
  });

  test.each([
    ['backup', (out) => ['backup', out]],
    ['first apply', (out, script) => ['-p', out, 'apply', script]],
  ])('a %s that fills the disk in its last step fails, and leaves no file', async (_, args) => {
    const { folder, target } = await newWorkspace();
    const script = join(scratchFolder(), 'model.mdl');
    writeFileSync(script, MODEL);
    const { calls } = await tracedRun(['-p', target, ...args(join(scratchFolder(), 'trial'), script)]);
    // The last step copies the log's pages into the file itself.
    const pages = calls.filter((call) => call.includes(' pwrite64('));
    const last = pages.findLastIndex((call) => /\/trial[^>]*(partial|new)>/.test(call));
    const full = ['-e', `inject=pwrite64:error=ENOSPC:when=${last - 10}+`];
    const { reply } = await tracedRun(['-p', target, ...args(join(folder, 'out'), script)], full);
    expect(reply).toMatchObject({ error: { code: 'STORAGE_ERROR' } });
    expect(readdirSync(folder).filter((name) => name.startsWith('out'))).toEqual([]);
  });
});

test("a tool cannot be made to open the workspace's file, which would drop the server's locks", async () => {
  const { folder, target } = await newWorkspace();
  const { call, refusal } = await overStdio(target, ['--root', folder, '--toolsets', 'data,genexus']);
  await call('create_record', create('before'));
  const refused = [];
  for (const xpzFile of ['app.db', 'app.db-shm']) refused.push((await refusal('gx_read_xpz', { xpzFile })).code);
  // Without the locks, this process would take itself for the last, and delete the log that the server writes to.
  await json(target, 'call', 'query_records', '--params', '{"objectName":"Note"}');
  await call('create_record', create('after'));
  expect((await json(target, 'call', 'query_records', '--params', '{"objectName":"Note"}')).total).toBe(2);
  expect(refused).toEqual(['FORBIDDEN', 'FORBIDDEN']);
});
