import { chmodSync, chownSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { flow, newStudio } from '../flow/support.js';
import { newApp } from '../support/app.js';
import { json, modelwright, start } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';
import { serveAt } from '../support/http.js';

const MODEL = 'create entity M.Note (Text: String);';
const modeOf = (path) => (statSync(path).mode & 0o777).toString(8);
const modesIn = (folder) => Object.fromEntries(readdirSync(folder).map((name) => [name, modeOf(join(folder, name))]));
const sidecars = (name, mode) => ({ [name]: mode, [`${name}-shm`]: mode, [`${name}-wal`]: mode });

function fileWith(mode, content = '', path = join(scratchFolder(), 'old')) {
  writeFileSync(path, content);
  chmodSync(path, mode);
  return path;
}

async function closedWorkspace() {
  const folder = scratchFolder();
  const target = join(folder, 'app.db');
  await json(target, 'apply', fileWith(0o600, MODEL));
  return { folder, target };
}

describe.skipIf(process.platform === 'win32')('only the owner can read', () => {
  test('a new workspace, its log and its trace', async () => {
    const { folder, target } = await closedWorkspace();
    expect(modesIn(folder)).toEqual({ 'app.db': '600' });
    await serveAt(target, ['--trace', fileWith(0o644, '', join(folder, 'trace'))]);
    expect(modesIn(folder)).toEqual({ ...sidecars('app.db', '600'), trace: '600' });
  });

  test("the demo's workspace", async () => {
    const folder = scratchFolder();
    await start(['-p', join(folder, 'demo.db'), 'demo', '--port', '0'], /http:\S+/);
    expect(modesIn(folder)).toEqual(sidecars('demo.db', '600'));
  });

  onEachEngine('a backup, a clone and a dump', (engine) => {
    test('even one that replaces a file that all could read', async () => {
      const [{ target }, folder] = [await newApp(engine, MODEL), scratchFolder()];
      await Promise.all([
        json(target, 'backup', join(folder, 'backup')),
        json(target, 'clone', join(folder, 'clone')),
        json(target, 'dump', 'Note', '-o', join(folder, 'dump')),
        json(target, 'dump', 'Note', '-o', fileWith(0o644, '', join(folder, 'again'))),
      ]);
      expect(modesIn(folder)).toEqual({ backup: '600', clone: '600', dump: '600', again: '600' });
    });
  });

  test('the files and folders that a flow makes', async () => {
    const files = scratchFolder();
    const studio = await newStudio({ files });
    await studio.run(flow('file.withWriter({ path: "out/a.txt" }) {\n file.write({ value: "a" })\n}'));
    expect([modesIn(files), modesIn(join(files, 'out'))]).toEqual([{ out: '700' }, { 'a.txt': '600' }]);
  });

  test("a client's configuration with a database URL", async () => {
    const cwd = scratchFolder();
    await modelwright(['-p', 'postgres://app@localhost/app', 'connect', 'claude-code', '--write'], { cwd });
    expect(modesIn(cwd)).toEqual({ '.mcp.json': '600' });
  });

  test.each([
    ['644', '600'],
    ['664', '660'],
    ['666', '660'],
  ])('a workspace of mode %s, once it is opened: it gets %s', async (before, after) => {
    const { folder, target } = await closedWorkspace();
    chmodSync(target, before);
    const { output } = await serveAt(target);
    expect(modesIn(folder)).toEqual(sidecars('app.db', after));
    expect(output()).toContain(`All users of this machine could read ${target}. Now they cannot.`);
  });
});

describe.skipIf(process.platform === 'win32')('what the owner chose stays:', () => {
  test('a workspace or a dump that is shared with a group', async () => {
    const { target } = await closedWorkspace();
    chmodSync(target, 0o660);
    const dump = fileWith(0o640);
    expect((await modelwright(['-p', target, 'dump', 'Note', '-o', dump])).stderr).toBe('');
    expect([modeOf(target), modeOf(dump)]).toEqual(['660', '640']);
  });

  test.runIf(process.getuid?.() === 0)("a group other than the user's own", async () => {
    const { target } = await closedWorkspace();
    const dump = fileWith(0o644);
    chmodSync(target, 0o644);
    for (const file of [target, dump]) chownSync(file, 0, 4242);
    await json(target, 'dump', 'Note', '-o', dump);
    for (const file of [target, dump]) expect([modeOf(file), statSync(file).gid]).toEqual(['640', 4242]);
  });

  test('the narrow mode of an export that is written again', async () => {
    const [{ target }, folder] = [await newApp(sqlite, MODEL), scratchFolder()];
    await json(target, 'export', folder);
    const documents = join(folder, 'mdl');
    const name = readdirSync(documents, { recursive: true }).find((path) => path.includes('Note'));
    chmodSync(join(documents, name), 0o600);
    chmodSync(documents, 0o700);
    await json(target, 'export', folder);
    expect([modeOf(documents), modeOf(join(documents, name))]).toEqual(['700', '600']);
    expect(readFileSync(join(documents, name), 'utf8')).toContain('M.Note');
  });
});
