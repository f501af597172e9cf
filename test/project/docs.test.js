import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { newApp } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { modelwright, start } from '../support/command.js';
import { scratchFolder, sqlite } from '../support/engines.js';

const page = (file) => readFileSync(file, 'utf8');

/** `[the rest of the fence's line, the block's text]` for each block of the language. */
function blocks(file, language) {
  const found = [...page(file).matchAll(new RegExp(`^\`\`\`${language} ?(.*)\n([^]*?)^\`\`\``, 'gm'))];
  expect(found).not.toEqual([]);
  return found.map(([, rest, text]) => [rest, text]);
}

/** Runs a page's commands in an empty folder. The last one must serve, and is left running. */
async function follow(file, cwd) {
  const commands = blocks(file, 'console').flatMap(([, text]) => text.trim().split('\n'));
  const argumentsOf = (command) =>
    [...command.matchAll(/"(.*?)"|'(.*?)'|(\S+)/g)].map((match) => match.findLast(Boolean)).slice(1);
  const serve = argumentsOf(commands.pop());
  const outputs = [];
  for (const command of commands) {
    const { status, stdout, stderr } = await modelwright(argumentsOf(command), { cwd });
    expect(status, stdout + stderr).toBe(0);
    outputs.push(stdout.trim());
  }
  const { match } = await start([...serve, '--port', '0'], / at (http:\S+\/mcp) /, { cwd });
  return { outputs, agent: await overHttp(match[1], outputs.at(-1)) };
}

test("the README's script and commands give a secured application", async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'shop.mdl'), blocks('README.md', 'mdl')[0][1]);
  const { agent } = await follow('README.md', cwd);
  const { id } = await agent.call('create_record', { objectName: 'Order', data: { Product: 'Tea' } });
  expect((await agent.refusal('update_record', { objectName: 'Order', recordId: id, data: { Paid: true } })).code).toBe(
    'FORBIDDEN',
  );
  expect((await agent.call('run_action', { actionName: 'Shop.Pay', params: { Order: id } })).result.Paid).toBe(true);
});

test('the first steps work as written', async () => {
  const { outputs, agent } = await follow('docs/getting-started.md', scratchFolder());
  expect(JSON.parse(outputs.at(-4)).records).toMatchObject([{ Name: 'Acme', City: 'Lyon' }]);
  expect((await agent.call('list_objects')).user.name).toBe('dana');
});

test('every link of the manual leads somewhere', () => {
  const pages = [
    'README.md',
    'CONTRIBUTING.md',
    ...readdirSync('docs', { recursive: true }).map((file) => join('docs', file)),
  ];
  const anchorsOf = (file) =>
    [...page(file).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages
    .filter((file) => file.endsWith('.md'))
    .flatMap((file) =>
      [
        ...page(file)
          .replace(/```[\s\S]*?```|`.*?`/g, '')
          .matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g),
      ].flatMap(([link, path, anchor]) => {
        const target = path ? join(dirname(file), path) : file;
        return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : [`${file}: ${link}`];
      }),
    );
  expect(broken).toEqual([]);
});

test("the MDL guide's scripts apply, and so does the example in apply_mdl's description", async () => {
  const app = await newApp(sqlite);
  const { description } = JSON.parse(page('test/tools/schemas/apply_mdl.json'));
  for (const script of [...blocks('docs/mdl.md', 'mdl').map(([, text]) => text), description.split('Example:')[1]]) {
    const { plan, results, warnings } = await app.apply(script);
    expect([plan.length + results.length > 0, warnings]).toEqual([true, []]);
  }
});

test("the records guide's calls find something in the demo", async () => {
  const { match } = await start(['demo', '--port', '0'], /(http:\S+).*?(mwk_\S{43})/s);
  const alice = await overHttp(match[1], match[2]);
  for (const [tool, args] of blocks('docs/records.md', 'json')) {
    const { records, rows, results } = await alice.call(tool, JSON.parse(args));
    expect((records ?? rows ?? results).length).toBeGreaterThan(0);
  }
});

test("the jobs page's queue writes its invoice after the call", async () => {
  const app = await newApp(sqlite, blocks('docs/jobs.md', 'mdl')[0][1]);
  await app.call('run_action', { actionName: 'Shop.Place', params: { Total: 5 } });
  expect(await app.column('Invoice', 'Amount')).toEqual([]);
  await app.workspace.runJobs();
  expect((await app.column('Invoice', 'Amount')).map(Number)).toEqual([5]);
});

test("the jobs page's schedule is planned, and the mail page's example leaves its mail and webhook waiting", async () => {
  const app = await newApp(sqlite, blocks('docs/jobs.md', 'mdl')[1][1] + blocks('docs/mail.md', 'mdl')[0][1]);
  const { id } = await app.create('Claim', { Title: 'Taxi', Email: 'ann@example.com' });
  await app.call('run_action', { actionName: 'Claims.Approve', params: { Claim: id } });
  expect(await app.workspace.runJobs()).toMatchObject({ held: 2 });
  expect((await app.call('list_mail')).mail).toMatchObject([{ subject: 'Approved: Taxi' }]);
  expect((await app.call('list_schedules')).schedules).toMatchObject([{ state: 'on', nextDue: expect.any(String) }]);
});

test('the files that the architecture page names exist', () => {
  const files = readdirSync('src', { recursive: true }).map((file) => `/${file.replaceAll('\\', '/')}`);
  const named = [...page('docs/architecture.md').matchAll(/`([a-z-]+(?:\/[a-z-]*)+(?:\.ts)?|[a-z-]+\.ts)`/g)]
    .map(([, path]) => `/${path.replace(/\/$/, '')}`)
    .filter((path) => !['/src', '/tools/call'].includes(path));
  expect(named.length).toBeGreaterThan(50);
  expect(named.filter((path) => !files.some((file) => file.endsWith(path)))).toEqual([]);
});

test('the limits page gives the figures that the code uses', () => {
  const { defaultPageSize: _, ...limits } = LIMITS;
  const documented = [...page('docs/limits.md').matchAll(/\| ([\d,]+) \|$/gm)].map(([, figure]) =>
    Number(figure.replaceAll(',', '')),
  );
  expect(documented.sort()).toEqual(Object.values(limits).sort());
});
