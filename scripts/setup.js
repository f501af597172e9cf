// Makes a fresh clone ready for `npm start`, `npm test` and `npm run bench`: installs if need be, then builds.
import { execFileSync, spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// A SQLite driver compiled for another major of Node is installed, yet does not load.
const PROBE = "require.resolve('esbuild'); new (require('better-sqlite3'))(':memory:')";
const isInstalled =
  changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json') &&
  spawnSync(process.execPath, ['-e', PROBE]).status === 0;

if (isInstalled) {
  await import('./build.js');
} else {
  console.error(
    'Installing dependencies. On Node 20 the SQLite driver may have to compile, which takes a minute or two.',
  );
  // `npm ci` also builds, through `prepare`. npm's own script is run by Node, which needs no shell on Windows.
  execFileSync(process.execPath, [process.env.npm_execpath, 'ci', '--include=dev'], { stdio: ['ignore', 2, 2] });
}
