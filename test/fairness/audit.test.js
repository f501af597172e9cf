import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newApp, refusal, withoutVersions } from '../support/app.js';
import { json, modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder } from '../support/engines.js';

const MODEL = `
create entity M.Folder (Name: String(20) not null unique);
create entity M.Page (No: Integer unique, Body: String(unlimited));
create association M.Page_Folder from M.Page to M.Folder on delete cascade;
create association M.Page_Next from M.Page to M.Page;
create association M.Page_Links from M.Page to M.Page type ReferenceSet;
create microflow M.AddPages ($Count: Integer) begin
  declare $N Integer = 0;
  while $N < $Count begin $Page = create M.Page (No = $N); commit $Page; set $N = $N + 1; end while;
end;`;

/** More than a restore holds at once. */
const PAGES = 2500;

/** The pages form a ring, and link across it, so every part of them points at another. */
async function withPages(engine) {
  const app = await newApp(engine, MODEL);
  const folder = await app.create('Folder', { Name: 'all' });
  const idOf = (n) => `${1000 + (n % PAGES)}`;
  const page = (n) => ({
    id: idOf(n),
    No: n,
    Page_Folder: folder.id,
    Page_Next: idOf(n + 1),
    Page_Links: n % 50 ? [] : [idOf(n + 1200)],
  });
  const file = join(scratchFolder(), 'pages.jsonl');
  writeFileSync(file, Array.from({ length: PAGES }, (_, n) => JSON.stringify(page(n))).join('\n'));
  const load = await json(app.target, 'load', 'Page', file);
  const pages = async () => {
    const records = [];
    for (let offset = 0; offset < PAGES; offset += 250)
      records.push(...(await app.query('Page', { offset, limit: 250 })).records);
    return withoutVersions(records);
  };
  return { ...app, folder, load, pages, restore: ({ call }) => app.call('restore_records', { call }) };
}

onEachEngine('a large call in the audit trail', (engine) => {
  test('a cascade comes back whole, and other calls are answered meanwhile', async () => {
    const app = await withPages(engine);
    const before = await app.pages();
    await app.delete('Folder', app.folder.id);
    const [deletion] = (await app.call('query_audit', { limit: 1 })).entries;
    let restored;
    const restoring = app.restore(deletion).then((result) => {
      restored = result;
    });
    let answered = 0;
    for (; !restored; answered++) await new Promise((resolve) => setImmediate(() => resolve(app.query('Folder'))));
    await restoring;
    expect(answered).toBeGreaterThan(5);
    expect(restored).toMatchObject({ recreated: PAGES + 1, updated: 0, deleted: 0 });
    expect([before.length, await app.pages()]).toEqual([PAGES, before]);
    expect(await app.get('Folder', app.folder.id)).toMatchObject({ Name: 'all', $version: 2 });
  });

  test('a load is refused for one later write in its last part, and otherwise taken back and redone', async () => {
    const app = await withPages(engine);
    const before = await app.pages();
    await app.update('Page', before.at(-1).id, { Body: 'later' });
    const [later] = (await app.call('query_audit', { limit: 1 })).entries;
    expect((await refusal(app.restore(app.load))).message).toContain(later.call);
    await app.restore(later);
    const undone = await app.restore(app.load);
    expect([undone.deleted, await app.pages()]).toEqual([PAGES, []]);
    await app.restore(undone);
    expect(await app.pages()).toEqual(before);
  });

  test('long texts are paged in a heap that is smaller than they are', async () => {
    const app = await newApp(engine, MODEL);
    for (let No = 0; No < 24; No++) await app.create('Page', { No, Body: 'x'.repeat(4e6) });
    const env = { NODE_OPTIONS: '--max-old-space-size=80 --max-semi-space-size=4' };
    const { stdout } = await modelwright(['-p', app.target, '--json', 'call', 'query_audit'], { env });
    const { entries, total, nextCursor: cursor } = JSON.parse(stdout);
    expect([total, entries[0].after.No]).toEqual([24, 23]);
    expect((await app.call('query_audit', { cursor, limit: 1 })).entries[0].after.No).toBe(23 - entries.length);
  });

  test('a dry run lists its first changes, and says that there are more', async () => {
    const app = await newApp(engine, MODEL);
    const { changes, notes } = await app.call('run_action', {
      actionName: 'M.AddPages',
      params: { Count: 1200 },
      dryRun: true,
    });
    expect(changes.map(({ after }) => after.No)).toEqual([...changes.keys()]);
    expect(notes.changes).toBe(`Only the first ${changes.length} fit in a reply.`);
  });
});
