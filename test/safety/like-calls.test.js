// Like calls share compiled SQL, and reads that begin together share a snapshot. Neither may show in an answer.
import { expect, onTestFinished, test, vi } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { queryNumber } from '../../src/storage/database.ts';
import { openDatabase } from '../../src/storage/open.ts';
import { raw } from '../../src/storage/sql.ts';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const MODEL = `
create entity M.Paper (Title: String, Until: DateTime, owner: AutoOwner);
create entity M.Letter extends M.Paper (Pages: Integer);
create view entity M.Mine (Title: String) as (
  select l.Title from M.Letter l where l/System.owner/System.User/ID = '[%CurrentUser%]');
create user role U (M.User);
grant create, read *, write * on entity M.Letter to M.User
  where [System.owner = '[%CurrentUser%]' and Until > '[%CurrentDateTime%]'];
grant read * on entity M.Mine to M.User;`;

const inDays = (days) => new Date(Date.now() + days * 86_400_000).toISOString();

async function writers(engine) {
  const app = await newApp(engine, MODEL);
  const users = [];
  for (const Title of ['ann', 'bob', 'cy']) {
    const user = await app.user(Title, ['U']);
    const { id } = await user.call('create_record', { objectName: 'Letter', data: { Title, Until: inDays(1) } });
    const titleOf = (recordId) =>
      user.call('get_record', { objectName: 'Letter', recordId }).then(
        (record) => record.Title,
        (error) => error.code,
      );
    users.push({ ...user, letter: id, titleOf });
  }
  return { app, users };
}

onEachEngine('like calls', (engine) => {
  test('users with the same roles each get their own records, also at the same time', async () => {
    const { users } = await writers(engine);
    const seenBy = (user) =>
      Promise.all([
        user.column('Letter', 'Title'),
        user.column('Mine', 'Title'),
        ...users.map(({ letter }) => user.titleOf(letter)),
      ]);
    expect(await Promise.all(users.map(seenBy))).toEqual([
      [['ann'], ['ann'], 'ann', 'NOT_FOUND', 'NOT_FOUND'],
      [['bob'], ['bob'], 'NOT_FOUND', 'bob', 'NOT_FOUND'],
      [['cy'], ['cy'], 'NOT_FOUND', 'NOT_FOUND', 'cy'],
    ]);
  });

  test('a record that can be read back is still refused if it is outside the rule that lets it be written', async () => {
    const app = await newApp(
      engine,
      `create entity M.Note (N: Integer); create entity M.Memo (N: Integer);
      create module role M.Reader; create user role U (M.User, M.Reader);
      grant create, read *, write * on entity M.Note to M.User where [N < 5];
      grant read * on entity M.Note to M.Reader where [N < 9];
      grant create, read *, write * on entity M.Memo to M.User where [N < 9] with check [N < 5];`,
    );
    const ann = await app.user('ann', ['U']);
    for (const objectName of ['Note', 'Memo']) {
      const { id: recordId } = await ann.call('create_record', { objectName, data: { N: 1 } });
      const refused = [
        await refusal(ann.call('create_record', { objectName, data: { N: 7 } })),
        await refusal(ann.call('update_record', { objectName, recordId, data: { N: 7 } })),
      ];
      expect(refused.map(({ code }) => code)).toEqual(['FORBIDDEN', 'FORBIDDEN']);
      expect(await ann.column(objectName, 'N')).toEqual([1]);
    }
  });

  test('a rule goes by the time of each call', async () => {
    const [ann] = (await writers(engine)).users;
    const create = { objectName: 'Letter', data: { Until: inDays(1) } };
    expect([await ann.titleOf(ann.letter), await ann.column('Letter', 'Title')]).toEqual(['ann', ['ann']]);
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(inDays(2)) });
    onTestFinished(() => vi.useRealTimers());
    expect([await ann.titleOf(ann.letter), await ann.column('Letter', 'Title')]).toEqual(['NOT_FOUND', []]);
    expect((await refusal(ann.call('create_record', create))).code).toBe('FORBIDDEN');
  });

  test('a rule that is changed elsewhere holds from the next call', async () => {
    const { app, users } = await writers(engine);
    const [ann, bob] = users;
    expect(await ann.titleOf(bob.letter)).toBe('NOT_FOUND');
    const elsewhere = await openWorkspace(app.target);
    onTestFinished(() => elsewhere.close());
    await elsewhere.apply('grant read (Title) on entity M.Letter to M.User;');
    const shown = await ann.call('get_record', { objectName: 'Letter', recordId: bob.letter });
    expect(shown).toEqual({ id: bob.letter, $version: 1, Title: 'bob' });
  });

  test('a read keeps its snapshot when one that began with it ends, and a later one sees what came between', async () => {
    const database = await openDatabase(await engine.newTarget());
    onTestFinished(() => database.close());
    await database.execute(raw('CREATE TABLE t (v integer)'));
    const begin = () => database.begin({ mode: 'read' });
    const count = (tx) => queryNumber(tx, raw('SELECT count(*) FROM t'));

    const [first, second] = await Promise.all([begin(), begin()]);
    const before = [await count(first), await count(second)];
    await database.execute(raw('INSERT INTO t VALUES (1)'));
    const later = await begin();
    await first.commit();
    const after = [await count(second), await count(later), await count(database)];
    await Promise.all([second.rollBack(), later.commit()]);
    expect({ before, after }).toEqual({ before: [0, 0], after: [0, 1, 1] });
  });
});
