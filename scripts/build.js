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

const sources = readdirSync('src', { recursive: true }).map((file) => file.replaceAll(sep, '/'));

/** What a server loads at every start anyway: the lower layers, and small lists that commands and tools share. */
const mainChunk = sources.filter(
  (file) =>
    /^((common|storage|workspace)\/[^/]+|(core|identity|records(?!\/undo))\/.+)(?<!index)\.ts$/.test(file) ||
    /^(gnn\/(choices|artifact|limits)|genexus\/limits|flow\/layout|server\/(http-defaults|addresses)|tools\/toolsets)\.ts$/.test(
      file,
    ),
);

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
    onLoad({ filter: /app.open\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8') + mainChunk.map((file) => `import '../${file}';`).join(''),
      loader: 'ts',
    }));
  },
};

/**
 * esbuild loads all that a folder's entry exports with whoever imports one name from it. So each importer gets a copy of
 * the entry that holds only the exports that it names.
 */
const narrowEntries = {
  name: 'narrow-entries',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\..*\/index\.js$/ }, ({ importer, resolveDir, path }) =>
      importer.endsWith('.ts')
        ? {
            path: join(resolveDir, path.replace(/js$/, 'ts')),
            suffix: `?${relative('.', importer)}`,
            sideEffects: false,
          }
        : undefined,
    );
    onLoad({ filter: /index\.ts$/ }, ({ path, suffix }) => {
      if (!suffix) return undefined;
      const imported = new Set(
        readFileSync(suffix.slice(1), 'utf8')
          .match(/import \{[^}]*\}|export \{[^}]*\}/g)
          ?.join()
          .match(/\w+/g),
      );
      const narrow = (line, names) => (names.split(',').some((name) => imported.has(name.trim())) ? line : '');
      return { contents: readFileSync(path, 'utf8').replace(/export \{([^}]*)\}.*/g, narrow), loader: 'ts' };
    });
  },
};

if (existsSync('dist')) rmSync('dist', { recursive: true });

const workers = sources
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
  alias: {
    '@modelcontextprotocol/server/_shims': './src/server/sdk-shims.ts',
    'node:http2': './src/server/http2-shim.ts',
  },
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
  plugins: [wholeRuntime, narrowEntries],
});
// What a worker shared with the command would be cut into more chunks, for both to load.
const apart = await build({ ...forNode, entryPoints: Object.fromEntries(workers), plugins: [narrowEntries] });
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
