import { expect, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { onEachEngine } from '../support/engines.js';
import { restore } from './support.js';

const CALL = 'call_mybzo2000123456789';
const COLUMNS =
  'id, call_id, made_at, author, user_id, key_id, client, tool, action, restores, op, entity_id, record_id, before_image, after_image';

/** One call of 2,500 updates, with a gap in its ids, as PostgreSQL leaves them. They are copies of the dump's last entry. */
const MANY_UPDATES = `INSERT INTO sys_audit (${COLUMNS})
  WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 2500)
  SELECT 10 + n + n / 1700, '${CALL}', made_at, 'Zoë', 77, 'key_old', 'agent', 'run_action', 'S.Act', call_id, op, entity_id, record_id,
    replace(after_image, 'Changed', 'v' || (n - 1)), replace(after_image, 'Changed', 'v' || n)
  FROM sys_audit, numbers WHERE id = 4;`;

async function open(engine, format, later) {
  const target = await restore(engine, format, later);
  const workspace = await openWorkspace(target);
  onTestFinished(() => workspace.close());
  return workspace;
}

onEachEngine('the audit trail of an earlier format', (engine) => {
  test.each([2, 3])('format %i gives the entries that it held', async (format) => {
    const { call } = await open(engine, format);
    const { entries, total } = await call('query_audit', {});
    const [gift, item, demo] = entries.slice(1).map(({ recordId }) => recordId);
    const of = (fields) => ({
      call: expect.stringMatching(/^call_my\w{16}$/),
      madeAt: expect.stringMatching(/^2026-12-/),
      ...fields,
    });
    const owner = { author: 'owner', client: 'library' };
    expect([total, ...entries]).toEqual([
      4,
      of({
        ...owner,
        tool: 'update_record',
        op: 'update',
        object: 'S.Gift',
        recordId: gift,
        before: { Note: 'Hidden' },
        after: { Note: 'Changed' },
      }),
      of({
        ...owner,
        tool: 'create_record',
        op: 'create',
        object: 'S.Gift',
        recordId: gift,
        after: {
          Name: 'Gift',
          Price: '5',
          Paid: false,
          State: 'Open',
          Number: '11',
          Item_Parent: item,
          Item_Viewers: [demo],
          Note: 'Hidden',
        },
      }),
      of({
        author: 'demo',
        userId: demo,
        tool: 'create_record',
        op: 'create',
        object: 'S.Item',
        recordId: item,
        after: {
          Name: 'Café',
          Count: -3,
          Big: '9007199254740993',
          Price: '-12.34',
          Paid: true,
          Due: '2026-01-31T09:30:00.123Z',
          State: 'Open',
          Number: '10',
          Secret: '(hidden)',
          Bytes: '(binary)',
          owner: demo,
        },
      }),
      of({
        ...owner,
        op: 'create',
        object: 'Administration.Account',
        recordId: demo,
        after: {
          Name: 'demo',
          Password: '(hidden)',
          Active: true,
          Blocked: false,
          UserRoles: ['1'],
          IsLocalUser: true,
        },
      }),
    ]);

    // The entries still know a value by its id, and a dropped attribute for its revert.
    await call('revert_change', { change: 2, confirm: true });
    await call('apply_mdl', { script: 'alter enumeration S.State rename value Open to Begun' });
    expect((await call('query_audit', { recordId: item })).entries.at(-1).after).toMatchObject({
      State: 'Begun',
      Gone: 'parked',
    });
  });

  test.each([2, 3])('format %i keeps a large call whole, and new entries come after it', async (format) => {
    const { call } = await open(engine, format, MANY_UPDATES);
    const [original] = (await call('query_audit', { op: 'update', author: 'owner' })).entries;
    const { entries, total } = await call('query_audit', { keyId: 'key_old', offset: 799, limit: 3 });
    const who = {
      call: CALL,
      author: 'Zoë',
      userId: '77',
      client: 'agent',
      action: 'S.Act',
      restores: original.call,
      madeAt: original.madeAt,
    };
    expect([total, ...entries]).toMatchObject([
      2500,
      ...[1701, 1700, 1699].map((n) => ({ ...who, after: { Note: `v${n}` } })),
    ]);

    const restored = await call('restore_records', { call: CALL });
    expect((await call('get_record', { objectName: 'Gift', recordId: original.recordId })).Note).toBe('v0');
    expect((await call('query_audit', { limit: 1 })).entries).toMatchObject([
      { call: restored.call, after: { Note: 'v0' } },
    ]);
  });
});
