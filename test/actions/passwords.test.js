import { expect, test } from 'vitest';
import { onEachEngine, sqlite } from '../support/engines.js';
import { loopback, newApp } from './support.js';

/** Every password starts with "hush". */
const model = (basic = 'hush-basic') => `
create or modify entity T.Login (Password: String);
create or modify constant T.DbPassword type String(12) default 'hush-const';
create or modify microflow T.Echo ($Pwd: String) returns String begin return $Pwd; end;
create or modify microflow T.Send ($Url: String) returns String begin
  declare $OldPassword String = 'hush-declared';
  $Login = create T.Login (Password = 'hush-created');
  $Given = call microflow T.Echo (Pwd = ('hush-argument'));
  if $Url != '' then
    rest call get 'nowhere' returns nothing on error without rollback begin
      rest call post $Url header 'X-API-Key' = 'hush-header' header 'Accept' = 'text/plain'
        auth basic 'ann' password '${basic}' returns nothing;
    end error;
  end if;
  return $OldPassword + ' ' + $Login/Password + ' ' + $Given + ' ' + @T.DbPassword;
end;
create or modify microflow T.Kept () begin
  $Rows = execute database query T.Db.Rows connection (DBPassword = 'hush-kept');
end;`;

onEachEngine('a password in a microflow or a constant', (engine) => {
  test('works, and is in no text, history or reply about the model', async () => {
    const server = await loopback((_, response) => response.end());
    const app = await newApp(engine, model(), { allowOutbound: [server.host] });
    const basicSent = async () => {
      expect(await app.result('Send', { Url: server.url })).toBe('hush-declared hush-created hush-argument hush-const');
      expect(server.requests.at(-1).headers).toMatchObject({ 'x-api-key': 'hush-header', accept: 'text/plain' });
      return atob(server.requests.at(-1).headers.authorization.split(' ')[1]);
    };
    expect(await basicSent()).toBe('ann:hush-basic');

    const described = (await app.apply('describe microflow T.Send;')).results[0].mdl;
    expect(described).toMatch(/'text\/plain'.*password '\[secret T_SEND_PASSWORD_2\]'/s);
    for (const again of [model(), described]) expect((await app.apply(again)).change).toBeNull();
    const changed = await app.apply(model('hush-new'));
    expect(await basicSent()).toBe('ann:hush-new');
    await app.call('revert_change', { change: changed.change });
    expect(await basicSent()).toBe('ann:hush-basic');

    const shown = [
      changed,
      await app.call('show_change', { change: changed.change }),
      ...(await Promise.all(
        ['documents', 'revisions', 'changes'].map((table) => app.sql(`SELECT * FROM sys_${table}`)),
      )),
    ];
    expect(JSON.stringify(shown)).not.toContain('hush');
  });
});

test('a placeholder that a caller gives stays text', async () => {
  const app = await newApp(sqlite, model());
  const [mark] = /\[secret \w+\]/.exec((await app.apply('describe constant T.DbPassword;')).results[0].mdl);
  expect(await app.result('Echo', { Pwd: mark })).toBe(mark);
});

test('documents that are kept as written, and their amendments, hold no password', async () => {
  const script = `create or modify rest client M.R (Authentication: basic (Username: 'u', Password: 'hush'));
    alter rest client M.R set (Authentication: basic (Username: 'v', Password: 'hush'));
    create or modify database connection M.D password 'hush';
    create or modify configuration 'Live' DatabasePassword = 'hush';
    alter settings configuration 'Default' DatabaseUserName = 'u', DatabasePassword = 'hush';
    alter settings constant 'M.ApiKey' value 'hush' in configuration 'Default';`;
  const app = await newApp(sqlite, script);
  const stored = JSON.stringify(await app.sql('SELECT text FROM sys_revisions'));
  expect([stored.match(/\[secret /g).length, stored.includes('hush')]).toEqual([6, false]);
  expect((await app.apply(script)).change).toBeNull();
});
