import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { insertMany, serveInHeap } from '../support/bulk.js';
import { onEachEngine } from '../support/engines.js';

const MODEL = `create microflow M.Allow ($Folder: M.Folder) returns Boolean begin return true; end;
  create entity M.Folder; create entity M.File (Name: String(200)); create entity M.Mark;
  create association M.File_Folder from M.File to M.Folder on delete cascade;
  create association M.File_Previous from M.File to M.File;
  create association M.Mark_Folder from M.Mark to M.Folder;
  create association M.Mark_Locked from M.Mark to M.File on delete restrict;
  create association M.Mark_Files from M.Mark to M.File type ReferenceSet;
  grant M.User on M.Folder (delete, read *); create user role U (M.User);`;
const [FILES, MARKS] = [1e6, 2e6];

const total = async (app, objectName, where) => (await app.query(objectName, { where, limit: 1 })).total;

onEachEngine('a large delete', (engine) => {
  test('cascades and clears references in a heap of 64 MB, while other calls are answered', async () => {
    const app = await newApp(engine, MODEL);
    const [folder, other] = [await app.create('Folder'), await app.create('Folder')];
    await insertMany(app, 'm$file', FILES, 100_000, { name: "'file ' || n", file_folder: folder.id });
    await insertMany(app, 'm$mark', MARKS, 12_000, { mark_folder: folder.id });
    const { call } = await serveInHeap(app, 64);

    let reply;
    const deleting = call('delete_record', { objectName: 'Folder', recordId: folder.id }).then((one) => (reply = one));
    let answered = 0;
    for (; !reply; await sleep(20))
      if ((await call('get_record', { objectName: 'Folder', recordId: other.id })).result) answered++;
    await deleting;

    expect(reply).toMatchObject({ result: { success: true } });
    expect(answered).toBeGreaterThan(5);
    expect([await total(app, 'File'), await total(app, 'Mark', { Mark_Folder: null })]).toEqual([0, 12_000]);
    expect((await app.get('Mark', String(MARKS + 12_000))).$version).toBe(2);
  });

  test('is refused by a record far into it, and is restored whole, with the links among its batches', async () => {
    const app = await newApp(engine, `${MODEL} alter entity M.Folder add event handler on before delete call M.Allow;`);
    const folder = await app.create('Folder');
    const count = 2500;
    await insertMany(app, 'm$file', FILES, count, { file_folder: folder.id });
    await app.sql(`UPDATE "m$file" SET file_previous = ${2 * FILES + count + 1} - id`);
    const all = Array.from({ length: count }, (_, n) => String(FILES + n + 1));
    // Together they have more links into one batch than a page holds.
    const marks = [];
    while (marks.length < 11) marks.push(await app.create('Mark', { Mark_Files: all.slice(marks.length, 1200) }));
    const lock = await app.create('Mark', { Mark_Locked: all.at(-1) });
    const links = () => app.sql('SELECT * FROM "m$mark_files" ORDER BY 1, 2');
    const files = () => app.sql('SELECT id, file_folder, file_previous FROM "m$file" ORDER BY id');
    const before = [await links(), await files()];

    expect((await refusal(app.delete('Folder', folder.id))).code).toBe('DELETE_PREVENTED');
    await app.delete('Mark', lock.id);
    await app.delete('Folder', folder.id);
    expect([await links(), await files()]).toEqual([[], []]);

    const { entries } = await app.call('query_audit', { objectName: 'Folder', recordId: folder.id });
    await app.call('restore_records', { call: entries[0].call });
    expect([await links(), await files()]).toEqual(before);
  });
});

onEachEngine('a record that a cascade deleted before the microflow had loaded it', (engine) => {
  async function run(body, returns) {
    const app = await newApp(
      engine,
      `${MODEL} create association M.Mark_File from M.Mark to M.File;
      create microflow M.DeleteAndFail ($Folder: M.Folder, $Mark: M.Mark) returns Decimal begin
        delete $Folder;
        return 1 div length($Mark/M.Mark_File/M.File/Name);
      end;
      create microflow M.Run ($Folder: M.Folder, $Mark: M.Mark) returns ${returns} begin ${body} end;`,
    );
    const folder = await app.create('Folder');
    const file = await app.create('File', { Name: 'plan', File_Folder: folder.id });
    const mark = await app.create('Mark', { Mark_File: file.id });
    return (await app.call('run_action', { actionName: 'M.Run', params: { Folder: folder.id, Mark: mark.id } })).result;
  }

  test('is not in the references of the result', async () => {
    expect(await run('delete $Folder; return $Mark;', 'M.Mark')).toMatchObject({ Mark_File: null });
  });

  test('is there again after a rollback', async () => {
    const body = `call microflow M.DeleteAndFail(Folder = $Folder, Mark = $Mark) on error {
        return $Mark/M.Mark_File/M.File/Name;
      };
      return 'no error';`;
    expect(await run(body, 'String')).toBe('plan');
  });
});
