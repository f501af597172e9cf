import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { newApp } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { json, modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';
import { send } from '../support/http.js';

const SCOPES = ['data:read', 'data:write', 'actions:execute', 'admin'];
const NOT_MANAGED = { code: 'FORBIDDEN', hint: expect.stringContaining('manage all roles') };

const microflow = (
  name,
  body,
  annotation = '',
) => `${annotation} create microflow M.${name} ($Role: String, $User: String) begin
    retrieve $R from System.UserRole where [Name = $Role] first;
    retrieve $U from System.User where [Name = $User] first;
    ${body}
  end; grant execute on microflow M.${name} to M.Desk;`;

const CHORES = {
  SignUp: '$New = create Administration.Account (Name = $User, System.UserRoles = $R) commit;',
  Block: 'change $U (Blocked = true) commit;',
  Remove: 'delete $U;',
};

const OFFICE = `
  create module role M.Desk; create module role M.Clerk; create module role M.Boss;
  create user role Desk (M.Desk, M.Clerk); create user role Clerk (M.Clerk); create user role Boss (M.Boss);
  create user role Steward (M.Desk) manage all roles;
  grant M.Desk on Administration.Account (create, delete, write *);
  ${microflow('Give', 'change $U (System.UserRoles = $R) commit;')}
  ${Object.entries(CHORES)
    .map(([name, body]) => microflow(name, body) + microflow(`${name}AsCaller`, body, '@applyentityaccess'))
    .join('')}
  ${microflow('Enlist', 'change $R (System.UserRoles = $U); commit $U;')}
  ${microflow('Reset', "change $U (Password = 'known') commit;")}
  ${microflow('Insist', 'change $U (System.UserRoles = $R); commit $U on error continue;')}`;

/** Each user has the roles given, and `as` connects with a new admin key of one. */
async function served(engine, model, roles) {
  const app = await newApp(engine, model);
  const ids = {};
  for (const [name, own] of Object.entries(roles)) ids[name] = (await app.user(name, own)).id;
  const server = await app.workspace.serveHttp({ port: 0, toolsets: ['data', 'admin'] });
  onTestFinished(() => server.close());
  return {
    app,
    ids,
    as: async (name, scopes = SCOPES) => overHttp(server.url, (await app.workspace.createKey(name, { scopes })).key),
    works: async ({ key }) => (await send(server.url, { key })).status === 200,
    users: async () => (await app.call('list_users', {})).users,
    change: (name, data) => ({ objectName: 'Account', recordId: ids[name], data }),
  };
}

const office = (engine) =>
  served(engine, OFFICE, { desk: ['Desk'], clerk: ['Clerk'], boss: ['Boss'], steward: ['Steward'] });
const action = (name, Role, User) => ['run_action', { actionName: `M.${name}`, params: { Role, User } }];

onEachEngine('handing out roles', (engine) => {
  test('an admin gives no role that it does not manage, by any door', async () => {
    const { app, as, ids, users, change } = await office(engine);
    const flowSource = `function Promote({ input }) {
      record.update({ objectName: 'Account', recordId: '${ids.desk}', data: { UserRoles: ['Boss'] } }); }`;
    await app.call('flow-set', { name: 'M.Promote', flowSource });
    await app.apply('grant execute on flow M.Promote to M.Desk;');
    await app.update('Account', ids.clerk, { UserRoles: { add: ['Boss'] } });
    await app.update('Account', ids.clerk, { UserRoles: { remove: ['Boss'] } });
    const [{ call }] = (await app.call('query_audit', { recordId: ids.clerk })).entries;
    const [desk, before] = [await as('desk'), await users()];

    for (const attempt of [
      ['update_record', change('desk', { UserRoles: { add: ['Boss'] } })],
      ['update_record', change('desk', { UserRoles: ['Steward'] })],
      ['create_record', { objectName: 'Account', data: { Name: 'puppet', UserRoles: ['Boss'] } }],
      ['batch_records', { operations: [{ op: 'update', ...change('clerk', { UserRoles: ['Boss'] }) }] }],
      ['restore_records', { call }],
      ['create_key', { user: 'boss' }],
      action('Give', 'Boss', 'desk'),
      action('SignUpAsCaller', 'Boss', 'puppet'),
      ['run_action', { actionName: 'M.Promote' }],
    ]) {
      const { code, message } = await desk.refusal(...attempt);
      expect([code, message], JSON.stringify(attempt)).toEqual(['FORBIDDEN', expect.stringContaining('do not manage')]);
    }
    expect((await desk.refusal(...action('Enlist', 'Boss', 'desk'))).message).toContain('Only the model can');
    await desk.call(...action('Insist', 'Boss', 'desk'));
    expect(await users()).toEqual(before);
  });

  test('an admin does not change or delete a user who has such a role', async () => {
    const { app, as, ids, users, change } = await office(engine);
    const [desk, before] = [await as('desk'), await users()];
    const changes = [{ Password: 'mine' }, { Name: 'x' }, { Active: false }, { Blocked: true }, { UserRoles: [] }];
    for (const attempt of [
      ...[...changes, { UserRoles: { add: ['Clerk'] } }].map((data) => ['update_record', change('boss', data)]),
      ['delete_record', { objectName: 'Account', recordId: ids.boss }],
      action('Reset', '', 'boss'),
      action('BlockAsCaller', '', 'boss'),
      action('RemoveAsCaller', '', 'boss'),
    ]) {
      expect(await desk.refusal(...attempt), JSON.stringify(attempt)).toMatchObject(NOT_MANAGED);
    }
    expect(await users()).toEqual(before);

    const asRead = await desk.call('get_record', { objectName: 'Account', recordId: ids.boss });
    await desk.call('update_record', change('boss', { ...asRead, FullName: 'The boss' }));
    expect((await app.get('Account', ids.boss)).FullName).toBe('The boss');
  });

  test("the author's microflow adds, blocks and deletes users whom its caller does not manage", async () => {
    const { as, users } = await office(engine);
    const [plain, admin] = [await as('desk', ['actions:execute']), await as('desk')];
    for (const [agent, suffix, role] of [
      [plain, '', 'Boss'],
      [admin, 'AsCaller', 'Clerk'],
    ]) {
      const states = [];
      for (const chore of Object.keys(CHORES)) {
        await agent.call(...action(chore + suffix, role, 'new'));
        states.push((await users()).find(({ name }) => name === 'new'));
      }
      expect(states).toMatchObject([{ roles: [role], enabled: true }, { enabled: false }, undefined]);
    }
    expect((await plain.refusal(...action('Give', 'Clerk', 'desk'))).message).toContain('admin scope');
  });

  test("an event handler gives the role that its author chose, and does not pass the caller's own write", async () => {
    const { app, as, ids, users, change } = await office(engine);
    await app.apply(`
      create microflow M.Welcome ($A: Administration.Account) returns Boolean begin
        if $A/FullName = 'Heir' then
          retrieve $R from System.UserRole where [Name = 'Boss'] first; change $A (System.UserRoles = $R);
        end if;
        return true;
      end;
      create microflow M.Agree () returns Boolean begin return true; end;
      alter entity Administration.Account add event handler on before commit call M.Welcome raise error;
      alter entity Administration.Account add event handler on before delete call M.Agree raise error;`);
    const desk = await as('desk');
    await desk.call('create_record', { objectName: 'Account', data: { Name: 'heir', FullName: 'Heir' } });
    const before = await users();
    expect(before.find(({ name }) => name === 'heir').roles).toEqual(['Boss']);
    for (const attempt of [
      ['create_record', { objectName: 'Account', data: { Name: 'puppet', UserRoles: ['Boss'] } }],
      ['update_record', change('desk', { UserRoles: { add: ['Boss'] } })],
      ['update_record', change('boss', { Blocked: true })],
      ['delete_record', { objectName: 'Account', recordId: ids.boss }],
    ]) {
      expect(await desk.refusal(...attempt), JSON.stringify(attempt)).toMatchObject(NOT_MANAGED);
    }
    expect(await users()).toEqual(before);
  });

  test('a key for another user works only while its maker could make it', async () => {
    const { app, as, ids, works } = await office(engine);
    const key = await (await as('desk')).call('create_key', { user: 'clerk' });
    const states = [await works(key)];
    for (const [name, roles] of [
      ['clerk', ['Clerk', 'Boss']],
      ['clerk', ['Clerk']],
      ['desk', []],
      ['desk', ['Desk']],
    ]) {
      await app.update('Account', ids[name], { UserRoles: roles });
      states.push(await works(key));
    }
    expect(states).toEqual([true, false, true, false, true]);
    expect((await app.apply('alter user role Clerk add module roles (M.Boss);')).plan).toContain('Suspended 1 key');
    expect(await works(key)).toBe(false);
  });

  const TENANTS = `
    create entity M.Org (Name: String); create association M.Account_Org from Administration.Account to M.Org;
    create entity M.Invoice (Total: Decimal); create association M.Invoice_Org from M.Invoice to M.Org;
    create module role M.Member; create module role M.Admin;
    create user role Member (M.Member); create user role Admin (M.Member, M.Admin);
    grant M.Member on M.Invoice (read *) where [M.Invoice_Org/M.Org/M.Account_Org = '[%CurrentUser%]'];
    grant M.Admin on Administration.Account (write *) where [M.Account_Org/M.Org/M.Account_Org = '[%CurrentUser%]'];`;

  test("an admin acts as a user with records of its own only if the model says so, and never as another tenant's", async () => {
    const { app, as, ids, works, change } = await served(engine, TENANTS, {
      ann: ['Admin'],
      al: ['Member'],
      bo: ['Member'],
    });
    const [ours, theirs] = [await app.create('Org'), await app.create('Org')];
    for (const name of ['ann', 'al', 'bo'])
      await app.update('Account', ids[name], { Account_Org: (name === 'bo' ? theirs : ours).id });
    const [ann, foreign] = [await as('ann'), await app.workspace.createKey('bo')];
    expect(await ann.refusal('create_key', { user: 'al' })).toMatchObject(NOT_MANAGED);
    expect(await ann.refusal('update_record', change('al', { Password: 'mine' }))).toMatchObject(NOT_MANAGED);

    await app.apply(
      'create or modify user role Admin ( ModuleRoles: (M.Member, M.Admin), ManageableRoles: (Member) );',
    );
    await ann.call('update_record', change('al', { Password: 'new' }));
    const key = await ann.call('create_key', { user: 'al' });
    expect(await ann.refusal('create_key', { user: 'bo' })).toMatchObject({ code: 'NOT_FOUND' });
    expect(await ann.refusal('revoke_key', { id: foreign.id })).toMatchObject({ code: 'NOT_FOUND' });
    expect((await ann.call('list_users')).users.map(({ name }) => name)).toEqual(['al', 'ann']);
    expect((await ann.call('list_keys')).keys.map(({ user }) => user).sort()).toEqual(['al', 'ann']);
    expect(await works(key)).toBe(true);
    await app.update('Account', ids.al, { Account_Org: theirs.id });
    expect(await works(key)).toBe(false);
  });
});

test('without a manage clause a role hands out those that add nothing to it, and with one exactly those named', async () => {
  const { app, as, change } = await office(sqlite);
  await app.apply(`create user role Auditor; create entity M.Secret (owner: AutoOwner);
    grant M.Clerk on M.Secret (read *) where [System.owner/System.User/System.UserRoles = '[%UserRole_Auditor%]'];`);
  const given = async (agent) => {
    const accepted = [];
    for (const role of ['Auditor', 'Boss', 'Clerk', 'Desk', 'Steward']) {
      const data = { Name: crypto.randomUUID(), UserRoles: [role] };
      const { isError } = await agent.client.callTool({
        name: 'create_record',
        arguments: { objectName: 'Account', data },
      });
      if (!isError) accepted.push(role);
    }
    return accepted.join();
  };
  const desk = await as('desk');
  expect(await given(desk)).toBe('Clerk,Desk');
  expect(await given(await as('steward'))).toBe('Auditor,Boss,Clerk,Desk,Steward');
  await desk.call('update_record', change('clerk', { Password: 'new', Blocked: true }));

  const { access } = await app.apply(
    'create or modify user role Desk ( ModuleRoles: (M.Desk, M.Clerk), ManageableRoles: (Boss) );',
  );
  expect(access).toEqual(['The user role Desk gains the right to manage the user role Boss']);
  expect(await given(desk)).toBe('Boss');
  await app.apply('rename user role Boss to Chief;');
  expect((await app.mdl('describe user role Desk;'))[0]).toContain('ManageableRoles: (Chief)');
});

const SMALL = `create module role M.Desk; create module role M.Clerk; create module role M.Other;
  create user role Desk (M.Desk, M.Clerk); create user role Clerk (M.Clerk); create user role Other (M.Other);
  create entity M.Doc (Title: String, IsCurrentUser: Boolean, owner: AutoOwner);
  create microflow M.Mine () returns Boolean begin return $currentUser/Name = 'clerk'; end;`;
const granted = (body) => `create microflow M.Run () begin ${body} end; grant execute on microflow M.Run to M.Clerk;`;
const rule = (rest) => `grant M.Clerk on M.Doc (read *, write *) ${rest};`;
const ifCaller = (xpath) =>
  granted(`retrieve $All from System.User where ${xpath};`).replace('to M.Clerk', 'to M.Desk');
const OWNERS_ROLES = 'System.owner/System.User/System.UserRoles';
const ON_COMMIT = 'alter entity M.Doc add event handler on before commit call M.Mine raise error;';

test.each([
  ['a microflow that the role cannot reach asks who calls', granted(''), 'active'],
  ['a rule has a name that looks like a token', rule("where [IsCurrentUser or Title = 'UserRoles']"), 'active'],
  ['a rule asks for another role', rule(`where [${OWNERS_ROLES} = '[%UserRole_Other%]']`), 'active'],
  ['a microflow asks for another role', ifCaller("[System.UserRoles = '[%UserRole_Other%]']"), 'active'],
  [
    'a sign-up gives the role',
    granted(`retrieve $R from System.UserRole where [id = '[%UserRole_Clerk%]'] first;
      $U = create System.User (Name = 'x', System.UserRoles = $R);`),
    'active',
  ],
  [
    'the maker sees only its own account',
    "grant M.Desk on Administration.Account (read *) where [id = '[%CurrentUser%]'];",
    'active',
  ],
  ['a handler that the role cannot set off asks who calls', `grant M.Clerk on M.Doc (read *); ${ON_COMMIT}`, 'active'],
  ['a handler asks who calls', rule('') + ON_COMMIT, 'suspended'],
  ['a called microflow asks who calls', granted('$Is = call microflow M.Mine();'), 'suspended'],
  [
    'the handler of what a microflow commits asks who calls',
    granted('$D = create M.Doc () commit;') + ON_COMMIT,
    'suspended',
  ],
  [
    'a calculated attribute asks who calls',
    'alter entity M.Doc add attribute IsMine: Boolean calculated by M.Mine; grant M.Clerk on M.Doc (read *);',
    'suspended',
  ],
  ['a check asks who calls', rule("where [Title != empty] with check [System.owner = '[%CurrentUser%]']"), 'suspended'],
  [
    'a rule asks for one role by token and for this one by name',
    rule(`where [${OWNERS_ROLES} = '[%UserRole_Other%]' or ${OWNERS_ROLES}/System.UserRole/Name = 'Clerk']`),
    'suspended',
  ],
  ['a microflow asks for the role by name', ifCaller("[System.UserRoles/System.UserRole/Name = 'Clerk']"), 'suspended'],
])("where %s, an admin's key for a user of a lesser role is as it should be", async (_, script, status) => {
  const { app, as } = await served(sqlite, SMALL, { desk: ['Desk'], clerk: ['Clerk'] });
  const desk = await as('desk');
  const { id } = await desk.call('create_key', { user: 'clerk' });
  await app.apply(script);
  expect((await app.call('list_keys', {})).keys.find((key) => key.id === id).status).toBe(status);
});

test('a key that a flow would let act as its user is suspended, and the owner learns why and what to do', async () => {
  const { app, as, works } = await served(sqlite, SMALL, { desk: ['Desk'], clerk: ['Clerk'] });
  const key = await (await as('desk')).call('create_key', { user: 'clerk' });
  await app.call('flow-set', { name: 'M.Who', flowSource: 'function Who({ result }) { result.name = request.user; }' });
  await app.apply('grant execute on flow M.Who to M.Clerk;');
  expect((await modelwright(['-p', app.target, 'key', 'list'])).stdout).toMatch(
    new RegExp(`${key.id} is suspended.*ManageableRoles`),
  );
  expect(JSON.stringify(await json(app.target, 'doctor'))).toMatch(new RegExp(`suspended[^;]*${key.id}`));
  await app.apply('create or modify user role Desk ( ModuleRoles: (M.Desk, M.Clerk), ManageableRoles: (Clerk) );');
  expect(await works(key)).toBe(true);
});

test('a load as a user adds no user and gives no role', async () => {
  const { app, ids, users } = await office(sqlite);
  await app.apply('grant M.Desk on System.UserRole (read *);');
  const [before, file] = [await users(), join(scratchFolder(), 'users.jsonl')];
  for (const [row, ...flags] of [
    [{ Name: 'puppet', UserRoles: ['Boss'] }],
    [{ id: ids.desk, UserRoles: ['Boss'] }, '--update'],
  ]) {
    writeFileSync(file, JSON.stringify(row));
    const { status, stderr } = await modelwright(['-p', app.target, 'load', 'Account', file, '--as', 'desk', ...flags]);
    expect([status, stderr]).toEqual([1, expect.stringContaining('admin scope')]);
  }
  expect(await users()).toEqual(before);
});
