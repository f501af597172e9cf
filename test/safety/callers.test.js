import { expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { createDispatcher } from '../../src/app/table.ts';
import { SCOPES } from '../../src/common/scopes.ts';
import { GUEST, SYSTEM } from '../../src/core/caller.ts';
import { createKey, listKeys, revokeKey } from '../../src/identity/index.ts';
import { Script } from '../../src/mdl/script/script.ts';
import { Source } from '../../src/mdl/source.ts';
import { newApp } from '../actions/support.js';
import { refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';

const MODEL = `
create module role T.Public;
create user role Visitor (T.Public) manage all roles;
create entity T.Note (Text: String(20), Open: Boolean, owner: AutoOwner);
create entity T.Claim (Text: String(20));
create association T.Claim_User from T.Claim to System.User;
grant T.Public on T.Note (create, read *, write *) where '[Open = true or System.owner = ''[%CurrentUser%]'']';
create microflow T.Mine () returns Integer begin
  retrieve $Mine from T.Claim where [T.Claim_User = $currentUser];
  retrieve $All from T.Claim;
  $Same = filter($All, $currentObject/T.Claim_User = $currentUser);
  $Found = count($Mine);
  $Equal = count($Same);
  $New = create T.Claim (Text = 'new', Claim_User = $currentUser) commit;
  return $Found + $Equal;
end;
grant execute on microflow T.Mine to T.Public;`;
const ADMIT = 'alter app security ( EnableGuestAccess: true, GuestUserRole: Visitor );';

async function setUp(engine, { admit = true } = {}) {
  const app = await newApp(engine, MODEL);
  if (admit) await app.workspace.apply(ADMIT, { confirm: true });
  const runtime = await openRuntime(app.target);
  onTestFinished(() => runtime.close());
  const dispatcher = createDispatcher();
  const as = (caller) => (tool, args) => dispatcher.call(tool, args, { runtime, caller });
  return { app, runtime, guest: as(GUEST), system: as(SYSTEM) };
}

const texts = async (call, objectName) =>
  (await call('query_records', { objectName })).records.map((record) => record.Text);

onEachEngine('a guest', (engine) => {
  test('has no rights unless the model names a guest role', async () => {
    const { app, guest } = await setUp(engine, { admit: false });
    const seen = async () => [(await guest('list_objects')).totalCount, (await guest('list_actions')).actions.length];
    expect(await seen()).toEqual([0, 0]);
    await app.workspace.apply(ADMIT, { confirm: true });
    expect(await seen()).toEqual([1, 1]);
    await app.apply('alter app security ( EnableGuestAccess: false );');
    expect(await seen()).toEqual([0, 0]);
  });

  test('does not own the records that have no owner', async () => {
    const { app, guest } = await setUp(engine);
    await app.create('Note', { Text: 'open', Open: true });
    await app.create('Note', { Text: 'closed' });
    expect(await texts(guest, 'Note')).toEqual(['open']);
    const closed = guest('create_record', { objectName: 'Note', data: { Text: 'mine' } });
    expect((await refusal(closed)).code).toBe('FORBIDDEN');
  });

  test.each(["T.Claim_User != ''[%CurrentUser%]''", "not(T.Claim_User = ''[%CurrentUser%]'')"])(
    'gets nothing from the rule [%s], which a user with the same role does',
    async (xpath) => {
      const { app, guest } = await setUp(engine);
      await app.workspace.apply(`grant T.Public on T.Claim (read *) where '[${xpath}]';`, { confirm: true });
      await app.create('Claim', { Text: 'claim' });
      expect(await (await app.user('ann', ['Visitor'])).column('Claim', 'Text')).toEqual(['claim']);
      expect((await refusal(texts(guest, 'Claim'))).code).toBe('UNKNOWN_OBJECT');
    },
  );

  test('is equal to no empty reference in a microflow, and is not stored as a user', async () => {
    const { app, guest } = await setUp(engine);
    await app.create('Claim', { Text: 'nobody' });
    expect((await guest('run_action', { actionName: 'Mine' })).result).toBe(0);
    expect(await app.column('Claim', 'Claim_User')).toEqual([null, null]);
    expect(await app.column('System.User', 'id')).toEqual([]);
    const { entries } = await app.call('query_audit', { author: '(guest)' });
    expect(entries).toHaveLength(1);
  });

  test("cannot use an idempotency key, which would give it another caller's reply", async () => {
    const { app, guest } = await setUp(engine);
    const args = { objectName: 'Note', data: { Open: true }, idempotencyKey: 'the-same-key' };
    await app.call('create_record', args);
    expect((await refusal(guest('create_record', args))).code).toBe('FORBIDDEN');
  });
});

onEachEngine('the system', (engine) => {
  test('passes every rule, owns nothing, and is named in the audit trail and the history', async () => {
    const { app, runtime, system } = await setUp(engine, { admit: false });
    const { record } = await system('create_record', { objectName: 'Note', data: { Text: 'seed' } });
    expect([record.owner, await texts(system, 'Note')]).toEqual([null, ['seed']]);
    expect((await app.call('query_audit', { objectName: 'Note' })).entries).toMatchObject([{ author: '(system)' }]);
    const { change } = await runtime.apply(SYSTEM, new Script([new Source('create entity T.More (N: Integer);')]));
    expect(await app.call('show_change', { change })).toMatchObject({ author: '(system)' });
  });

  test('runs the after-startup microflow', async () => {
    const app = await newApp(
      engine,
      `create entity T.Seed (N: Integer);
      create microflow T.Boot () begin $Seed = create T.Seed commit; end;
      alter settings runtime ( AfterStartupMicroflow: 'T.Boot' );`,
    );
    await app.workspace.createHandler();
    expect((await app.call('query_audit', { objectName: 'Seed' })).entries).toMatchObject([{ author: '(system)' }]);
  });
});

test.each([GUEST, { ...GUEST, scopes: SCOPES }, SYSTEM])(
  '$name neither makes, sees nor revokes keys',
  async (caller) => {
    const { app, runtime } = await setUp(sqlite);
    await app.user('ann', ['Visitor']);
    const { id } = await app.workspace.createKey('ann');
    const making = runtime.write(caller, (session) => createKey(session, { user: 'ann' }));
    expect((await refusal(making)).code).toBe('FORBIDDEN');
    expect(await runtime.read(caller, listKeys)).toEqual([]);
    expect((await refusal(runtime.write(caller, (session) => revokeKey(session, id)))).code).toBe('NOT_FOUND');
  },
);

test('the guest role is checked, widens access, and follows a rename', async () => {
  const app = await newApp(sqlite, MODEL);
  const why = async (script) => JSON.stringify(await refusal(app.workspace.apply(script, { confirm: true })));
  expect(await why(ADMIT.replace('Visitor', 'Visiter'))).toContain('Visitor');
  expect(await why('alter app security ( EnableGuestAccess: true );')).toContain('GuestUserRole');
  expect(await why(ADMIT.replace('true', 'false'))).toContain('needs both');
  expect(JSON.stringify(await app.workspace.apply(ADMIT, { confirm: true }))).toContain(
    'Every guest gains the user role Visitor',
  );
  await app.apply('rename user role Visitor to Stranger; alter app security level production;');
  expect((await app.apply('show project security;')).results[0].rows).toMatchObject([{ GuestUserRole: 'Stranger' }]);
  expect(await why('drop user role Stranger;')).toContain('Stranger');
});
