import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

const cleanEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith('MODELWRIGHT_')),
);

/** Runs the built command to its end. */
export function modelwright(args, { cli = CLI, cwd, env, input = '' } = {}) {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...cleanEnvironment, ...env }, maxBuffer: 2 ** 26 };
    const child = execFile(process.execPath, [cli, ...args], options, (_error, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr }),
    );
    child.stdin.end(input);
  });
}

/** The command's `--json` result. It must succeed. */
export async function json(target, ...args) {
  const { status, stdout, stderr } = await modelwright(['-p', target, '--json', ...args]);
  if (status !== 0) throw new Error(`modelwright ${args.join(' ')} ended with ${status}: ${stdout}${stderr}`);
  return JSON.parse(stdout);
}

/** Starts a command that keeps running, and waits until its output matches. It is stopped when the test ends. */
export async function start(args, ready, { cli = CLI, cwd, env } = {}) {
  const child = spawn(process.execPath, [cli, ...args], { cwd, env: { ...cleanEnvironment, ...env } });
  const exited = once(child, 'close');
  const stop = async () => {
    child.kill();
    return (await exited)[0];
  };
  onTestFinished(stop);
  let output = '';
  const match = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        output += text;
        const found = ready.exec(output);
        if (found) resolve(found);
      });
    }
    exited.then(() => reject(new Error(`It ended before it was ready: ${output}`)));
  });
  return { match, stop, child, output: () => output };
}

export async function serveHttp(target, ...args) {
  const server = await start(['-p', target, 'serve', '--http', '--port', '0', ...args], / at (http:\S+) /);
  return { ...server, url: server.match[1] };
}
