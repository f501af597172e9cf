import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { heapOf, insertMany, longText, serveInHeap } from '../support/bulk.js';
import { modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder } from '../support/engines.js';

// The texts together are larger than the heap, so a call that held them all would end the process.
const [HEAP, DOCS, LENGTH] = [96, 40, 2_500_000];
const [SMALL, LARGE] = [1e6, 2e6];

const MODEL = `create entity M.Folder; create entity M.Doc (Title: String(50), Body: String(unlimited));
  create association M.Doc_Folder from M.Doc to M.Folder on delete cascade;
  create microflow M.Retitle () returns Long begin
    retrieve $Docs from M.Doc where [Title = 'large'];
    declare $Length Long = 0;
    loop $Doc in $Docs begin
      set $Length = $Length + length($Doc/Body);
      change $Doc (Title = substring($Doc/Body, 0, 3));
    end loop;
    commit $Docs;
    return $Length;
  end;
  grant execute on microflow M.Retitle to M.User;
  grant M.User on M.Folder (delete, read *); grant M.User on M.Doc (write *); create user role U (M.User);`;

/** Small records come first, so that no page can be sized by the one before it. */
async function withDocs(engine) {
  const app = await newApp(engine, MODEL);
  const folder = await app.create('Folder');
  await insertMany(app, 'm$doc', SMALL, 3000, { title: "'small'", body: "'text'" });
  await insertMany(app, 'm$doc', LARGE, DOCS, {
    title: "'large'",
    body: longText(engine, LENGTH),
    doc_folder: folder.id,
  });
  return { app, folder };
}

onEachEngine('texts that outgrow the heap together', (engine) => {
  test('can be grouped, gone through by a microflow, and deleted', async () => {
    const { app, folder } = await withDocs(engine);
    const { call } = await serveInHeap(app, HEAP);
    const aggregate = async (query) =>
      (await call('aggregate_records', { objectName: 'Doc', where: { Title: { $ne: 'small' } }, ...query })).result;

    const byBody = await aggregate({ groupBy: ['Body'], aggregations: [{ function: 'count' }] });
    expect([byBody.totalGroups, byBody.rows[0].$notes.Body]).toEqual([DOCS, expect.stringContaining('Left out')]);

    expect((await call('run_action', { actionName: 'M.Retitle' })).result.result).toBe(String(DOCS * (LENGTH + 3)));
    const aggregations = Array.from({ length: 50 }, (_, n) => ({ function: 'max', field: 'Body', alias: `m${n}` }));
    const byTitle = await aggregate({ groupBy: ['Title'], aggregations, orderBy: [{ field: 'm0', order: 'desc' }] });
    expect([byTitle.totalGroups, byTitle.rows[0].Title]).toEqual([DOCS, '040']);

    expect((await call('delete_record', { objectName: 'Folder', recordId: folder.id })).result.success).toBe(true);
    expect((await app.query('Doc', { limit: 1 })).total).toBe(3000);
  });

  test('can be dumped, copied and converted', async () => {
    const { app } = await withDocs(engine);
    const [dump, backup] = ['docs.jsonl', 'backup.db'].map((name) => join(scratchFolder(), name));
    for (const command of [
      ['dump', 'M.Doc', '--output', dump],
      ['backup', backup],
      ['-c', `alter entity M.Doc modify attribute Body: String(${LENGTH + 3});`],
    ]) {
      const { status, stderr } = await modelwright(['-p', app.target, ...command], { env: heapOf(HEAP) });
      expect(status, stderr).toBe(0);
    }
    for (const file of [dump, backup]) expect(statSync(file).size).toBeGreaterThan(DOCS * LENGTH);
  });
});
