import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loopback } from '../actions/support.js';
import { newApp } from '../support/app.js';
import { heapOf, insertMany, longText, serveInHeap } from '../support/bulk.js';
import { modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder } from '../support/engines.js';

// The texts together are larger than the heap, so a call that held them all would end the process.
const [HEAP, DOCS, LENGTH] = [64, 40, 1_750_000];
const [SMALL, LARGE, WIDE] = [1e6, 2e6, 3e6];
const READ_ALL = `function Read() { return record.query({ objectName: "M.Doc", where: { Title: "large" } }) }`;

const FIELDS = Array.from({ length: DOCS }, (_, n) => `b${n}`);

const MODEL = `create entity M.Wide (${FIELDS.map((name) => `${name}: String(unlimited)`)});
  create entity M.Folder; create entity M.Doc (Title: String(50), Body: String(unlimited));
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
  create microflow M.All () returns List of M.Doc begin
    retrieve $Docs from M.Doc where [Title = 'large'];
    return $Docs;
  end;
  create microflow M.Divide ($By: Integer) returns Decimal begin return 1 div $By; end;
  create microflow M.CreateAndUndo ($Text: String) returns Long begin
    $Doc = create M.Doc (Title = 'new', Body = $Text);
    commit $Doc;
    call microflow M.Divide(By = 0) on error continue;
    retrieve $Again from M.Doc where [Title = 'new'];
    call microflow M.Divide(By = 0) on error { commit $Doc; };
    return length($Doc/Body);
  end;
  grant execute on microflow M.Retitle to M.User;
  grant execute on microflow M.All to M.User;
  grant execute on microflow M.CreateAndUndo to M.User;
  grant M.User on M.Folder (delete, read *); grant M.User on M.Doc (write *);
  grant M.User on M.Wide (write *); create user role U (M.User);`;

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

  test('are refused by name where a call must hold them all, in many rows or in one', async () => {
    const { app } = await withDocs(engine);
    const fields = (value) => Object.fromEntries(FIELDS.map((name) => [name, value]));
    await insertMany(app, 'm$wide', WIDE, 1, fields(longText(engine, LENGTH)));
    await app.call('flow-set', { name: 'M.Read', flowSource: READ_ALL });
    await app.apply('grant execute on flow M.Read to M.User;');
    const { call } = await serveInHeap(app, HEAP);
    const wide = { objectName: 'Wide', recordId: String(WIDE + 1) };

    const replies = await Promise.all([
      call('update_record', { ...wide, data: fields('short') }),
      call('run_action', { actionName: 'M.All' }),
      ...Array.from({ length: 6 }, () => call('run_action', { actionName: 'M.Read' })),
    ]);
    for (const { error } of replies) expect(error.message).toMatch(/too many MiB at once: the limit is 8|memory/);
    expect((await call('update_record', { ...wide, data: { b0: 'short' } })).result.record.b0).toBe('short');
  });

  test('make a page shorter, and its cursor goes on', async () => {
    const app = await newApp(engine, MODEL);
    await insertMany(app, 'm$doc', LARGE, 400, { body: longText(engine, 80_000) });
    const { call } = await serveInHeap(app, HEAP);
    const ids = [];
    for (let cursor, more = true; more; ) {
      const { result } = await call('query_records', { objectName: 'Doc', limit: 1000, cursor });
      ids.push(...result.records.map(({ id }) => Number(id) - LARGE));
      [cursor, more] = [result.nextCursor, result.hasMore];
    }
    expect(ids).toEqual(Array.from({ length: 400 }, (_, n) => n + 1));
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

onEachEngine('a large text', (engine) => {
  test('stays with a new object that is read again, and whose creation is then rolled back', async () => {
    const app = await newApp(engine, MODEL);
    const { call } = await serveInHeap(app, HEAP);
    const Text = 'x'.repeat(4_500_000);
    const reply = await call('run_action', { actionName: 'M.CreateAndUndo', params: { Text } });
    expect(reply).toMatchObject({ result: { result: String(Text.length) } });
    expect(await app.sql('SELECT length(body) FROM "m$doc"')).toEqual([[String(Text.length)]]);
  });

  test('that someone replaces and hides during a request is not read', async () => {
    const app = await newApp(
      engine,
      `create entity M.Doc (Public: Boolean, Body: String(unlimited));
      create microflow M.Fetch ($Doc: M.Doc, $Url: String) returns M.Doc begin
        rest call get $Url timeout 60 returns nothing;
        return $Doc;
      end;
      create user role U (M.User);
      grant M.User on M.Doc (read *) where '[Public]';
      grant execute on microflow M.Fetch to M.User;`,
    );
    const { id } = await app.create('Doc', { Public: true, Body: 'x'.repeat(4_500_000) });
    const service = await loopback(async ({ url }, response) => {
      if (url === '/hide') await app.update('Doc', id, { Public: false, Body: 'secret' });
      response.end();
    });
    const { call } = await serveInHeap(app, HEAP, ['--allow-outbound', service.host]);
    const fetch = (path) => call('run_action', { actionName: 'M.Fetch', params: { Doc: id, Url: service.url + path } });
    expect((await fetch('/')).result.notes.result).toContain('too long for a reply: Body');
    expect(await fetch('/hide')).toMatchObject({ error: { data: { details: { code: 'CONFLICT' } } } });
  });

  test.for([
    ['asc', [1, 2, 3]],
    ['desc', [3, 2, 1]],
  ])('that a reply leaves out still holds its group in place, %s', async ([order, expected]) => {
    const app = await newApp(engine, 'create entity M.Page (Body: String(unlimited), Place: Integer);');
    for (const Place of [2, 3, 1]) await app.create('Page', { Body: 'x'.repeat(80_000) + Place, Place });
    const query = {
      groupBy: ['Body'],
      aggregations: [{ function: 'sum', field: 'Place' }],
      orderBy: [{ field: 'Body', order }],
      limit: 1,
    };
    const places = [];
    for (let cursor, more = true; more && places.length < 5; more = cursor !== undefined) {
      const { rows, nextCursor } = await app.aggregate('Page', { ...query, cursor });
      places.push(rows[0].sum_Place);
      cursor = nextCursor;
    }
    expect(places).toEqual(expected);
  });
});
