import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { newApp } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { LIST, send } from '../support/http.js';

const MODEL = `create entity P.Team (Open: Boolean);
  create entity P.Doc (Level: Integer, Note: String, Memo: String);
  create association P.Doc_Team from P.Doc to P.Team;
  create association P.Doc_User from P.Doc to System.User;
  create module role P.A; create module role P.B; create user role A (P.A);`;

// No condition reads Note or Memo, so a write of them leaves each as it was.
const xpath = fc.constantFrom(
  '[Level > 1]',
  '[Level = 1]',
  "[P.Doc_User = '[%CurrentUser%]']",
  '[P.Doc_Team/P.Team/Open]',
);
const rule = fc
  .record({
    role: fc.constantFrom('A', 'A', 'A', 'B'),
    rights: fc.subarray(['create', 'delete', 'read (Level)', 'write (Note)', 'write (Memo)'], { minLength: 1 }),
    where: fc.option(xpath, { freq: 6 }),
    check: fc.option(fc.oneof(xpath, fc.constant('none')), { freq: 2 }),
  })
  .map(({ role, rights, where, check }) => {
    const conditions = where ? `where ${where} ${check ? `with check ${check}` : ''}` : '';
    return `grant ${rights.join(', ')} on entity P.Doc to P.${role} ${conditions};`;
  });
const row = fc.record({
  Level: fc.integer({ min: 0, max: 2 }),
  isMine: fc.boolean(),
  team: fc.integer({ min: 0, max: 2 }),
});

const errorOf = (call) => call.then(() => undefined).catch((error) => error.toJSON());

onEachEngine('explain_access', (engine) => {
  test('agrees with what the record tools do, for random rules and records', async () => {
    const app = await newApp(engine, MODEL);
    const user = await app.user('ann', ['A']);
    const teams = [null, (await app.create('Team', { Open: true })).id, (await app.create('Team', { Open: false })).id];
    const seen = new Set();
    const check = async ({ Level, isMine, team }) => {
      const { id } = await app.create('Doc', { Level, Doc_User: isMine ? user.id : null, Doc_Team: teams[team] });
      const {
        may,
        rules,
        notes = [],
      } = await app.call('explain_access', { objectName: 'Doc', recordId: id, as: 'ann' });
      const { id: _, $version, ...fields } = await user.get('Doc', id).catch(() => ({}));
      expect(may.read).toEqual(Object.keys(fields));
      expect(may.read.length > 0).toBe(rules.some(({ matches, gives }) => matches && /read|write/.test(gives)));
      for (const field of ['Note', 'Memo']) {
        const error = await errorOf(user.update('Doc', id, { [field]: 'new' }));
        const needsCheck = notes.some((note) => note.includes(field));
        const said = may.write.includes(field) ? (needsCheck ? 'outside' : 'written') : 'refused';
        expect(said).toBe(error ? (error.message.includes('outside') ? 'outside' : 'refused') : 'written');
        seen.add(said);
      }
      const notCreated = await errorOf(user.create('Doc'));
      expect(may.create).toBe(!notCreated || notCreated.message.includes('outside'));
      expect(may.delete).toBe(!(await errorOf(user.delete('Doc', id))));
      seen.add(`create ${may.create}`).add(`delete ${may.delete}`);
    };
    const property = fc.asyncProperty(
      fc.array(rule, { minLength: 1, maxLength: 4 }),
      fc.array(row, { minLength: 2, maxLength: 2 }),
      async (grants, rows) => {
        await app.apply(`revoke all on entity P.Doc from P.A, P.B; ${grants.join('\n')}`);
        for (const one of rows) await check(one);
      },
    );
    const [seed, numRuns] = [Number(process.env.SEED ?? 3), Number(process.env.RUNS ?? 20)];
    const pastCheck = ['grant write (Note) on entity P.Doc to P.A where [Level = 1] with check [Level > 1];'];
    const examples = [[pastCheck, [{ Level: 1, isMine: false, team: 0 }]]];
    await fc.assert(property, { seed, numRuns, examples, endOnFailure: true });
    expect(seen.size).toBe(7);
  }, 0);
});

test('a key learns nothing of records, nor of rules without model:read, and runs no cases', async () => {
  const app = await newApp(sqlite, MODEL);
  const { id: recordId } = await app.create('Doc');
  await app.user('ann', ['A']);
  const server = await app.workspace.serveHttp({ port: 0, toolsets: ['data', 'model'] });
  onTestFinished(server.close);
  const callWith = async (scopes, tool, args) => {
    const { key } = await app.workspace.createKey('ann', { scopes });
    return (
      await send(server.url, { key, body: { ...LIST, method: 'tools/call', params: { name: tool, arguments: args } } })
    ).text;
  };
  const builder = ['model:read', 'model:write'];
  for (const [scopes, tool, args] of [
    [undefined, 'explain_access', { objectName: 'Doc' }],
    [builder, 'explain_access', { objectName: 'Doc', recordId }],
    [builder, 'explain_access', { objectName: 'Doc', as: 'ann' }],
    [builder, 'run_tests', { cases: 'expect true;' }],
  ])
    expect(await callWith(scopes, tool, args)).toMatch(/FORBIDDEN/);
});
