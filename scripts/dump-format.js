// Writes a sample workspace in the newest stored format to test/storage/formats, for later releases to open.
// It needs a build, and the programs sqlite3 and pg_dump.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { join } from 'node:path';
import { openWorkspace } from '../dist/index.js';
import { startPostgres } from '../test/support/postgres-server.js';
import { codeFor } from '../test/support/totp.js';
import { newVisitor } from '../test/support/visitor.js';

const MODEL = `
create enumeration S.State (Open 'It''s open', Done);
create constant S.Rate type Decimal default 0.5;
/** Every type. */
create entity S.Item (
  Name: String(20) not null unique, Count: Integer, Big: Long, Price: Decimal, Paid: Boolean, Due: DateTime,
  State: S.State default Open, Number: AutoNumber default 10, Secret: HashedString, Bytes: Binary, Gone: String,
  owner: AutoOwner
) index (State, Price desc);
create entity S.Gift extends S.Item (Note: String);
create association S.Item_Parent from S.Item to S.Item on delete restrict;
create association S.Item_Viewers from S.Item to System.User type ReferenceSet;
create module role S.Buyer;
create user role Buyer (S.Buyer);
create demo user 'demo' password 'sample' (Buyer);
grant create, read *, write * on entity S.Item to S.Buyer where [System.owner = '[%CurrentUser%]'];
grant read (Name) on entity S.Gift to S.Buyer where [S.Item_Viewers = '[%CurrentUser%]'];
grant write (Count) on entity S.Gift to S.Buyer where [Count = 1] with check [Count = 2];
create user role Lead ( ModuleRoles: (S.Buyer), ManageableRoles: (Buyer) );
alter app security ( EnableGuestAccess: true, GuestUserRole: Lead );
create constant S.ApiKey type String default 'sample-secret';
create microflow S.KeyLength () returns Integer begin return length(@S.ApiKey); end;
create microflow S.Twice ($N: Integer) returns Integer begin return $N * 2; end;
create entity S.Room (Name: String(20)) index (Name);
create entity S.Visit (Day: Date, Opens: DateTime not localized) unique (Day, Visit_Room);
create association S.Visit_Room from S.Visit to S.Room not null;
create java action S.Double (N: Integer) returns Integer;
alter java action S.Double run microflow S.Twice;
create microflow S.Six () returns Integer begin $N = call java action S.Double (N = 3); return $N; end;
create view entity S.Names (Name: String(20)) as (select i.Name as Name from S.Item as i);
create page S.Start (Title: 'Start', Layout: Atlas_Core.Atlas_Default) { dynamictext greeting (Content: 'Hello') };
create entity S.Receipt extends System.FileDocument ();
create image collection S.Images (image Dot from data 'data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg"/>');
create stylesheet App $$ .late { color: red; } $$;

create entity W.Order (Log: String default '', Total: Integer default 1);
create module role W.Judge;
create user role Judge (W.Judge);
grant read * on entity W.Order to W.Judge;
create queue W.Billing (Parallelism: 2);
create microflow W.Note ($Order: W.Order, $Text: String) begin
  change $Order (Log = $Order/Log + $Text + ';') commit;
end;
create microflow W.Divide ($Order: W.Order) begin change $Order (Total = round(6 div ($Order/Total - 1))) commit; end;
create microflow W.Bill ($Order: W.Order) begin
  call microflow W.Note(Order = $Order, Text = 'billed') in queue W.Billing;
end;
create microflow W.Tick () begin log 'Tick'; end;
create scheduled event W.Nightly (Microflow: W.Tick, Repeat: Daily, Enabled: true);
create workflow W.Approval parameter $Order: W.Order begin
  call microflow W.Note(Text = 'asked');
  multi user task Vote 'Vote' targeting role Judge decide by veto 'No'
    outcomes 'Yes' { call microflow W.Note(Text = 'approved'); } 'No' { }
    boundary event non interrupting timer addDays([%CurrentDateTime%], 1) { call microflow W.Note(Text = 'reminded'); };
end workflow;
create microflow W.Place ($Order: W.Order) begin
  call workflow W.Approval($Order);
  call microflow W.Divide(Order = $Order) in queue W.Billing;
  send email (To: 'ann@example.com', Subject: 'Placed', Body: 'Thank you.');
end;
create test W.JudgesOnlyRead begin as new Judge; expect refusal create W.Order (Total = 2) commit; end;`;

const flowGiving = (value) => `function Answer({ result }) {\n  result.value = ${value}\n  return result\n}`;

const ITEM = {
  Name: 'Café',
  Count: -3,
  Big: '9007199254740993',
  Price: '-12.34',
  Paid: true,
  Due: '2026-01-31T09:30:00.123Z',
  Secret: 'sample',
  Bytes: 'AP8A',
  Gone: 'parked',
};

// The dump must hold neither the name of whoever made it nor a usable key. The hash is that of "sample-key".
os.userInfo = () => ({ username: 'owner' });
syncBuiltinESMExports();
const ANONYMISE = `UPDATE sys_keys SET prefix = 'sample',
  hash = 'c52eb868816583ec81e6cbf1506fbef628b41ddc3413886a5bc1b0a4045432ac';`;

/** A user with a second factor and a connected agent. Returns what only that user and that agent would know. */
async function addMember(workspace) {
  const [base, password, code_verifier] = ['http://localhost', 'sample password', 'v'.repeat(43)];
  await workspace.addUser('member', { roles: ['Buyer'], data: { Password: password } });
  const { request, submit, signIn } = newVisitor(base, {
    send: await workspace.createHandler({ web: true, worker: false }),
  });
  await signIn('member', password);
  const setup = await submit(await request('account'), { current: password }, { marker: 'add-second-factor' });
  const [, setupKey] = /id="setupKey">([^<]*)/.exec(setup.text);
  await submit(setup, { code: codeFor(setupKey) });

  const post = async (path, body, headers) => JSON.parse((await request(path, { method: 'POST', body, headers })).text);
  const redirect_uri = 'http://localhost/callback';
  const client = { client_name: 'Sample', redirect_uris: [redirect_uri], token_endpoint_auth_method: 'none' };
  const { client_id } = await post('oauth/register', JSON.stringify(client), { 'content-type': 'application/json' });
  const form = (fields) => new URLSearchParams({ client_id, redirect_uri, ...fields });
  const challenge = { code_challenge: hash('sha256', code_verifier, 'base64url'), code_challenge_method: 'S256' };
  const consent = await request(`oauth/authorize?${form({ response_type: 'code', ...challenge })}`);
  const code = new URL((await submit(consent, { decision: 'allow' })).to).searchParams.get('code');
  const { refresh_token } = await post('oauth/token', form({ grant_type: 'authorization_code', code, code_verifier }));
  return { password, setupKey, client_id, refresh_token };
}

/** The jobs are made then, so that none falls due by the real clock. */
const LATER = new Date('2100-01-01');

/** A failed job, a mail, a paused schedule, and an instance with a task, a vote and a timer. Returns their order. */
async function addWork(workspace) {
  workspace.setClock(LATER);
  await workspace.call('control_schedule', { name: 'W.Nightly', action: 'pause' });
  for (const name of ['ann', 'bob']) await workspace.addUser(name, { roles: ['Judge'] });
  const { id: Order } = await workspace.call('create_record', { objectName: 'Order', data: {} });
  await workspace.call('run_action', { actionName: 'W.Place', params: { Order } });
  await workspace.runJobs();
  const [{ id: taskId }] = (await workspace.call('list_tasks', {})).tasks;
  await workspace.call('complete_task', { taskId, outcome: 'Yes' }, { as: 'ann' });
  await workspace.runJobs();
  workspace.setClock();
  return Order;
}

async function fill(target) {
  const workspace = await openWorkspace(target);
  await workspace.apply(MODEL, { message: 'Start' });
  const member = await addMember(workspace);
  const Order = await addWork(workspace);
  const receipt = await workspace.call('create_record', { objectName: 'Receipt', data: { Name: 'receipt.txt' } });
  await workspace.call('put_file', { recordId: receipt.id, text: 'First' });
  await workspace.call('put_file', { recordId: receipt.id, text: 'Second' });
  const room = await workspace.call('create_record', { objectName: 'Room', data: { Name: 'Élysée' } });
  await workspace.call('create_record', { objectName: 'Room', data: { Name: 'foyer' } });
  const visit = { Day: '2026-06-01', Opens: '2026-06-01T09:00', Visit_Room: room.id };
  await workspace.call('create_record', { objectName: 'Visit', data: visit });
  const item = await workspace.call('create_record', { objectName: 'Item', data: ITEM }, { as: 'demo' });
  const gift = { Name: 'Gift', Price: 5, Note: 'Hidden', Item_Parent: item.id, Item_Viewers: [item.record.owner] };
  const { id } = await workspace.call('create_record', { objectName: 'Gift', data: gift });
  await workspace.apply('alter entity S.Item drop attribute Gone;', { confirm: true });
  await workspace.apply('update W.Order set Total = 3;', { confirm: true, message: 'Step' });
  await workspace.createKey('demo');
  await workspace.call('update_record', {
    objectName: 'Gift',
    recordId: id,
    data: { Note: 'Changed' },
    idempotencyKey: 'sample',
  });
  await workspace.call('flow-code-set', { qname: 'S.Answer', code: flowGiving(1) });
  await workspace.call('flow-code-promote', { qname: 'S.Answer' });
  await workspace.call('flow-code-set', { qname: 'S.Answer', code: flowGiving(2) });
  const content = readFileSync(new URL('../examples/gnn/cart.md', import.meta.url), 'utf8');
  await workspace.call('save_gnn_model', { name: 'Cart', content });
  await workspace.call('gx_create', { type: 'procedure', name: 'Greet', source: "msg('Olá')", confirm: true });
  // A change of the model releases a held job, so the mail is held after the last one. The bill is left waiting.
  workspace.setClock(LATER);
  await workspace.runJobs();
  await workspace.call('run_action', { actionName: 'W.Bill', params: { Order } });
  await workspace.close();
  return member;
}

// A workspace keeps the zone of the machine that makes it.
process.env.TZ = 'America/Chicago';
const run = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' });
const folder = mkdtempSync(join(os.tmpdir(), 'modelwright-format-'));
const postgres = await startPostgres();
try {
  const file = join(folder, 'sample.db');
  const members = { sqlite: await fill(file), postgres: await fill(postgres.url) };
  const format = run('sqlite3', file, `${ANONYMISE} SELECT format FROM sys_workspace`).trim();
  run('psql', postgres.url, '-c', ANONYMISE);
  const dumps = {
    sqlite: run('sqlite3', file, '.dump'),
    // Without its schema, the comment that marks that, and session settings, so that it loads into any schema.
    postgres: run('pg_dump', postgres.url, '--inserts', '--no-owner')
      .replace(/^(--|SET |COMMENT |\\|SELECT pg_catalog.set_config).*\n/gm, '')
      .replaceAll('public.', '')
      .replace(/;\n\n+/g, ';\n')
      .trimStart(),
  };
  const write = (ending, text) =>
    writeFileSync(new URL(`../test/storage/formats/${format}.${ending}`, import.meta.url), text, { flag: 'wx' });
  for (const [engine, dump] of Object.entries(dumps)) write(`${engine}.sql`, dump);
  write('json', `${JSON.stringify(members, null, 2)}\n`);
} finally {
  postgres.stop();
  rmSync(folder, { recursive: true, force: true });
}
