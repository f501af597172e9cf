// Bundles the command, the library and the console into dist/, with their types and the licences of what was bundled.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

function licenceNotices(inputs) {
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return [...folders].sort().map((folder) => {
    const { name, version, license } = readJson(join(folder, 'package.json'));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : ''}`;
  });
}

/** The declarations that a program reaches from the library's entry, with their texts. */
function reachableTypes(file, found = new Map()) {
  if (found.has(file)) return found;
  found.set(file, readFileSync(file, 'utf8'));
  for (const [, path] of found.get(file).matchAll(/["'](\.[^"']*)\.js["']/g))
    reachableTypes(join(dirname(file), `${path}.d.ts`), found);
  return found;
}

/**
 * esbuild makes a chunk for each set of entry points that reach a file, which would cut the runtime into fifty, each a
 * millisecond to load. If every lazy module reaches all of the runtime, it stays one.
 */
const wholeRuntime = {
  name: 'whole-runtime',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\./ }, ({ kind, importer, resolveDir, path }) =>
      kind === 'dynamic-import' && importer.endsWith('.ts')
        ? { namespace: 'lazy', path: relative('.', join(resolveDir, path)).replaceAll(sep, '/') }
        : undefined,
    );
    onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `import './src/app/open.js'; export * from './${path}';`,
      resolveDir: '.',
    }));
  },
};

/** A folder's entry only passes names on. Unless esbuild knows that, whoever imports one name loads the whole folder. */
const pureEntries = {
  name: 'pure-entries',
  setup({ onResolve }) {
    onResolve({ filter: /^\..*\/index\.js$/ }, ({ importer, resolveDir, path }) =>
      importer.endsWith('.ts') ? { path: join(resolveDir, path.replace(/js$/, 'ts')), sideEffects: false } : undefined,
    );
  },
};

if (existsSync('dist')) rmSync('dist', { recursive: true });

const workers = readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.worker.ts'))
  .map((file) => [basename(file, '.ts'), join('src', file)]);

const forNode = {
  outdir: 'dist',
  bundle: true,
  // Less to parse at each start. Names stay, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: Object.keys(readJson('package.json').dependencies),
  alias: { '@modelcontextprotocol/server/_shims': './src/server/sdk-shims.ts' },
  // Bundled CommonJS packages require Node's own modules.
  banner: {
    js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
  },
  metafile: true,
  logLevel: 'warning',
};
// One bundle starts about three times faster than its modules. Splitting keeps dynamic imports lazy.
const { metafile } = await build({
  ...forNode,
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts' },
  splitting: true,
  plugins: [wholeRuntime, pureEntries],
});
// What a worker shared with the command would be cut into more chunks, for both to load.
const apart = await build({ ...forNode, entryPoints: Object.fromEntries(workers), plugins: [pureEntries] });
const page = await build({
  entryPoints: [
    'src/web/console/main.tsx',
    'src/web/console/icon.svg',
    { in: 'src/web/console/styles/main.css', out: 'main' },
  ],
  outdir: 'dist/console',
  loader: { '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  metafile: true,
  logLevel: 'warning',
});
writeFileSync(
  'dist/THIRD-PARTY-LICENSES.txt',
  licenceNotices(Object.keys({ ...metafile.inputs, ...apart.metafile.inputs, ...page.metafile.inputs })).join(
    `\n${'-'.repeat(80)}\n`,
  ),
);

const typescript = createRequire(import.meta.url).resolve('typescript/package.json');
const tsc = join(dirname(typescript), readJson(typescript).bin.tsc);
execFileSync(process.execPath, [tsc, '--emitDeclarationOnly'], { stdio: ['ignore', 'inherit', 'inherit'] });
const types = reachableTypes(join('dist', 'types', 'index.d.ts'));
rmSync('dist/types', { recursive: true });
for (const [file, text] of types) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
