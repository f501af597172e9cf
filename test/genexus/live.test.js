import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createDispatcher } from '../../src/app/table.ts';
import { SCOPES } from '../../src/common/scopes.ts';
import { connectionOf } from '../../src/genexus/live/connection.ts';
import { grantProof } from '../../src/genexus/live/proof.ts';
import { selectOnly } from '../../src/genexus/live/select-only.ts';
import { readSettings } from '../../src/genexus/settings.ts';
import { refusal } from '../support/app.js';
import { modelwright } from '../support/command.js';
import { scratchFolder } from '../support/engines.js';
import { ATTRIBUTES, exportOf, OBJECTS, object } from './library.js';
import { Kb, USERS } from './stand-ins/kb.js';
import { newKb } from './support.js';

/** Each of these means something to SQL, MSBuild, XML or a shell. */
const ODD = "o'dd] $(x) %41;@(y) & é";
const DATABASE = `GX_KB_${ODD}`;
const EDIT = { name: 'Twice', type: 34, section: 'source', content: '&Out = 3 // ]]> é' };

const standIn = (name) => fileURLToPath(new URL(`stand-ins/${name}.js`, import.meta.url));

/** A KB on the stand-ins. Unless `isMeasured` is false, it is as if the doctor had passed it. */
async function liveKb({ isMeasured = true, ...faults } = {}) {
  const home = scratchFolder();
  const [kbPath, install] = [join(home, `kb ${ODD}`), join(home, `gx ${ODD}`)];
  for (const folder of [kbPath, install]) mkdirSync(folder);
  writeFileSync(join(install, 'Genexus.Tasks.targets'), '<Project />');
  writeFileSync(join(kbPath, 'kb.mdf'), '');
  writeFileSync(
    join(kbPath, 'knowledgebase.connection'),
    `<ConnectionInformation><DBName>${DATABASE.replace('&', '&amp;')}</DBName><Directory /></ConnectionInformation>`,
  );
  writeFileSync(join(home, 'faults.json'), JSON.stringify(faults));
  const env = {
    STAND_IN_SERVER: home,
    GX_CONFIG: join(home, 'config.json'),
    GX_KB_PATH: kbPath,
    GX18_INSTALL_DIR: install,
    GX_SQLCMD: standIn('sqlcmd'),
    GX_MSBUILD: standIn('msbuild'),
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const stored = new Kb(DATABASE);
  onTestFinished(() => stored.db.close());
  stored.saveAll(exportOf(OBJECTS, ATTRIBUTES), USERS['PC\\ana']);
  if (isMeasured) await grantProof(connectionOf(readSettings()));
  const log = join(home, 'calls.jsonl');
  const calls = (program) =>
    (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [])
      .map(JSON.parse)
      .filter((call) => call.program === program);
  const clone = async (name) => {
    const { status, stderr } = await modelwright(['genexus', 'clone', join(home, name)], { env });
    expect(status, stderr).toBe(0);
  };
  return { ...(await newKb()), home, stored, calls, clone };
}

const opening = async (kb) => (await kb.call('doctor')).checks.find(({ name }) => name === 'opening');

// The stand-ins are scripts, which Windows cannot start as programs.
describe.skipIf(process.platform === 'win32')('a live KB', () => {
  test("is read by SQL alone, in the model's version, with its own type ids", async () => {
    const kb = await liveKb({ isMeasured: false });
    const { stored } = kb;
    stored.save(object('Procedure', 'Twice', { source: 'taken back' }).trim(), USERS['PC\\intruder']);
    stored.db.exec('UPDATE ModelEntityVersion SET EntityVersionId = 1');
    stored.db.exec('INSERT INTO ModelCrossReference VALUES (1, 38, 2, 40, 1)');
    const before = stored.revisions;
    expect(await kb.call('whoami')).toMatchObject({
      source: 'live',
      windowsUser: 'PC\\ana',
      kbUserId: 3,
      kbPath: `kb ${ODD}`,
      kbDatabase: DATABASE,
      sdkReady: false,
    });
    expect((await kb.call('list', { type: 34 })).objects.map(({ module, name }) => [module, name])).toEqual([
      ['Billing', 'Charge'],
      [null, 'Forgotten'],
      [null, 'Twice'],
    ]);
    expect(await kb.read('Twice')).toBe('&Out = &In * 2 // año');
    expect([await kb.users('Menu'), await kb.users('Receipt')]).toEqual([['Desk'], ['Charge']]);
    expect((await kb.call('history', { name: 'Twice' })).versions.map(({ userName }) => userName)).toEqual([
      'PC\\intruder',
      'PC\\ana',
    ]);
    expect((await kb.call('diff', { name: 'Twice', section: 'source' })).diff).toContain('+taken back');
    expect((await kb.call('find', { pattern: "x'; DROP TABLE Entity --" })).total).toBe(0);
    expect((await refusal(kb.call('structure', { name: 'Loan' }))).code).toBe('UNSUPPORTED');
    expect(
      await kb.call('sql', {
        query: "SELECT EntityTypeId AS id FROM EntityType WHERE EntityTypeName <> 'drop' ORDER BY 1;",
        maxRows: 2,
      }),
    ).toEqual({ rows: [{ id: 7 }, { id: 12 }], count: 2, truncated: true });
    expect((await refusal(kb.call('sql', { query: 'SELECT 1 AS a', readOnly: false, confirm: true }))).code).toBe(
      'READ_ONLY',
    );
    expect((await refusal(kb.call('sql', { query: 'SELECT a FROM Nowhere' }))).message).toContain('Nowhere');
    expect(kb.calls('sqlcmd').filter(({ batch }) => /DROP TABLE|Twice/.test(batch))).toEqual([]);
    const remote = createDispatcher({ toolsets: ['genexus'], remote: true }).tools({ scopes: SCOPES });
    expect(remote.map(({ name }) => name)).toEqual(['read_guide']);
    expect([kb.calls('msbuild'), stored.revisions]).toEqual([[], before]);
  });

  test('is written only after the doctor has measured a clone: export, preview, import, export', async () => {
    const kb = await liveKb({ isMeasured: false });
    expect((await kb.refused('modify', EDIT)).message).toContain('until gx_doctor has measured');
    await kb.clone(`clone ${ODD}`);
    expect(readdirSync(join(kb.home, `clone ${ODD}`)).sort()).toEqual([
      'knowledgebase.connection',
      'modelwright-clone.json',
    ]);
    expect((await opening(kb)).status).toBe('ok');
    expect(existsSync(join(process.env.GX_KB_PATH, 'opened'))).toBe(false);
    expect(await kb.write('modify', EDIT)).toMatchObject({
      source: 'live',
      userId: 3,
      expectedUserId: 3,
      userIdOk: true,
      recentVersions: [{ versionId: 2 }, { versionId: 1 }],
    });
    const steps = kb
      .calls('msbuild')
      .map(({ tasks: [, { name, PreviewMode }] }) => (PreviewMode === 'true' ? 'Preview' : name));
    expect(steps).toEqual(['CloseKnowledgeBase', 'Export', 'Preview', 'Import', 'Export']);
    expect(await kb.read('Twice')).toBe(EDIT.content);
    expect(kb.calls('sqlcmd').filter(({ batch }) => /\b(INSERT|UPDATE|DELETE)\b/.test(batch))).toEqual([]);
  });

  test('stays shut if opening adds revisions, however often the clone is tried', async () => {
    const kb = await liveKb({ isMeasured: false, stormOnFirstOpen: true });
    const before = kb.stored.revisions;
    await kb.clone('clone');
    expect(await opening(kb)).toMatchObject({ status: 'fail', detail: expect.stringMatching(/added \d+ revisions/) });
    expect((await opening(kb)).detail).toContain('opened before');
    expect([(await kb.refused('modify', EDIT)).code, kb.stored.revisions]).toEqual(['FORBIDDEN', before]);
  });

  test.each([
    [
      'a foreign author',
      { foreignAuthor: true },
      /3 revisions by a foreign author: PC\\intruder \(UserId 9\)/,
      'FORBIDDEN',
    ],
    ['a revision storm', { storm: true }, /\d+ revisions that we did not intend, of Module Billing/, 'FORBIDDEN'],
    [
      'an import that silently does nothing',
      { importDoesNothing: true },
      /did nothing: Procedure Twice differs in source/,
    ],
    ['an import that loses something', { importLoses: '= 3' }, /not as intended: Procedure Twice differs in source/],
    ['an account that the KB does not know', { login: 'PC\\new' }, /no user PC\\new/],
  ])('fails a write on %s', async (_what, faults, message, afterwards) => {
    const kb = await liveKb(faults);
    expect((await kb.refused('modify', EDIT)).message).toMatch(message);
    if (afterwards) expect((await kb.refused('modify', EDIT)).code).toBe(afterwards);
  });

  test('takes a rename with its callers, a new transaction, a deletion and a build', async () => {
    const kb = await liveKb({ buildError: 'Twice does not compile' });
    expect((await kb.write('rename', { name: 'Twice', newName: 'Double' })).alsoChanged).toEqual([
      'Procedure Billing.Charge',
    ]);
    expect(kb.stored.stored('Procedure:Billing.Charge')[0].xml).toMatch(/Double\(LoanFee\).*sdt:Receipt/s);
    await kb.write('create', {
      type: 39,
      name: 'Shelf',
      structure: [{ name: 'ShelfId', type: 'Domain:Id', key: true }, { name: 'CityId' }],
    });
    expect(kb.stored.stored('Attribute:ShelfId')).toHaveLength(1);
    expect((await kb.write('delete', { name: 'Forgotten', force: true })).deleted).toBe(true);
    expect(await kb.write('build', { name: 'Double' })).toMatchObject({
      success: false,
      errors: ['tasks.msbuild(5,5): error : Twice does not compile'],
    });
    expect(kb.calls('msbuild').at(-1).tasks[1]).toMatchObject({ name: 'BuildAll', FailIfReorg: 'true' });
  });

  test('is not opened when its folder and the watched database are two KBs', async () => {
    const kb = await liveKb();
    vi.stubEnv('GX_KB_DATABASE', 'Another');
    expect([(await kb.refused('modify', EDIT)).code, kb.calls('msbuild')]).toEqual(['NOT_CONFIGURED', []]);
  });
});

test('settings come from the environment, then .env, then the config file', async () => {
  const cwd = scratchFolder();
  const env = { GX_CONFIG: join(cwd, 'config.json') };
  const call = async (tool, args = {}, more = {}) =>
    JSON.parse(
      (await modelwright(['call', tool, '--params', JSON.stringify(args)], { cwd, env: { ...env, ...more } })).stdout,
    );
  await call('gx_save_config', { kbDatabase: 'Saved', kbServer: 'saved' });
  writeFileSync(join(cwd, '.env'), '\uFEFFGX_KB_SERVER=(localdb)\\Other\r\nGX_SQLCMD=./planted\r\n');
  expect((await call('gx_db_connections')).connections).toMatchObject([
    { server: '(localdb)\\Other', database: 'Saved' },
  ]);
  expect((await call('gx_db_connections', {}, { GX_KB_SERVER: 'given' })).connections[0].server).toBe('given');
  expect((await call('gx_doctor', {}, { PATH: cwd })).checks[1]).toMatchObject({
    status: 'fail',
    detail: expect.stringMatching(/^sqlcmd cannot be started/),
  });
  rmSync(join(cwd, '.env'));
  expect(readdirSync(cwd)).toEqual(['config.json']);
});

test.each([
  'UPDATE Entity SET EntityId = 1',
  'SELECT 1 AS a DELETE FROM Entity',
  'SELECT 1DELETE FROM Entity',
  'SELECT 1; sp_rename a, b',
  'WITH e AS (SELECT * FROM Entity) DELETE FROM e',
  'SELECT * INTO Copy FROM Entity',
  'SELECT NEXT VALUE FOR Numbers AS a',
  "SELECT * FROM OPENQUERY(Here, 'x')",
  "SELECT 1 /* /* */ ' */ COMMIT --'",
  'SELECT 1 -- a\rEXEC x',
  "SELECT '\nGO\n' AS a",
  'SELECT 1\n:r other.sql',
  'SELECT $(x)',
])('gx_sql refuses %j', (query) => {
  expect(() => selectOnly(query)).toThrow('Only one SELECT');
});

test('gx_sql sends the tokens that it checked', () => {
  expect(
    selectOnly(
      "with e as (select [update], N'it''s; --' b /* drop */ from dbo.T)\r\nselect 1.5e3, 0xFF from e where b<>'' -- c\n;",
    ),
  ).toBe("with e as ( select [update] , N'it''s; --' b from dbo . T ) select 1.5e3 , 0xFF from e where b <> ''");
});
