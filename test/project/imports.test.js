import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

/** Imports point down this list, and parts on one row do not import each other. */
const LAYERS = [
  ['cli', 'index'],
  ['server', 'web'],
  ['app'],
  ['tools'],
  ['mendix', 'genexus', 'gnn', 'flow'],
  ['runtime'],
  ['authoring', 'operations', 'pages'],
  ['microflows'],
  ['workflows', 'integration'],
  ['objects', 'jobs'],
  ['run', 'sign-in'],
  ['identity'],
  ['records'],
  ['files'],
  ['core'],
  ['mdl', 'workspace'],
  ['storage'],
  ['common'],
];

const partOf = (file) => file.split('/')[0].replace(/\.[jt]s$/, '');
const layerOf = (part) => LAYERS.findIndex((row) => row.includes(part));

const files = readdirSync('src', { recursive: true })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => /\.tsx?$/.test(file));

const imports = files.flatMap((file) =>
  [...readFileSync(`src/${file}`, 'utf8').matchAll(/(from |import\(?\s*)'([^' ]+)'/g)].map(([, word, name]) => {
    const isOurs = name.startsWith('.');
    const path = posix.join(posix.dirname(file), name);
    return { file, from: partOf(file), isOurs, isLazy: word.includes('('), path, to: isOurs ? partOf(path) : name };
  }),
);

test('every source file belongs to a layer', () => {
  expect(files.filter((file) => layerOf(partOf(file)) < 0)).toEqual([]);
  expect(imports.length).toBeGreaterThan(files.length);
});

test('imports run one way', () => {
  expect(imports.filter(({ from, to, isOurs }) => isOurs && from !== to && layerOf(to) <= layerOf(from))).toEqual([]);
});

test('no files import each other in a circle, not even for types', () => {
  const stem = (file) => file.replace(/\.(js|tsx?)$/, '');
  const targets = new Map(files.map((file) => [stem(file), []]));
  for (const { file, path, isOurs } of imports) if (isOurs) targets.get(stem(file)).push(stem(path));
  const [done, circles] = [new Set(), []];
  const visit = (file, chain) => {
    if (chain.includes(file)) circles.push(chain.slice(chain.indexOf(file)));
    else if (!done.has(file)) {
      for (const target of targets.get(file) ?? []) visit(target, [...chain, file]);
      done.add(file);
    }
  };
  for (const file of targets.keys()) visit(file, []);
  expect(circles).toEqual([]);
});

test('a folder that has an entry is imported through it, except for a file that is loaded on demand', () => {
  const inner = imports.filter(({ from, to, isLazy }) => from !== to && !isLazy && files.includes(`${to}/index.ts`));
  expect(inner.length).toBeGreaterThan(100);
  expect(inner.filter(({ to, path }) => path !== `${to}/index.js`)).toEqual([]);
});

test('only storage knows which engine it has, and how a savepoint is spelled', () => {
  const ofOneEngine = ({ path }) => /^storage\/(sqlite|postgres)\//.test(path);
  expect(imports.filter((one) => one.isOurs && one.from !== 'storage' && ofOneEngine(one))).toEqual([]);
  const asking = files.filter((file) =>
    /\b(byEngine|isPostgres(Url)?|PRAGMA|SAVEPOINT)\b/.test(readFileSync(`src/${file}`, 'utf8')),
  );
  expect(asking).toContain('storage/dialect.ts');
  // That file uses a SQLite file of its own as a lock.
  expect(asking.filter((file) => partOf(file) !== 'storage')).toEqual(['mendix/studio/document-locks.ts']);
});

test('the language does no I/O and knows no storage', () => {
  expect(imports.filter(({ from, to }) => from === 'mdl' && to !== 'mdl' && to !== 'common')).toEqual([]);
});

test.each([
  [/^(better-sqlite3|pg)$/, ['storage', 'mendix']],
  [/^(@modelcontextprotocol\/server|(@modelcontextprotocol\/|@)?hono)/, ['server']],
  [/^@modelcontextprotocol\/client/, ['mendix']],
  [/^zod/, ['tools']],
  [/^commander/, ['cli']],
  [/^preact/, ['web']],
])('%s is used only in %s', (library, parts) => {
  expect(imports.filter(({ from, to }) => library.test(to) && !parts.includes(from))).toEqual([]);
});

test('no export can be assigned again, since a chunk of the bundle takes its imports as constants', () => {
  expect(files.filter((file) => /^export (let|var) /m.test(readFileSync(`src/${file}`, 'utf8')))).toEqual([]);
});
