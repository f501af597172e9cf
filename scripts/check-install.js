// `npm run test:install`: installs the committed tree as users do, outside the checkout, and runs the demo each time.
import { execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

const root = fileURLToPath(new URL('..', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'modelwright-install-'));
const shell = (command, cwd) => execSync(command, { cwd, stdio: 'inherit' });

async function expectDemo(project) {
  const demo = spawn(process.execPath, ['node_modules/modelwright/dist/cli.js', 'demo', '--port', '0'], {
    cwd: project,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(demo, 'exit');
  try {
    const [announcement] = await Promise.race([once(demo.stdout, 'data'), exited]);
    const [, url, key] = /(http:\S+).*?(mwk_\S+)/s.exec(announcement);
    const client = new Client({ name: 'install-check', version: '1' });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { 'X-API-Key': key } } }),
    );
    const { structuredContent } = await client.callTool({ name: 'query_records', arguments: { objectName: 'Order' } });
    await client.close();
    if (!structuredContent.total) throw new Error(`The demo gave no orders: ${JSON.stringify(structuredContent)}`);
  } finally {
    demo.kill();
    await exited;
  }
}

async function installAndRun(name, source) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  shell(`npm install --engine-strict "${source}"`, project);
  shell('npx --no -- modelwright --version', project);
  await expectDemo(project);
  console.log(`Installed from ${name}: the demo answers.`);
}

try {
  shell(`npm pack --silent --pack-destination "${scratch}"`, root);
  await installAndRun('tarball', join(scratch, readdirSync(scratch)[0]));
  await installAndRun('git', `git+${pathToFileURL(root).href}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
