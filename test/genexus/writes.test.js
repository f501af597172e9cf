import { readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { expect, test, vi } from 'vitest';
import { createDispatcher } from '../../src/app/table.ts';
import { GX_LIMITS } from '../../src/genexus/limits.ts';
import { refusal } from '../support/app.js';
import { overStdio } from '../support/clients.js';
import { scratchFolder } from '../support/engines.js';
import { ATTRIBUTES, exportOf, LIBRARY, OBJECTS, object } from './library.js';
import { newKb, withoutStamps } from './support.js';

const AWKWARD = '// a]]>b ação\r\njava f([!&x!]);\r\n';
const texts = (...names) => Object.fromEntries(names.map((name) => [name, `${AWKWARD}// ${name}`]));
const KEYED = [{ name: 'ThingId', type: 'Numeric', length: 6, key: true }];

test.each([
  ['procedure', 34, texts('source', 'rules', 'conditions')],
  ['webpanel', 43, texts('events', 'rules', 'conditions', 'layout')],
  ['webcomponent', 43, texts('events', 'rules', 'conditions', 'layout')],
  ['api', 86, texts('source', 'events')],
  ['usercontrol', 147, texts('template', 'properties')],
  ['dso', 161, texts('tokens', 'styles', 'elements')],
  ['dataselector', 88, { conditions: `A = 1;\r\n${AWKWARD}B = ';'`, parameters: '&From, ThingId' }],
  ['sdt', 36, {}, [{ name: 'Id', type: 'GUID' }]],
  ['transaction', 39, texts('rules', 'events'), KEYED],
])('a %s goes through its whole life', async (type, number, sections, structure) => {
  const [kb, other] = [await newKb(), await newKb()];
  const thing = { type, name: 'Thing' };
  const { username } = userInfo();
  expect(await kb.write('create', { ...thing, ...sections, structure })).toMatchObject({
    op: 'create',
    entityTypeId: number,
    userId: username,
    expectedUserId: username,
    userIdOk: true,
  });
  expect(await kb.call('find', { pattern: '%hin_', type: number })).toMatchObject({
    objects: [{ name: 'Thing', module: null }],
    total: 1,
  });
  const wanted = {};
  for (const [section, text] of Object.entries(sections)) {
    expect(await kb.read('Thing', section, number)).toBe(text);
    wanted[section] = `${text}, More`;
    await kb.write('modify', { ...thing, section, content: wanted[section] });
  }
  if (structure)
    await kb.write('modify', {
      ...thing,
      section: 'structure',
      content: JSON.stringify([...structure, { name: 'Note', type: 'VarChar(80)' }]),
    });
  await kb.write('set_property', { ...thing, property: 'Description', value: 'A "<&>" thing' });
  await kb.write('create', { type: 'module', name: 'Far' });
  await kb.write('clone', { ...thing, newName: 'Copy' });
  await kb.write('rename', { type, name: 'Copy', newName: 'Twin' });
  expect(await kb.write('move', { type, name: 'Twin', targetModule: 'far' })).toMatchObject({
    fromModule: null,
    toModule: 'Far',
  });

  await other.write('import', { xpzFile: await kb.exportFile({ type, names: ['Thing', 'Twin'] }), ...thing });
  const { objects } = await other.call('list', { type });
  expect(objects.map(({ module, name }) => [module, name])).toEqual([
    ['Far', 'Twin'],
    [null, 'Thing'],
  ]);
  expect(objects[0].entityId).not.toBe(objects[1].entityId);
  for (const name of ['Thing', 'Far.Twin']) {
    for (const [section, text] of Object.entries(wanted)) expect(await other.read(name, section, type)).toBe(text);
    expect((await other.call('properties', { name, type })).Description).toBe('A "<&>" thing');
    if (structure)
      expect((await other.call('structure', { name })).attributes.at(-1)).toMatchObject({
        name: 'Note',
        type: 'VarChar',
        length: 80,
      });
  }
  expect(await kb.write('delete', { ...thing, force: true })).toMatchObject({ deleted: true, userIdOk: true });
  expect((await refusal(kb.call('get', thing))).code).toBe('NOT_FOUND');
});

test.each([
  ['modify', { name: 'Twice', section: 'source', content: 'x', confirm: false }, /confirm: true/],
  ['delete', { name: 'Twice' }, /force: true/],
  ['delete', { name: 'Billing', force: true }, /still holds Procedure Billing.Charge/],
  ['create', { type: 'sdt', name: 'twice' }, /already a Procedure Twice/],
  ['create', { type: 'procedure', name: 'a"b' }, /cannot be the name/],
  ['create', { type: 'procedur', name: 'A' }, /Did you mean Procedure/],
  ['create', { type: 'procedure', name: 'A', events: 'x' }, /no section "events"/],
  ['create', { type: 'procedure', name: 'A', module: 'Biling' }, /Did you mean Billing/],
  [
    'create',
    { type: 'sdt', name: 'A', structure: [{ name: 'B', type: 'Numerc' }] },
    /no data type "Numerc". Did you mean Numeric/,
  ],
  ['create', { type: 'sdt', name: 'A', structure: [{ name: 'B' }] }, /B needs a type/],
  [
    'create',
    { type: 'sdt', name: 'A', structure: [{ name: 'B', structure: [{ name: 'C', typ: 'Date' }] }] },
    /Did you mean type/,
  ],
  ['create', { type: 39, name: 'A', structure: [{ name: 'B', type: 'Date' }] }, /A has no key/],
  ['create', { type: 39, name: 'A', structure: [{ name: 'CityName', type: 'Date', key: true }] }, /defined otherwise/],
  ['variable', { action: 'add', name: 'Twice', varName: 'A', dataType: 'Domain:Nothing' }, /no data type/],
  ['variable', { action: 'add', name: 'Twice', varName: 'A', dataType: 'sdt:Receipt.Nothing' }, /no data type/],
  ['variable', { action: 'add', name: 'Twice', varName: '&in' }, /already has a variable &In/],
  ['set_property', { name: 'Twice', property: 'name', value: 'X' }, /gx_rename/],
  ['bulk_modify', { type: 34, names: ['Twice', 'Nobody'], section: 'source', content: '' }, /no Procedure "Nobody"/],
])('gx_%s refuses %j and changes nothing', async (tool, args, message) => {
  const kb = await newKb(LIBRARY);
  expect((await kb.refused(tool, args)).message).toMatch(message);
  expect((await kb.app.call('list_changes', {})).total).toBe(1);
});

test('GX18_READONLY hides the writes of a new server, and refuses those of a running one', async () => {
  const kb = await newKb(LIBRARY);
  await kb.call('whoami');
  vi.stubEnv('GX18_READONLY', 'true');
  vi.stubEnv('GX18_READONLY_REASON', 'audit week');
  for (const [tool, args] of [
    ['rename', { newName: 'X' }],
    ['variable', { action: 'add', varName: 'X' }],
  ]) {
    expect(await kb.refused(tool, { name: 'Twice', ...args })).toMatchObject({
      code: 'READ_ONLY',
      message: expect.stringContaining('audit week'),
    });
  }
  expect((await kb.call('variable', { action: 'list', name: 'Twice' })).count).toBe(2);
  const served = createDispatcher({ toolsets: ['genexus'] }).tools({ scopes: ['model:write'] });
  expect(served.map(({ name }) => name)).toEqual(['gx_variable', 'read_guide']);
});

test('no number of reads makes a revision, and nor does a write that changes nothing', async () => {
  const kb = await newKb(LIBRARY);
  const agent = await overStdio(kb.app.target);
  const values = { name: 'Loan', pattern: 'a' };
  const { tools } = await agent.client.listTools();
  const reads = tools.filter(
    ({ name, annotations, inputSchema: { required = [] } }) =>
      name.startsWith('gx_') && annotations.readOnlyHint && required.every((key) => values[key]),
  );
  expect(reads.length).toBeGreaterThan(20);
  for (const { name, inputSchema } of reads)
    await agent.call(name, Object.fromEntries((inputSchema.required ?? []).map((key) => [key, values[key]])));
  for (const [name, section] of [
    ['Twice', 'source'],
    ['Loan', 'structure'],
    ['Receipt', 'structure'],
  ]) {
    expect((await kb.write('modify', { name, section, content: await kb.read(name, section) })).change).toBe(null);
  }
  expect((await kb.app.call('list_changes', {})).total).toBe(1);
});

test('levels nest, and what stays in a structure keeps its links and all that is not known', async () => {
  const kb = await newKb(LIBRARY);
  const nest = (depth, leaf) => [
    leaf(depth),
    ...(depth < 12 ? [{ name: `Level${depth}`, structure: nest(depth + 1, leaf) }] : []),
  ];
  const deepest = (level) => (level.levels[0] ? deepest(level.levels[0]) : level);
  await kb.write('create', {
    type: 39,
    name: 'Deep',
    structure: nest(1, (depth) => ({ name: `Key${depth}`, type: 'Id', key: true })),
  });
  expect(deepest(await kb.call('structure', { name: 'Deep' }))).toMatchObject({
    name: 'Level11',
    key: ['Key12'],
    attributes: [{ type: 'Domain:Id' }],
  });

  const [item] = /<Item .*<\/Item>(?=<\/Level>)/.exec(await kb.read('Receipt', 'xml'));
  const lines = {
    name: 'Lines',
    isCollection: true,
    itemName: 'Line',
    structure: nest(1, () => ({ name: 'Fee', type: 'Attribute:loanfee' })),
  };
  await kb.write('modify', { name: 'Receipt', structure: [lines, { name: 'Number', type: 'Numeric', length: 9 }] });
  expect(await kb.read('Receipt', 'xml')).toContain(item);
  expect(deepest(await kb.call('structure', { name: 'Receipt' })).attributes).toMatchObject([
    { type: 'Attribute:LoanFee' },
  ]);

  const variable = (args) => kb.write('variable', { name: 'Twice', ...args });
  await variable({ action: 'add', varName: 'Line', dataType: 'Receipt.Line' });
  await variable({ action: 'update', varName: 'In', isCollection: true });
  await variable({ action: 'update', varName: 'Out', dataType: 'Numeric', length: 10, decimals: 2 });
  expect((await kb.call('variable', { action: 'list', name: 'Twice' })).variables).toEqual([
    { name: 'In', type: 'Domain:Id', isCollection: true },
    { name: 'Out', type: 'Numeric', length: 10, decimals: 2, isCollection: false },
    { name: 'Line', type: 'sdt:Receipt.Line', isCollection: false },
  ]);
  expect((await variable({ action: 'delete', varName: 'Out' })).findings).toContainEqual(
    expect.objectContaining({ message: '&Out is not declared.' }),
  );
});

test.each([
  [
    'Twice',
    'procedure',
    [
      [/(?<=ame="|<Value>)Twice|(?<=description=")Twice/g, 'Other'],
      ['twice(LoanFee)', 'Other(LoanFee)'],
    ],
  ],
  [
    'Receipt',
    'sdt',
    [
      [
        /(?<= (?:[nN]ame|description|fullyQualifiedName)="|<Value>|sdt:)(?<!Variable Name="|<Documentation \/>.{40,50})Receipt/g,
        'Other',
      ],
    ],
  ],
  ['Menu', 'webcomponent', [[/\bMenu\b/g, 'Other']]],
  ['Desk', 'webpanel', [[/\bDesk\b/g, 'Other']]],
  ['ReaderName', 'attribute', [[/\bReaderName\b(?!" +(parent|>))/g, 'Other']]],
  ['LoanFee', 'attribute', [[/\bLoanFee\b/g, 'Other']]],
  ['State', 'domain', [[/\bState\b/g, 'Other']]],
])('renaming %s rewrites its uses and nothing else', async (name, type, replacements) => {
  const kb = await newKb(LIBRARY);
  const users = await kb.users(name, type);
  await kb.write('rename', { name, type, newName: 'Other' });
  const plain = (xml) => withoutStamps(xml).replace(/ description="\w+"/g, '');
  expect(plain(await kb.exported({ all: true }))).toBe(
    plain(replacements.reduce((xml, [from, to]) => xml.replace(from, to), LIBRARY)),
  );
  expect(await kb.users('Other', type)).toEqual(users);
});

test('a move and a rename keep every name meaning what it meant', async () => {
  const kb = await newKb(LIBRARY);
  await kb.write('move', { name: 'Receipt', targetModule: 'Billing' });
  await kb.write('move', { name: 'Charge', targetModule: '' });
  expect(await kb.read('Desk')).toContain('  Charge.Call()');
  expect(await kb.read('Charge', 'variables')).toContain('sdt:Receipt, Billing');
  await kb.write('move', { name: 'Receipt', targetModule: 'Root Module' });
  expect(await kb.read('Charge', 'variables')).toContain('"sdt:Receipt"');

  await kb.write('create', { type: 34, name: 'Pay', module: 'Billing' });
  await kb.write('create', { type: 34, name: 'Till', source: 'Pay()\r\nTill()' });
  await kb.write('rename', { name: 'Till', newName: 'Pay' });
  expect(await kb.read('Pay')).toBe('Billing.Pay()\r\nPay()');
  await kb.write('create', { type: 34, name: 'Inner', module: 'Billing', source: '&Time = Twice(1)' });
  expect((await kb.refused('rename', { name: 'Billing.Pay', newName: 'Twice' })).message).toContain(
    'Billing.Inner could no longer name Procedure Twice',
  );
});

test("a design system's headers follow its name, and its importers too", async () => {
  const kb = await newKb();
  await kb.write('create', {
    type: 'dso',
    name: 'Base',
    tokens: '/* Base */ tokens Base { }',
    styles: 'styles Base { .Base { } }',
  });
  await kb.write('create', { type: 'dso', name: 'Top', styles: 'styles Top { @import Base; // @import Base;\n }' });
  expect((await kb.write('rename', { name: 'Base', newName: 'Core' })).alsoChanged).toEqual(['DesignSystem Top']);
  expect([await kb.read('Core', 'tokens'), await kb.read('Core', 'styles'), await kb.read('Top')]).toEqual([
    '/* Base */ tokens Core { }',
    'styles Core { .Base { } }',
    'styles Top { @import Core; // @import Base;\n }',
  ]);
});

test('history, diff and compare read the parts', async () => {
  const kb = await newKb(LIBRARY);
  const targetDb = await kb.exportFile({ all: true });
  await kb.write('modify', { name: 'Twice', section: 'rules', content: 'parm(in:&In,\r\nout:&Out);', message: 'Wrap' });
  await kb.write('rename', { name: 'Twice', newName: 'Double' });
  expect((await kb.call('history', { name: 'Double' })).versions).toMatchObject([
    { versionId: 3 },
    { description: 'Wrap', userName: userInfo().username },
    { versionId: 1 },
  ]);
  expect(await kb.call('diff', { name: 'Double', versionB: 2 })).toMatchObject({
    versionA: 1,
    linesAdded: 2,
    linesRemoved: 1,
    diff: expect.stringContaining('+out:&Out);'),
  });
  expect(await kb.call('compare', { name: 'Double', targetDb, section: 'rules' })).toMatchObject({
    identical: false,
    linesAdded: 1,
    linesRemoved: 2,
  });
  expect((await kb.call('compare', { name: 'Desk', targetDb })).identical).toBe(true);
});

test("the guide's calls work, and its limits are the code's", async () => {
  const [kb, guide] = [await newKb(), readFileSync('docs/genexus.md', 'utf8')];
  for (const [, tool, args] of guide.matchAll(/^```json gx_(\w+)\n(.*?)^```/gms))
    expect((await kb.call(tool, JSON.parse(args))).findings).toBe(undefined);
  expect(await kb.read('CountBooks')).toContain('Where LoanNumber = &LoanId');
  expect([...guide.matchAll(/\| ([\d,]+) \|$/gm)].map(([, figure]) => Number(figure.replaceAll(',', '')))).toEqual(
    Object.values(GX_LIMITS),
  );
});

test("what was generated for a transaction moves and goes with it, and a diagram's and a caption's names follow", async () => {
  const book = OBJECTS.find((xml) => xml.includes('name="Book"'));
  const [, guid] = / guid="(.*?)"/.exec(book);
  const generated = object('WebPanel', 'ViewBook', {
    events: 'Book.Call()',
    layout: '<data labelCaption="=BookTitle.ContextualTitle" />',
    parts: ['<Part><Node Object="1db606f2-af09-4cf9-a3b5-b481519d28f6-Book" /></Part>'],
  }).replace(/parentGuid=".*?"/, `parentGuid="${guid}" parent="Book"`);
  const kb = await newKb(
    exportOf([...OBJECTS, generated, object('Procedure', 'Show', { source: 'ViewBook()' })], ATTRIBUTES),
  );
  await kb.write('move', { name: 'Book', targetModule: 'Billing' });
  await kb.write('rename', { name: 'BookTitle', newName: 'Title' });
  expect(await kb.read('Billing.ViewBook', 'xml')).toMatch(
    /parent="Billing.Book".*-Billing.Book".*\[Book.Call.*"=Title\./s,
  );
  expect(await kb.write('delete', { name: 'Book', force: true })).toMatchObject({
    alsoDeleted: ['WebPanel Billing.ViewBook'],
    usedBy: ['Procedure Show'],
  });
  expect((await kb.call('export', { all: true, outputDir: scratchFolder() })).warnings).toEqual([
    expect.stringContaining('2 of the imported objects are gone'),
  ]);
});
