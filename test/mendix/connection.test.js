import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { refusal } from '../support/app.js';
import { CLIENTS, overStdio } from '../support/clients.js';
import { json, modelwright, start } from '../support/command.js';
import { scratchFolder } from '../support/engines.js';
import { attribute, entity, fingerprint, writeProject } from './project-file.js';
import { errorLines, newStudio, openTarget } from './support.js';

/** A project on disk, and Studio Pro with the same project open. */
async function openProject(version) {
  const modules = { Shop: { roles: ['Clerk'] }, Stock: {}, Market: { marketplace: true } };
  const live = await newStudio(version, { modules });
  const attributes = [{ name: 'Total', type: 'Decimal' }];
  live.update('/entities', { type: 'add', value: { $Type: 'DomainModels$Entity', name: 'Order', attributes } });
  const path = writeProject({
    modules: { ...modules, Shop: { ...modules.Shop, Entities: [entity('Order', [attribute('Total', 'Decimal')])] } },
  });
  return { ...live, path };
}

test.each(['11.11', '11.15'])('reads on %s stay right while the file is behind', async (version) => {
  const { studio, path, env, project } = await openProject(version);
  const before = fingerprint(path);
  const { ask, names, apply } = await openTarget(path, studio.url);
  expect([await names('show entities'), studio.calls.filter(({ name }) => name === 'ped_read_document')]).toEqual([
    ['Shop.Order'],
    [],
  ]);

  const written = await modelwright(
    [
      '-p',
      path,
      '--mcp',
      studio.url,
      '-c',
      'alter entity Shop.Order add attribute Due: DateTime; create entity Fresh.Thing;',
    ],
    { env },
  );
  expect(written.stdout, written.stderr).toContain('Modified entity: Shop.Order');
  expect([await ask('describe Shop.Order'), await names('show entities')]).toEqual([
    expect.stringContaining('Due: DateTime'),
    ['Fresh.Thing', 'Shop.Order'],
  ]);
  expect(await (await openTarget(path)).ask('describe Shop.Order')).not.toContain('Due');

  project
    .module('Stock')
    .domain.entities.push(studio.tools.constructors.make({ $Type: 'DomainModels$Entity', name: 'Unsaved' }));
  expect(await ask('describe Stock.Unsaved')).toContain('entity Stock.Unsaved');
  expect((await apply('create entity Shop.Special extends Stock.Unsaved;')).summary).toEqual([
    'Created entity: Shop.Special',
  ]);
  expect(fingerprint(path)).toBe(before);
});

test.each(['11.11', '11.15'])('another project than the one in %s is refused', async (version) => {
  const { studio, sent } = await newStudio(version);
  const { apply } = await openTarget(writeProject({ modules: { Shop: {}, Payroll: {} } }), studio.url);
  const { code, message } = await refusal(apply('create entity Shop.Order;'));
  expect([code, message, sent()]).toEqual(['CONFLICT', expect.stringContaining('no module Payroll'), []]);
});

test('an agent writes to Studio Pro with apply_mdl, and finds what it wrote', async () => {
  const { studio, path, env, attributes } = await openProject('11.14');
  class Stdio extends CLIENTS[0].Stdio {
    constructor(options) {
      super({ ...options, env });
    }
  }
  const agent = await overStdio(path, ['--mcp', studio.url], { ...CLIENTS[0], Stdio });
  const { plan, change } = await agent.call('apply_mdl', {
    script: 'alter entity Shop.Order add attribute Zebra: Integer;',
  });
  expect([plan, change, attributes('Order')]).toEqual([['Modified entity: Shop.Order'], null, ['Total', 'Zebra']]);
  expect(JSON.stringify(await agent.call('search_model', { query: 'zebra' }))).toContain('Shop.Order');
});

test('a script may name its project and its server itself', async () => {
  const { studio, path, env, entities } = await openProject('11.15');
  const cwd = scratchFolder();
  writeFileSync(
    join(cwd, 'both.mdl'),
    `connect local '${path}'; connect mcp '${studio.url}'; create entity Shop.Line;`.replaceAll('\\', '/'),
  );
  const { status, stderr } = await modelwright(['--mcp-trace', 'apply', 'both.mdl'], { cwd, env });
  expect([status, stderr, entities()]).toEqual([
    0,
    expect.stringMatching(/^mcp: ped_update_document .*"Line".* -> SUCCESS/m),
    ['Order', 'Line'],
  ]);
});

/** A script for each feature that can be refused. */
const NEEDS = {
  modules: 'create module Other;',
  defaults: 'alter entity Shop.Order add attribute N: Integer default 1;',
  'access-rules': 'grant Shop.Clerk on Shop.Order (read *);',
  'return-types': 'create or modify microflow Shop.Run () returns Integer begin return 1; end;',
  pages: "create page Shop.Other (Title: 'x') { dynamictext t (Content: 'x') };",
  security: 'create module role Shop.Boss;',
  'write-checks': 'grant Shop.Clerk on Shop.Order (create) with check [Total > 0];',
  'other-constraints': 'alter entity Shop.Order add unique (Total, Spare);',
  'document-access': 'grant execute on microflow Shop.Run to Shop.Clerk;',
  'change-types': 'alter entity Shop.Order modify attribute Total: Integer;',
  'name-swaps': 'alter entity Shop.Order drop attribute Total, rename attribute Spare to Total;',
  'other-constants': 'create constant Shop.Kind type Enumeration(Shop.State) default Open;',
  'drop-documents': 'drop microflow Shop.Run;',
  'move-documents': "move microflow Shop.Run to folder 'Old';",
  'other-drops': 'drop module Spare;',
  'refused-documents': 'create nanoflow Shop.Quick () begin end;',
  'other-documents': "create snippet Shop.Bit { dynamictext t (Content: 'x') };",
  'view-entities':
    'create view entity Shop.Sum (Total: Decimal) as (select sum(o.Total) as Total from Shop.Order as o);',
  'entity-options': 'create non-persistent entity Shop.Draft;',
  'association-options': 'create association Shop.Order_User from Shop.Order to System.User;',
  'other-activities': 'create microflow Shop.List () begin retrieve $All from Shop.Order sort by Total; end;',
  'replace-elements': "alter workflow Shop.W set activity A targeting xpath '[Active = true()]';",
  'other-steps': 'alter workflow Shop.W set overview page Shop.Task;',
  'event-endings': 'alter workflow Shop.W insert boundary event on A interrupting notification N { jump to A; };',
  'pageless-tasks': "alter workflow Shop.W insert after A user task B 'B' outcomes 'Done' { };",
  'other-navigation': 'create or replace navigation Phone home page Shop.Home;',
  'missing-widgets': "alter page Shop.Home { insert after t { pluggablewidget 'acme.Gone' g (max: 1) } };",
  'read-pages': "create or modify page Shop.Home (Title: 'y', Outline: true) { };",
  'unread-parts': "alter page Shop.Home { insert before Main { dynamictext u (Content: 'x') } };",
  'ours-only': 'create test Shop.Works begin expect true; end;',
  'other-widgets': "create page Shop.Other (Title: 'x') { image logo };",
  marketplace: 'create entity Market.Extra;',
  'reserved-names': 'alter entity Shop.Order add attribute Type: Integer;',
};

test.each([
  ['11.11', ['ped_create_module'], ['modules', 'defaults', 'access-rules', 'return-types']],
  ['11.15', [], []],
])(
  'on %s without %j, exactly what the capabilities deny is refused, before anything is sent',
  async (version, without, denied) => {
    const { studio, path, sent } = await openProject(version);
    const { apply } = await openTarget(path, studio.url);
    await apply(`alter entity Shop.Order add attribute Spare: Decimal; create enumeration Shop.State (Open);
    create microflow Shop.Run () begin end; create page Shop.Home (Title: 'x') { dynamictext t (Content: 'x') };
    create module Spare; create page Shop.Task (Params: { $Order: Shop.Order }) { dynamictext t (Content: 'x') };
    create workflow Shop.W parameter $C: Shop.Order begin user task A 'A' page Shop.Task outcomes 'Done' { }; end workflow;`);
    studio.without = without;
    sent();
    const { capabilities } = await json(studio.url, 'mcp', 'capabilities');
    expect(
      capabilities
        .slice(0, 12)
        .filter(({ available }) => !available)
        .map(({ feature }) => feature),
    ).toEqual(denied);
    for (const { feature, available, reason } of capabilities.filter((one) => !one.available || NEEDS[one.feature])) {
      if (feature === 'revoke') continue;
      const run = apply(`\n${NEEDS[feature]}`, { dryRun: available });
      if (available) expect((await run).summary).toHaveLength(1);
      else
        expect(errorLines(await refusal(run)), feature).toEqual([
          expect.stringMatching(`^2: .*\\(${feature}\\). ${reason}$`),
        ]);
    }
    expect(sent()).toEqual([]);
    const manual = readFileSync('docs/mendix.md', 'utf8');
    expect(capabilities.filter(({ feature }) => !manual.includes(`\`${feature}\``))).toEqual([]);
  },
);

test('a server that is absent, or is not Studio Pro, gets advice', async () => {
  const { studio } = await newStudio('11.15', { name: 'weather' });
  const web = createServer((_, response) => response.end('<html>'));
  await once(web.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => web.close());
  const failureAt = async (url) => refusal((await openTarget(url)).ask('show modules'));
  expect((await failureAt(studio.url)).message).toContain(
    'is not Studio Pro 11.11 or later: it calls itself "weather"',
  );
  expect((await failureAt(`http://localhost:${web.address().port}/mcp`)).message).toContain(
    "does not answer as Studio Pro's MCP server",
  );
  studio.close();
  expect(await failureAt(studio.url)).toMatchObject({
    message: expect.stringContaining('Nothing answers'),
    hint: expect.stringContaining('Preferences'),
  });
});

test('the Host header is kept apart from the address that is dialled, also through a bridge', async () => {
  const { studio } = await newStudio();
  expect(await (await openTarget(`http://127.0.0.1:${studio.port}/mcp`)).names('show modules')).toEqual(['Shop']);
  const bridge = await start(
    ['mcp', 'bridge', '--listen', '0', '--target', studio.socket],
    /Forwarding (127\.0\.0\.1:\d+) /,
  );
  expect(bridge.output()).toContain('no authentication');
  const probe = (url) => modelwright(['--json', '--mcp', url, '--mcp-dial', bridge.match[1], 'mcp', 'probe']);
  const { server, tools, resources } = JSON.parse((await probe(studio.url)).stdout);
  expect([server.name, tools.length, resources[0].uri]).toEqual([
    'mendix-studio-pro',
    11,
    'mendix://studio-pro/system-prompt',
  ]);
  expect((await probe(`http://studio.invalid:${studio.port}/mcp`)).stdout).toContain(
    'only answers to the name localhost',
  );
  expect(await bridge.stop()).toBe(0);
});
