// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the sources of flows.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { loopback, newApp } from '../actions/support.js';
import { refusal } from '../support/app.js';
import { overStdio } from '../support/clients.js';
import { json, modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';

// Every credential here starts with "hush".

const MODEL = `
create or modify constant T.StripeApiKey type String default 'hush-stripe';
create or modify constant T.AccessToken type String default 'hush-access';
create or modify constant T.Feed type String default 'https://ann:hush-address@example.com/feed';
create or modify constant T.TokenLifetime type String default '3600';
create or modify entity T.Settings (ApiKey: String default 'hush-default');
create or modify microflow T.Send ($Url: String) returns String begin
  call rest service get $Url + '/?api_key=hush-query' header 'Authorization' = 'Bearer ' + 'hush-bearer'
    header 'X-Stripe' = @T.StripeApiKey returns nothing;
  return @T.Feed;
end;
create or modify rest client T.Crm (BaseUrl: 'https://example.com', Authentication: basic (Username: 'ann', Password: 'hush-client'));`;

const FLOW = `const _flow = { config: { apiKey: "hush-config" } }

function Fetch({ input, config }) {
  http.get({ url: input.url, headers: { "X-Key": config.apiKey, Authorization: "Bearer hush-flow", "X-Note": input.note } })
}
`;

const credentialsIn = (text) => [...new Set(text.match(/hush-[a-z]+(-\d)?/g))].sort();

/** In the bytes of every file under the folder. */
const credentialsUnder = (folder) =>
  credentialsIn(
    readdirSync(folder, { recursive: true })
      .map((name) => join(folder, name))
      .flatMap((path) => (statSync(path).isFile() ? [readFileSync(path, 'latin1')] : []))
      .join('\n'),
  );

async function copyOf(target, command) {
  const copy = join(scratchFolder(), 'copy');
  await json(target, command, copy);
  return { copy, holds: credentialsUnder(dirname(copy)) };
}

async function ofFormat2(engine, edit = (dump) => dump) {
  const target = await engine.newTarget();
  const dump = [`storage/formats/2.${engine === sqlite ? 'sqlite' : 'postgres'}`, 'safety/format-2-credentials']
    .map((name) => readFileSync(`test/${name}.sql`, 'utf8'))
    .join('\n');
  if (engine === sqlite) new Sqlite(target).exec(edit(dump)).close();
  else {
    const client = new pg.Client(target);
    await client.connect();
    await client.query(edit(dump)).finally(() => client.end());
  }
  return target;
}

const secret = (target, args, options) => modelwright(['-p', target, 'secret', ...args], options);

async function served(engine, script = MODEL) {
  const server = await loopback((request, response) => response.end(JSON.stringify(request.headers)));
  const logged = [];
  const app = await newApp(engine, script, { allowOutbound: ['127.0.0.1'], log: (entry) => logged.push(entry) });
  const send = async (action = 'Send', params = { Url: server.url }) => {
    await app.run(action, params);
    return server.requests.at(-1);
  };
  return { app, server, send, logged };
}

onEachEngine('credentials', (engine) => {
  test('work, reach no export or clone, and are erased by a purge once nothing uses them', async () => {
    const { app, send, server } = await served(engine);
    await app.call('flow-set', { name: 'T.Fetch', flowSource: FLOW });
    await app.call('flow-code-set', { qname: 'T.Fetch', code: FLOW.replace('hush-flow', 'hush-draft') });
    expect(await send()).toMatchObject({
      url: '/?api_key=hush-query',
      headers: { authorization: 'Bearer hush-bearer', 'x-stripe': 'hush-stripe' },
    });
    const note = '[secret T_STRIPEAPIKEY]';
    expect((await send('Fetch', { url: server.url, note })).headers).toMatchObject({
      authorization: 'Bearer hush-flow',
      'x-key': 'hush-config',
      'x-note': note,
    });
    const [exported, clone, backup] = await Promise.all(
      ['export', 'clone', 'backup'].map((one) => copyOf(app.target, one)),
    );
    expect([exported.holds, clone.holds]).toEqual([[], []]);
    expect(backup.holds).toHaveLength(10);
    expect(readFileSync(join(exported.copy, 'mdl/T/constant/TokenLifetime.mdl'), 'utf8')).toContain("'3600'");
    expect((await json(app.target, 'import', exported.copy)).change).toBeNull();

    await app.apply(`drop microflow T.Send; drop constant T.Feed; drop constant T.AccessToken; drop rest client T.Crm;
      create or modify constant T.StripeApiKey type String default 'hush-newer';`);
    await json(app.target, 'purge', '--confirm');
    const left = engine === sqlite ? credentialsUnder(dirname(app.target)) : (await copyOf(app.target, 'backup')).holds;
    expect(left).toEqual(['hush-config', 'hush-default', 'hush-draft', 'hush-flow', 'hush-newer']);
  });

  test('are set from the command line, for every server from its next call', async () => {
    const { app, send, server } = await served(engine);
    const set = await secret(app.target, ['set', 'T.StripeApiKey', '--json'], { input: 'hush-rotated\r\n' });
    expect(JSON.parse(set.stdout).plan).toEqual(['Modified secret: T_STRIPEAPIKEY']);
    expect((await send()).headers['x-stripe']).toBe('hush-rotated');
    await app.call('revert_change', { change: JSON.parse(set.stdout).change });
    expect((await send()).headers['x-stripe']).toBe('hush-stripe');

    const removed = await secret(app.target, ['remove', 'T_STRIPEAPIKEY']);
    expect(removed.stderr).toContain('still used by constant T.StripeApiKey');
    const sent = server.requests.length;
    expect((await refusal(send())).message).toContain('The secret T_STRIPEAPIKEY is not set.');
    expect(server.requests).toHaveLength(sent);
    if (engine === sqlite) expect(credentialsUnder(dirname(app.target)).join()).not.toMatch(/stripe|rotated/);

    const listed = await secret(app.target, ['list', '--json'], {
      env: { MODELWRIGHT_SECRET_T_ACCESSTOKEN: 'hush-env' },
    });
    expect(JSON.parse(listed.stdout)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ name: 'T_ACCESSTOKEN', status: 'overridden' }),
        expect.objectContaining({ name: 'T_SEND_AUTHORIZATION', status: 'set', usedBy: ['microflow T.Send'] }),
        expect.objectContaining({ name: 'T_STRIPEAPIKEY', status: 'unset' }),
      ]),
    );
    expect(credentialsIn(JSON.stringify([set, removed, listed]))).toEqual([]);
  });

  test("that the owner has set are not replaced by a script's or a flow's", async () => {
    const { app, send, server } = await served(engine);
    await app.call('flow-set', { name: 'T.Fetch', flowSource: FLOW });
    for (const name of ['T_STRIPEAPIKEY', 'T_SEND_AUTHORIZATION', 'T_FETCH_AUTHORIZATION'])
      await secret(app.target, ['set', name], { input: 'hush-live' });
    const again = await app.apply(MODEL);
    expect([again.change, again.warnings.filter(({ code }) => code === 'secret').length]).toEqual([null, 2]);
    const saved = await app.call('flow-set', { name: 'T.Fetch', flowSource: FLOW });
    expect(JSON.stringify(saved.warnings)).toContain('T_FETCH_AUTHORIZATION keeps the value that the owner set');
    expect((await send('Fetch', { url: server.url })).headers.authorization).toBe('Bearer hush-live');
    const first = "call rest service get $Url header 'Authorization' = 'Bearer hush-other' returns nothing;";
    await app.apply(MODEL.replace('begin', `begin ${first}`));
    expect((await send()).headers).toMatchObject({ authorization: 'Bearer hush-live', 'x-stripe': 'hush-live' });
    expect(server.requests.at(-2).headers.authorization).toBe('Bearer hush-other');
  });

  test('that an earlier release left in text and history go on working, and leave both', async () => {
    const target = await ofFormat2(engine);
    expect([(await copyOf(target, 'export')).holds, (await copyOf(target, 'clone')).holds]).toEqual([[], []]);

    const server = await loopback((_, response) => response.end());
    const workspace = await openWorkspace(target, { allowOutbound: [server.host] });
    onTestFinished(() => workspace.close());
    const used = async (actionName, params) => {
      const { result } = await workspace.call('run_action', { actionName, params });
      const request = server.requests.at(-1);
      const basic = actionName === 'Old.Send' ? atob(request.headers.authorization.slice(6)) : '';
      return credentialsIn(JSON.stringify([result, request, basic]));
    };
    const send = () => used('Old.Send', { Url: server.url });
    expect(await send()).toEqual(['hush-basic-2', 'hush-bearer', 'hush-marked', 'hush-query', 'hush-second']);
    expect(await used('Old.Fetch', { url: server.url })).toEqual(['hush-config', 'hush-flow']);
    const { changes } = await workspace.call('list_changes', { name: 'Old.StripeApiKey' });
    await workspace.call('revert_change', { change: changes[0].change });
    expect(await send()).toEqual(['hush-basic-1', 'hush-bearer', 'hush-first', 'hush-marked', 'hush-query']);

    await workspace.apply('drop module Old;', { confirm: true });
    await json(target, 'purge', '--confirm');
    const left = engine === sqlite ? credentialsUnder(dirname(target)) : (await copyOf(target, 'backup')).holds;
    expect(left).toEqual(['hush-config', 'hush-draft', 'hush-flow']);
  });

  test('that an earlier release took, though they are blank or very long, do not keep its workspace shut', async () => {
    const edit = (dump) =>
      dump.replace(/hush-(basic-2|marked)/g, ' ').replace("''hush-first", `''${'x'.repeat(2 ** 20 + 1)}`);
    const server = await loopback((_, response) => response.end());
    const workspace = await openWorkspace(await ofFormat2(engine, edit), { allowOutbound: [server.host] });
    onTestFinished(() => workspace.close());
    const { result } = await workspace.call('run_action', { actionName: 'Old.Send', params: { Url: server.url } });
    expect([result, server.requests[0].headers.authorization]).toEqual(['hush-second  ', `Basic ${btoa('ann: ')}`]);
  });
});

test('the plan names what was moved, and applying the script or its description again changes nothing', async () => {
  const app = await newApp(sqlite, 'create module T;');
  const applied = await app.workspace.apply(`mdl 1; ${MODEL} describe module T with all;`, {
    message: 'Use hush-stripe',
  });
  expect(applied.plan).toContain('Created secret: T_SEND_AUTHORIZATION (moved out of microflow T.Send)');
  expect(credentialsIn(JSON.stringify([applied, await app.call('list_changes')]))).toEqual([]);
  for (const again of [MODEL, applied.results[0].mdl]) expect((await app.apply(again)).change).toBeNull();
  expect((await app.create('Settings')).ApiKey).toBe('hush-default');
  await app.apply("alter entity T.Settings add attribute Password: String default 'hush-added';");
  expect(await app.column('Settings', 'Password')).toEqual(['hush-added']);
  const audit = await app.call('query_audit', { objectName: 'Settings' });
  expect(audit.entries[0].after.ApiKey).toBe('[secret]');
});

test('another workspace says which secrets to set, and runs once they are', async () => {
  const [{ app, send }, source] = [await served(sqlite, 'create module T;'), await newApp(sqlite, MODEL)];
  const { warnings } = await json(app.target, 'import', (await copyOf(source.target, 'export')).copy);
  expect(
    warnings
      .filter(({ code }) => code === 'secret-not-set')
      .map(({ message }) => message.split(' ')[2])
      .sort(),
  ).toEqual([
    'T_ACCESSTOKEN',
    'T_CRM_PASSWORD',
    'T_FEED_PASSWORD',
    'T_SEND_API_KEY',
    'T_SEND_AUTHORIZATION',
    'T_SETTINGS_APIKEY',
    'T_STRIPEAPIKEY',
  ]);
  const file = join(scratchFolder(), 'key.txt');
  writeFileSync(file, '\uFEFFhush-file\n');
  expect((await secret(app.target, ['set', 'T_SEND_AUTHORIZATION', '--file', file])).status).toBe(0);
  for (const name of ['SEND_API_KEY', 'FEED_PASSWORD', 'STRIPEAPIKEY'])
    vi.stubEnv(`MODELWRIGHT_SECRET_T_${name}`, 'hush-env');
  expect((await send()).headers).toMatchObject({ authorization: 'Bearer hush-file', 'x-stripe': 'hush-env' });
});

test('a value is refused on the command line, and when it is empty', async () => {
  const app = await newApp(sqlite, MODEL);
  const [typed, empty, plain] = await Promise.all([
    secret(app.target, ['set', 'A', 'hush-typed']),
    secret(app.target, ['set', 'A'], { input: '\n' }),
    secret(app.target, ['set', 'T.TokenLifetime'], { input: 'hush-plain' }),
  ]);
  expect([typed.status, empty.status, plain.status]).toEqual([2, 1, 1]);
  expect(plain.stderr).toContain('MODELWRIGHT_CONSTANT_T_TOKENLIFETIME');
  expect(credentialsIn(typed.stderr + plain.stderr)).toEqual([]);
});

test('a secret keeps its name through a rename, and a new element of the old name gets its own', async () => {
  const read = (name) => `create or modify microflow T.Read () returns String begin return @T.${name}; end;`;
  const app = await newApp(sqlite, `create constant T.ApiKey type String default 'hush-one'; ${read('ApiKey')}`);
  await app.apply('rename constant T.ApiKey to OldApiKey;');
  expect((await app.apply("create or modify constant T.OldApiKey type String default 'hush-one';")).change).toBeNull();
  const { plan } = await app.apply("create constant T.ApiKey type String default 'hush-two';");
  expect(plan).toContain('Created secret: T_APIKEY_2 (moved out of constant T.ApiKey)');
  expect(await app.result('Read')).toBe('hush-one');
  const dropped = await app.apply('drop microflow T.Read; drop constant T.OldApiKey;');
  await app.call('revert_change', { change: dropped.change });
  expect(await app.result('Read')).toBe('hush-one');
});

test("a draft's credential is tried without touching the saved flow's, and takes its name when it is saved", async () => {
  const { app, server, send } = await served(sqlite, 'create module T;');
  const input = { url: server.url };
  await app.call('flow-set', { name: 'T.Fetch', flowSource: FLOW });
  await app.call('flow-code-set', { qname: 'T.Fetch', code: FLOW.replace('hush-flow', 'hush-draft') });
  expect((await app.call('flow-code-get', { qname: 'T.Fetch' })).code).not.toContain('hush');
  await app.call('flow-code-run', { qname: 'T.Fetch', input });
  expect(server.requests.at(-1).headers.authorization).toBe('Bearer hush-draft');
  expect((await send('Fetch', input)).headers.authorization).toBe('Bearer hush-flow');
  const promoted = await app.call('flow-code-promote', { qname: 'T.Fetch' });
  expect(promoted.secrets).toEqual(['Modified secret: T_FETCH_AUTHORIZATION (moved out of flow T.Fetch)']);
  expect((await send('Fetch', input)).headers.authorization).toBe('Bearer hush-draft');
});

test("a credential in an object's key is moved, and is there again when the flow runs", async () => {
  const app = await newApp(sqlite, 'create module T;');
  const code = `function F({ input }) {
    const names = { "https://ann:hush-key@example.com": "first" }
    return { name: names[input.address] }
  }`;
  await app.call('flow-code-set', { qname: 'T.F', code });
  expect((await app.call('flow-code-get', { qname: 'T.F' })).code).not.toContain('hush');
  const input = { address: 'https://ann:hush-key@example.com' };
  expect((await app.call('flow-code-run', { qname: 'T.F', input })).result).toEqual({ name: 'first' });
});

test("a module's settings, a file and a JavaScript block keep working without their credentials", async () => {
  const app = await newApp(sqlite, 'create module T;');
  const file = (path, content) => app.call('flow-resource-patch', { project: 'T', path: `libs/flow/${path}`, content });
  await file('engine.yaml', 'config:\n  crm:\n    password: hush-yaml\n');
  await file('resources/login.json', '{ "apiKey": "hush-json" }');
  await file('resources/login.xml', '<Login><Password>hush-xml</Password></Login>\n');
  const code = `const _meta = { description: "Signs" }\n\nfunction run(ctx, node) {\n  const clientSecret = 'hush-script "\\'$'\n  return clientSecret\n}\n`;
  await app.call('flow-block-code-set', { project: 'T', name: 'crm.sign', code });
  const body =
    'const signed = crm.sign({})\nconst login = asset.read({ path: "login.json" })\nconst xml = asset.read({ path: "login.xml" })\nreturn [config.crm.password, signed, JSON.parse(login).apiKey, xml]';
  await app.call('flow-set', { name: 'T.All', flowSource: `function All({ config }) {\n${body}\n}` });
  expect(await app.result('All')).toEqual([
    'hush-yaml',
    `hush-script "'$`,
    'hush-json',
    '<Login><Password>hush-xml</Password></Login>\n',
  ]);
  expect((await copyOf(app.target, 'export')).holds).toEqual([]);
});

test('a secret that is bound to hosts goes only to them, from microflows and flows, and cannot be read', async () => {
  const { app, server, send } = await served(sqlite, MODEL);
  await secret(app.target, ['set', 'T.StripeApiKey', '--hosts', server.host], { input: 'hush-bound' });
  expect((await send()).headers['x-stripe']).toBe('hush-bound');
  const other = await loopback((_, response) => response.end());
  expect((await refusal(send('Send', { Url: other.url }))).code).toBe('FORBIDDEN');
  expect(other.requests).toEqual([]);
  const call = (value) =>
    `$R = call rest service get '${server.url}' header 'X-A' = ${value} returns string; return $R;`;
  expect((await app.perform('String', call('@T.StripeApiKey'))).result).toContain('"x-a":"[secret]"');
  for (const reading of ['return @T.StripeApiKey;', call('substring(@T.StripeApiKey, 1)')])
    expect((await refusal(app.perform('String', reading))).message).toContain('bound to hosts');
  const code = 'function F({ input }) {\nhttp.get({ url: input.url, headers: { "X-A": secret("T_STRIPEAPIKEY") } })\n}';
  await app.call('flow-code-run', { code, input: { url: server.url } });
  expect(server.requests.at(-1).headers['x-a']).toBe('hush-bound');
});

test('a constant that the model leaves empty takes the secret of its name, and is never sent empty', async () => {
  const { app, send } = await served(sqlite, MODEL.replace("default 'hush-stripe'", ''));
  expect((await refusal(send())).message).toContain('The secret T_STRIPEAPIKEY is not set.');
  await secret(app.target, ['set', 'T.StripeApiKey'], { input: 'hush-later' });
  await app.apply('rename constant T.StripeApiKey to PayApiKey;');
  expect((await send()).headers['x-stripe']).toBe('hush-later');
});

test('no trace, log, message, error or dry run shows a secret', async () => {
  const long = `hush-${'long'.repeat(60)}`;
  const { app, logged } = await served(
    sqlite,
    `create constant T.ApiKey type String default '${long}'; create entity T.Note (Text: String(unlimited));`,
  );
  const steps = `declare $A String = @T.ApiKey; $B = urlEncode('a ' + $A); log info 'Using ' + $A; show message $A; $N = create T.Note (Text = $A) commit;`;
  const shown = [
    await app.perform('Boolean', `${steps} return true;`.replace('$B =', 'declare $B String ='), {
      trace: true,
      dryRun: true,
    }),
    await refusal(app.perform('Integer', 'return parseInteger(@T.ApiKey);', { trace: true })),
    await refusal(app.perform('Integer', "throw 'Refused: ' + @T.ApiKey;")),
    logged,
  ];
  for (const one of shown) expect(JSON.stringify(one)).toContain('[secret]');
  expect(JSON.stringify(shown)).not.toContain('hush');
});

test('what is hidden in a text does not tell whether a guess at a secret was close', async () => {
  const app = await newApp(
    sqlite,
    `create constant T.ApiKey type String default 'hush-k9fJ2mQ7xT4bW8cN1zR6vL3dS5';
     create constant T.DbPassword type String default 'postgres'; create entity T.Note (Text: String);`,
  );
  const shown = async (text) => (await app.perform('Boolean', `show message '${text}'; return true;`)).messages[0].text;
  expect(await shown('hush-k9…')).toBe(await shown('hush-k0…'));
  expect(await shown('hush-k9fJ2mQ7xT4bW8cN1zR6…')).toBe(await shown('hush-k9fJ2mQ7xT4bW8cN1zR0…'));
  await app.create('Note', { Text: 'Moved to postgres' });
  expect((await app.call('query_audit', { objectName: 'Note' })).entries[0].after.Text).toBe('Moved to postgres');
});

test('a reply that is kept for a retry holds no secret', async () => {
  const app = await newApp(sqlite, "create microflow T.Read () returns String begin return '[secret PAY]'; end;");
  vi.stubEnv('MODELWRIGHT_SECRET_PAY', 'hush-env');
  expect((await app.call('run_action', { actionName: 'Read', idempotencyKey: 'one' })).result).toBe('hush-env');
  expect((await copyOf(app.target, 'backup')).holds).toEqual([]);
});

test("a very short secret leaves a dry run's ids and values as they are", async () => {
  const app = await newApp(
    sqlite,
    "create constant T.Pwd type String default '1'; create entity T.Note (Text: String);",
  );
  const steps = "$N = create T.Note (Text = '1 of 10') commit; return @T.Pwd != '';";
  const { changes } = await app.perform('Boolean', steps, { dryRun: true });
  expect(changes).toMatchObject([{ recordId: '1', after: { Text: '1 of 10' } }]);
});

test('a trace file holds no credential of a script or of a result', async () => {
  const [target, trace] = [await sqlite.newTarget(), join(scratchFolder(), 'trace.jsonl')];
  await json(target, '-c', 'create module T;');
  const agent = await overStdio(target, ['--trace', trace, '--trace-max-chars', '5000']);
  await agent.call('apply_mdl', {
    script: `${MODEL} create microflow T.Read () returns String begin return @T.AccessToken; end;`,
  });
  expect((await agent.call('run_action', { actionName: 'Read' })).result).toBe('hush-access');
  await vi.waitFor(() => expect(readFileSync(trace, 'utf8')).toMatch(/"response".*"run_action"/), { timeout: 20_000 });
  expect(credentialsIn(readFileSync(trace, 'utf8'))).toEqual([]);
});

test('the environment overrides any constant, and a bad value is refused by name', async () => {
  const app = await newApp(
    sqlite,
    'create constant T.Most type Integer default 5; create microflow T.Next () returns Integer begin return @T.Most + 1; end;',
  );
  const run = (value, ...args) =>
    modelwright(['-p', app.target, ...args], { env: { MODELWRIGHT_CONSTANT_T_MOST: value } });
  const call = ['call', 'run_action', '--params', '{"actionName": "Next"}'];
  const [good, ...bad] = await Promise.all([run('41', ...call), run('many', ...call), run('many', 'serve')]);
  expect(JSON.parse(good.stdout).result).toBe(42);
  for (const { status, stdout, stderr } of bad) {
    expect(status).toBe(1);
    expect(stdout + stderr).toContain('MODELWRIGHT_CONSTANT_T_MOST is no value for the constant T.Most (Integer)');
  }
});
