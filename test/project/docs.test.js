import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { newApp } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { modelwright, serveHttp, start } from '../support/command.js';
import { scratchFolder, sqlite } from '../support/engines.js';

const page = (file) => readFileSync(file, 'utf8');

/** `[the rest of the fence's line, the block's text]` for each block of the language. */
function blocks(file, language) {
  const found = [...page(file).matchAll(new RegExp(`^\`\`\`${language} ?(.*)\n([^]*?)^\`\`\``, 'gm'))];
  expect(found).not.toEqual([]);
  return found.map(([, rest, text]) => [rest, text]);
}

test("the README's script and commands give a working application", async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'shop.mdl'), blocks('README.md', 'mdl')[0][1]);
  const commands = blocks('README.md', 'console')[0][1].trim().split('\n');
  expect(commands.pop()).toBe('modelwright serve --http');
  let last;
  for (const command of commands) {
    last = await modelwright(command.split(' ').slice(1), { cwd });
    expect(last.status, last.stderr).toBe(0);
  }
  const ann = await overHttp((await serveHttp(join(cwd, 'modelwright.db'))).url, last.stdout.trim());
  expect((await ann.call('create_record', { objectName: 'Order', data: { Product: 'Tea' } })).record.Total).toBe('0');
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

test('the limits page gives the figures that the code uses', () => {
  const { defaultPageSize: _, ...limits } = LIMITS;
  const documented = [...page('docs/limits.md').matchAll(/\| ([\d,]+) \|$/gm)].map(([, figure]) =>
    Number(figure.replaceAll(',', '')),
  );
  expect(documented.sort()).toEqual(Object.values(limits).sort());
});
