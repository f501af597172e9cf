import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';
import * as oracle from './rules-oracle.js';
import { replaceRows } from './rules-rows.js';
import * as writes from './writes-oracle.js';

/** All records as the owner sees them, in the oracle's form. */
async function readRows(app) {
  const pages = await Promise.all(['Team', 'Doc', 'Memo'].map((type) => app.query(type, { limit: 1000 })));
  const [teams, docs, memos] = pages.map(({ records }) => records);
  const plain =
    (type) =>
    ({ $type, $version, ...row }) => ({ ...row, type });
  const onlyDocs = docs.filter(({ $type }) => $type === 'P.Doc');
  return [...teams.map(plain('Team')), ...onlyDocs.map(plain('Doc')), ...memos.map(plain('Memo'))].sort(
    (a, b) => a.id - b.id,
  );
}

function send(user, operations) {
  if (operations.length > 1) return user.call('batch_records', { operations }).then(({ results }) => results);
  const [{ op, ...args }] = operations;
  return user.call(`${op}_record`, args).then((result) => [result]);
}

onEachEngine('access rules', (engine) => {
  test('after any record calls by random users, each written record matched one of their rules before and after', async () => {
    const app = await newApp(engine, oracle.MODEL);
    const users = [{ roles: ['A'] }, { roles: ['A', 'B'] }];
    for (const [index, user] of users.entries()) Object.assign(user, await app.user(`user${index}`, user.roles));
    const userIds = users.map(({ id }) => id);
    const revokeAll = Object.keys(oracle.MEMBERS).map((type) => `revoke all on entity P.${type} from P.A, P.B;`);
    const tally = { create: 0, update: 0, delete: 0, batch: 0, outside: 0 };
    let rows = [];

    const property = fc.asyncProperty(writes.rules, oracle.rows, writes.calls, async (rules, data, calls) => {
      await app.apply([...revokeAll, ...rules.map(writes.grantOf)].join('\n'));
      await replaceRows(app, userIds, rows, data);
      rows = await readRows(app);
      for (const { by, wishes } of calls) {
        const user = users[by];
        const world = { rows, user: user.id, rules: rules.filter(({ role }) => user.roles.includes(role)) };
        const operations = wishes.map((wish) => writes.operationOf(wish, world));
        const outcome = await send(user, operations).catch((error) => error);
        rows = await readRows(app);
        if (Array.isArray(outcome)) {
          const ids = outcome.map(({ id }) => id);
          const verdict = writes.judge(world, operations, ids);
          expect(verdict.fault, JSON.stringify(operations)).toBeUndefined();
          expect(rows).toEqual(verdict.rows);
          tally[operations.length > 1 ? 'batch' : operations[0].op]++;
          continue;
        }
        expect(outcome.code, outcome.stack).toMatch(/^(FORBIDDEN|NOT_FOUND|UNKNOWN_|VALIDATION_ERROR)/);
        expect(rows).toEqual(world.rows);
        if (operations.length > 1 || !outcome.message.includes('outside the rules')) continue;
        // A check that refused everything would be safe too.
        expect(writes.judge(world, operations, ['new'], { strict: true }).fault, JSON.stringify(operations)).toBe(
          'outside',
        );
        tally.outside++;
      }
    });
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? 7),
      numRuns: Number(process.env.RUNS ?? 30),
      endOnFailure: true,
    });
    for (const [kind, count] of Object.entries(tally)) expect(count, kind).toBeGreaterThan(10);
  }, 0);
});
