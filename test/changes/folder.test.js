import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, inject, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { fromFileName, toFileName } from '../../src/authoring/folder/file-names.ts';
import { proposeFiles } from '../../src/authoring/folder/from-files.ts';
import { toFiles } from '../../src/authoring/folder/to-files.ts';
import { localOwner } from '../../src/core/caller.ts';
import { Script } from '../../src/mdl/script/script.ts';
import { Source } from '../../src/mdl/source.ts';
import { newApp, refusal } from '../support/app.js';
import { json, modelwright } from '../support/command.js';
import { scratchFolder, sqlite } from '../support/engines.js';

const contents = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true })
      .filter((path) => statSync(join(folder, path)).isFile())
      .map((path) => [path.replaceAll('\\', '/'), readFileSync(join(folder, path), 'utf8')]),
  );

async function exported(target) {
  const folder = join(scratchFolder(), 'model');
  await json(target, 'export', folder);
  return folder;
}

async function expectRoundTrip(target) {
  const [folder, copy] = [await exported(target), await sqlite.newTarget()];
  await json(copy, 'import', folder);
  expect(contents(await exported(copy))).toEqual(contents(folder));
  expect(await json(target, 'import', folder)).toMatchObject({ change: null, plan: [] });
  return contents(folder);
}

test('export writes a file for each document, and import gives the same model', async () => {
  const app = await newApp(sqlite, readFileSync('examples/crm/crm.mdl', 'utf8'));
  await app.apply(
    "create demo user 'con' password 'Hidden1' (); create demo user 'Con' (); create demo user '../é' ();",
  );
  const files = await expectRoundTrip(app.target);
  expect(files['mdl/CRM/entity/Order.mdl']).toMatch(/^mdl 1;\n.*entity CRM.Order/s);
  expect(new Set(Object.keys(files).map((path) => path.toLowerCase())).size).toBe(Object.keys(files).length);
  expect(JSON.stringify(files)).not.toContain('Hidden1');
});

test('an edited folder is the whole model: data stays, missing grants go, and missing files need confirm', async () => {
  const app = await newApp(
    sqlite,
    'create entity M.A (V: Long); create entity M.B; grant M.User on M.A (read *); create user role U (M.User);',
  );
  await app.create('A', { V: 1 });
  const [user, folder] = [await app.user('ann', ['U']), await exported(app.target)];
  writeFileSync(join(folder, 'mdl/M/entity/A.mdl'), '\uFEFFcreate entity M.A (\r\n V: Long,\r\n W: Lnog);\r\n');
  expect((await modelwright(['-p', app.target, 'import', folder])).stderr).toContain('mdl/M/entity/A.mdl:3:');
  writeFileSync(join(folder, 'mdl/M/entity/A.mdl'), 'create entity M.A (V: Long, W: Long);');
  rmSync(join(folder, 'mdl/M/entity/B.mdl'));
  expect((await modelwright(['-p', app.target, 'import', folder])).stderr).toContain('does not hold: entity M.B');
  await json(app.target, 'import', folder, '--confirm');
  expect((await app.query('A')).records).toMatchObject([{ V: '1', W: null }]);
  expect((await refusal(user.query('A'))).code).toBe('UNKNOWN_OBJECT');
});

test('export removes its own stale files and nobody else’s, and a failed import leaves no workspace', async () => {
  const app = await newApp(sqlite, 'create entity M.A;');
  const folder = await exported(app.target);
  writeFileSync(join(folder, 'README.md'), 'ours');
  await app.apply('rename entity M.A to B;');
  await json(app.target, 'export', folder);
  expect(Object.keys(contents(folder)).sort()).toEqual([
    'README.md',
    'mdl/.gitattributes',
    'mdl/M/entity/B.mdl',
    'mdl/M/module/M.mdl',
    'modelwright.json',
  ]);

  const project = scratchFolder();
  mkdirSync(join(project, 'mdl'));
  writeFileSync(join(project, 'mdl/mine.mdl'), 'create module Mine;');
  expect((await modelwright(['-p', app.target, 'export', project])).stderr).toContain('would remove: mdl/mine.mdl');
  expect((await modelwright(['import', '.'], { cwd: project })).stderr).toContain('modelwright apply');
  expect([readdirSync(project), existsSync(join(project, 'mdl/mine.mdl'))]).toEqual([['mdl'], true]);
});

test('any name has a file name that is safe everywhere and reads back', () => {
  const names = fc.oneof(
    fc.string({ unit: 'grapheme', minLength: 1, maxLength: 3 }),
    fc.constantFrom('..', 'NUL', 'aux.x', ' a.', '%41', 'a/b\\c'),
  );
  fc.assert(
    fc.property(names, (name) => {
      expect(toFileName(name)).toMatch(/^(?!(nul|aux)\b)[\w%~-]([\w %~.-]*[\w%-])?$/i);
      if (!toFileName(name).includes('~')) expect(fromFileName(toFileName(name))).toBe(name);
    }),
    { seed: 1, numRuns: 300 },
  );
});

const text = fc
  .string({ unit: fc.constantFrom(...'a \'é\\\n*/;"-') })
  .map((value) => `'${value.replaceAll("'", "''")}'`);
const entity = (n) => `M${n % 2}.E${n}`;
const [index, type] = [
  fc.nat(4),
  fc.constantFrom('String(20)', 'Decimal default -1.5', 'M0.Kind', 'Boolean', 'DateTime not null'),
];
const statement = fc.oneof(
  fc
    .tuple(index, fc.nat(99), type)
    .map(([n, a, t]) => `alter entity ${entity(n)} add attribute if not exists A${n}_${a}: ${t}`),
  fc.tuple(index, text).map(([n, t]) => `alter entity ${entity(n)} set documentation ${t}`),
  fc
    .tuple(index, index)
    .map(([a, b]) => `create or modify association M${a % 2}.L${a}${b} from ${entity(a)} to ${entity(b)}`),
  fc
    .tuple(index, text)
    .map(([n, t]) => `grant read *, write (Name) on entity ${entity(n)} to M0.Role where [Name = ${t}]`),
  fc
    .tuple(index, text)
    .map(
      ([n, t]) =>
        `create or modify microflow M1.F${n} ($E: ${entity(n)}) returns String begin return $E/Name + ${t}; end`,
    ),
  fc.tuple(index, text).map(([n, t]) => `create or modify constant M0.C${n} type String default ${t}`),
);
// E0 extends a later entity of another module, so the files' own order would not do.
const BASE = `mdl 1; create enumeration M0.Kind (A, B); create module role M0.Role; create user role Role (M0.Role);
  ${[1, 2, 3, 4].map((n) => `create entity ${entity(n)} (Name: String);`).join('')} create entity M0.E0 extends M1.E3;`;

test('export then import gives the same documents, for random models', async () => {
  const owner = localOwner();
  const documentsOf = (runtime) => runtime.read(owner, ({ schema }) => schema.documents.all());
  const property = fc.asyncProperty(fc.array(statement, { minLength: 5, maxLength: 25 }), async (statements) => {
    const [first, second] = [await openRuntime(':memory:'), await openRuntime(':memory:')];
    await first.apply(owner, new Script([new Source(`${BASE} ${statements.join(';\n')};`)]));
    const files = await toFiles(first.parts, await documentsOf(first));
    await second.change(owner, {}, (session) => proposeFiles(second.parts, session, files));
    const texts = async (runtime) => (await documentsOf(runtime)).map((document) => document.text);
    expect(await texts(second)).toEqual(await texts(first));
    await Promise.all([first.close(), second.close()]);
  });
  await fc.assert(property, { seed: 5, numRuns: 30 });
});

test.skipIf(!inject('corpus')).each(['ledger/mdl', 'mdl/apps/mes'])(
  'the application %s survives export and import',
  async (path) => {
    const target = await sqlite.newTarget();
    await json(target, 'init', '--template', 'mendix');
    await json(target, 'apply', join(inject('corpus'), 'mendix', path));
    expect(Object.keys(await expectRoundTrip(target)).length).toBeGreaterThan(30);
  },
);
