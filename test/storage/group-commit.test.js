import Sqlite from 'better-sqlite3';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { queryColumn, runAll } from '../../src/storage/database.ts';
import { openDatabase } from '../../src/storage/open.ts';
import { raw, sql } from '../../src/storage/sql.ts';
import { SqliteConnection } from '../../src/storage/sqlite/connection.ts';
import { transact } from '../../src/storage/transaction.ts';
import { newApp } from '../actions/support.js';
import { sqlite } from '../support/engines.js';

const insert = (tx, value) => tx.execute(sql`INSERT INTO t (v) VALUES (${value})`);
const outcomes = async (calls) =>
  (await Promise.allSettled(calls)).map(({ status, reason }) =>
    status === 'fulfilled' ? 'ok' : (reason.code ?? reason.message),
  );

/** A busy machine would otherwise close a group early. Returns a function that moves the clock on. */
function stopClock() {
  let now = performance.now();
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  return (ms) => {
    now += ms;
  };
}

async function newTable() {
  const target = await sqlite.newTarget();
  const database = await openDatabase(target);
  onTestFinished(() => database.close());
  await transact(database, { mode: 'exclusive' }, (tx) =>
    runAll(tx, [
      raw('CREATE TABLE t (v TEXT PRIMARY KEY)'),
      raw('CREATE TABLE child (v TEXT REFERENCES t DEFERRABLE INITIALLY DEFERRED)'),
    ]),
  );
  const write = (work) => transact(database, { mode: 'write' }, work);
  return {
    target,
    database,
    write,
    add: (value) => write((tx) => insert(tx, value)),
    stored: () => queryColumn(database, raw('SELECT v FROM t ORDER BY v')),
    advance: stopClock(),
  };
}

test('writers that arrive together share a commit, and each failure takes back only its own write', async () => {
  const { write, add, stored } = await newTable();
  const commit = vi.spyOn(SqliteConnection.prototype, 'commit');
  const failing = write(async (tx) => {
    await tx.savepoint();
    await insert(tx, 'gone');
    throw new Error('stop');
  });
  expect(await outcomes([failing])).toEqual(['stop']);
  const calls = [
    write((tx) => tx.savepoint().then(() => insert(tx, 'a'))),
    write((tx) => insert(tx, 'b').then(() => insert(tx, 'a'))),
    // Its savepoint has the same name as the one that the first writer left open.
    write(async (tx) => {
      const savepoint = await tx.savepoint();
      await insert(tx, 'undone');
      await savepoint.rollBack();
    }),
    add('c'),
  ];
  expect(await outcomes(calls)).toEqual(['ok', 'SQLITE_CONSTRAINT_PRIMARYKEY', 'ok', 'ok']);
  expect(await stored()).toEqual(['a', 'c']);
  expect(commit).toHaveBeenCalledTimes(1);
});

test('queued writers wait for another process together, and a later one gets its own time', async () => {
  const { target, add } = await newTable();
  const other = new Sqlite(target).exec('BEGIN IMMEDIATE');
  onTestFinished(() => other.close());
  const tryToLock = vi.spyOn(SqliteConnection.prototype, 'tryToLock');
  const queued = outcomes([add('a'), add('b'), add('c')]);
  await vi.waitFor(() => expect(tryToLock).toHaveBeenCalled());
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + LIMITS.lockWaitMs + 1);
  const later = add('d');
  expect(await queued).toEqual(['BUSY', 'BUSY', 'BUSY']);
  other.exec('ROLLBACK');
  expect(await outcomes([later])).toEqual(['ok']);
});

test('no reader sees a write, and no refusal tells of it, before its commit', async () => {
  const { write, add, stored } = await newTable();
  const seen = await Promise.all([add('a'), add('a').catch(stored), write(stored)]);
  expect(seen.slice(1)).toEqual([['a'], []]);
});

test('a failed commit fails each writer, and one that was refused for their writes runs again', async () => {
  const { write, add, stored } = await newTable();
  const orphan = (tx) => tx.execute(raw(`INSERT INTO child VALUES ('none')`));
  const broken = 'SQLITE_CONSTRAINT_FOREIGNKEY';
  expect(await outcomes([add('a'), add('b'), add('a'), write(orphan)])).toEqual([broken, broken, 'ok', broken]);
  expect(await stored()).toEqual(['a']);
});

test('when SQLite rolls the transaction back by itself, all in it fail and no later statement is stored', async () => {
  const { write, add, stored } = await newTable();
  await write((tx) => tx.execute(raw('PRAGMA max_page_count = 200')));
  const first = add('first');
  const tooLarge = write(async (tx) => {
    await insert(tx, 'x'.repeat(1_000_000)).catch(() => {});
    await insert(tx, 'after').catch(() => {});
  });
  expect(await outcomes([first, tooLarge, add('next')])).toEqual(['STORAGE_ERROR', 'STORAGE_ERROR', 'ok']);
  expect(await stored()).toEqual(['next']);
});

test("a statement that comes after its writer's end does not join the next writer", async () => {
  const { write, stored } = await newTable();
  let stray;
  const calls = [
    write(async (tx) => {
      stray = tx;
    }),
    write(() => insert(stray, 'stray')),
  ];
  expect(await outcomes(calls)).toEqual(['ok', 'A transaction was used after its end']);
  expect(await stored()).toEqual([]);
});

test.each(['write', 'sole write', 'exclusive'])('a quick writer is answered while a %s waits', async (mode) => {
  const { database, add, stored } = await newTable();
  const quick = add('quick');
  const slow = transact(database, { mode }, async (tx) => {
    await insert(tx, 'slow');
    await quick;
    expect(await stored()).toEqual(['quick']);
  });
  await slow;
  expect(await stored()).toEqual(['quick', 'slow']);
});

test('and before the end of one that runs statements without a pause', async () => {
  const { write, add, stored, advance } = await newTable();
  let isAnswered = false;
  const quick = add('quick').then(() => {
    isAnswered = true;
  });
  const slow = write(async (tx) => {
    for (const value of ['a', 'b', 'c']) {
      await insert(tx, value);
      advance(1000);
    }
    return isAnswered;
  });
  expect(await Promise.all([quick, slow])).toEqual([undefined, true]);
  expect(await stored()).toEqual(['a', 'b', 'c', 'quick']);
});

test('a busy queue keeps savepoints in memory, but not those of a writer that goes on for long', async () => {
  const { write, add, stored, advance } = await newTable();
  const isInMemory = async (tx) => (await queryColumn(tx, raw('PRAGMA temp_store')))[0] === '2';
  expect(await write(isInMemory)).toBe(false);
  await Promise.all([add('a'), add('b')]);
  const attempts = [];
  await write(async (tx) => {
    attempts.push(await isInMemory(tx));
    await insert(tx, 'c');
    advance(1000);
    await insert(tx, 'd');
  });
  expect([attempts, await stored()]).toEqual([
    [true, false],
    ['a', 'b', 'c', 'd'],
  ]);
});

test('a writer that arrives after a slow turn of the event loop does not join a group whose time is up', async () => {
  const { write, stored, advance } = await newTable();
  const work = vi.fn((tx) => insert(tx, 'late'));
  let late;
  await write((tx) => {
    setImmediate(() => {
      advance(1000);
      late = write(work);
    });
    return insert(tx, 'first');
  });
  await late;
  expect([work.mock.calls.length, await stored()]).toEqual([1, ['first', 'late']]);
});

test('an action or a handler that acts outside does so once, after the writers before it are committed', async () => {
  const seen = [];
  const script = `create entity T.Note (Text: String); create entity T.Letter (Text: String);
    create microflow T.Post ($Letter: T.Letter) begin call java action T.Send (); end;
    alter entity T.Letter add event handler on after commit call T.Post ($currentObject);
    create microflow T.Act () begin $Note = create T.Note (Text = 'own') commit; call java action T.Send (); end;`;
  const send = () => {
    const outside = new Sqlite(app.target, { readonly: true });
    seen.push(outside.prepare('SELECT count(*) FROM t$note').pluck().get());
    outside.close();
  };
  const app = await newApp(sqlite, script, { javaActions: { 'T.Send': send } });
  // The first run loads code, and would not keep up with the create.
  await app.run('Act');
  stopClock();
  const commit = vi.spyOn(SqliteConnection.prototype, 'commit');
  await Promise.all([app.create('Note'), app.run('Act')]);
  await Promise.all([app.create('Note'), app.create('Letter')]);
  expect(seen).toEqual([0, 2, 4]);
  expect(commit).toHaveBeenCalledTimes(4);
  expect(await app.column('Letter', 'Text')).toHaveLength(1);
});

test('whatever writers do, on two connections, exactly the answered writes are stored', async () => {
  const { target, database, stored } = await newTable();
  const other = await openDatabase(target);
  onTestFinished(() => other.close());
  const writers = fc.array(
    fc.record({
      on: fc.constantFrom(0, 0, 0, 1),
      mode: fc.constantFrom('write', 'write', 'write', 'sole write'),
      value: fc.constantFrom(...'abcdefgh'),
      pause: fc.constantFrom(0, 0, 0, 0, 1, 25),
      actsOutside: fc.constantFrom(false, false, true),
      fails: fc.constantFrom(false, false, true),
    }),
    { minLength: 4, maxLength: 12 },
  );
  const property = fc.asyncProperty(writers, async (plans) => {
    await transact(database, { mode: 'write' }, (tx) => tx.execute(raw('DELETE FROM t')));
    const effects = plans.map(() => 0);
    const results = await outcomes(
      plans.map(({ on, mode, value, pause, actsOutside, fails }, n) =>
        transact([database, other][on], { mode }, async (tx) => {
          await insert(tx, `#${n}`);
          await insert(tx, value);
          if (actsOutside) {
            tx.beforeSideEffect();
            effects[n]++;
          }
          if (pause) await new Promise((resolve) => setTimeout(resolve, pause));
          if (fails) throw new Error('stop');
        }),
      ),
    );
    const kept = plans.flatMap(({ value }, n) => (results[n] === 'ok' ? [`#${n}`, value] : []));
    expect(await stored()).toEqual(kept.sort());
    for (const [n, { value, fails, actsOutside }] of plans.entries()) {
      if (results[n] === 'SQLITE_CONSTRAINT_PRIMARYKEY') expect(kept).toContain(value);
      else expect([results[n], effects[n]]).toEqual([fails ? 'stop' : 'ok', Number(actsOutside)]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});
