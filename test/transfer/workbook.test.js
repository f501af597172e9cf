import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { strFromU8, unzipSync, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { newTransferApp } from './in-process.js';
import { matching } from './support.js';
import { cell, styled, workbook } from './workbooks.js';

const MODEL = `
create entity S.Tag (Code: String(10) unique);
create entity S.Item (
  Name: String(unlimited), Amount: Decimal, Count: Integer, Big: Long, Day: Date, At: DateTime,
  Local: DateTime not localized, Done: Boolean
);
create association S.Item_Tag from S.Item to S.Tag;`;

const formats = [14, 22, '00000', '0.0%', 'h:mm', '[$-407]d. mmmm yyyy;@', '#,##0.00 "days"', '[h]:mm', '"C-"000'];
const [DATE, MOMENT, ZEROS, PERCENT, TIME, GERMAN, DAYS, HOURS, CODE] = formats.map((_, at) => at + 1);
const strings = [
  '<r><t>Ri</t></r><r><rPr><b/></rPr><t>ch</t></r><rPh><t>aid</t></rPh>',
  '<t>a_x0009_b_x005F_x0041_\r\nc</t>',
];
const shared = (index) => cell('t="s"', `<v>${index}</v>`);
const oneCell = (field, value, options) => workbook({ Data: [[field], [value]] }, { formats, strings, ...options });

test('a cell gives the value that it shows', async () => {
  const app = await newTransferApp(sqlite, MODEL);
  const tag = await app.create('Tag', { Code: 'C-007' });
  const from1904 = { settings: '<workbookPr date1904="1"/>' };
  for (const [field, value, expected, options] of [
    ['Amount', 0.1 + 0.2, '0.3'],
    ['Amount', 1.234, '1.234', { decimal: 'comma' }],
    ['Amount', 1000000.1 - 1000000, '0.1'],
    ['Amount', styled(0, '1.5E-7'), '0.00000015'],
    ['Amount', styled(DAYS, 1250.555), '1250.555'],
    ['Amount', cell('', '<f>1/4</f><v>0.25</v>'), '0.25'],
    ['Amount', styled(PERCENT, 0.07), '0.07', { percent: 'fraction' }],
    ['Amount', styled(PERCENT, 0.07), '7', { percent: 'points' }],
    ['Amount', '7,5 %', '0.075', { percent: 'fraction' }],
    ['Count', styled(PERCENT, 0.07), 7],
    ['Count', 2.9999999999999996, 3],
    ['Big', styled(0, '1.23456789012345E+14'), '123456789012345'],
    ['Name', styled(ZEROS, 501), '00501'],
    ['Name', styled(PERCENT, 0.075), '7.5%'],
    ['Name', styled(1, 4006381333931), '4006381333931', { formats: ['0.00E+00'] }],
    ['Name', styled(TIME, 0.395833333333333), '9:30'],
    ['Name', styled(HOURS, 1.5), '36:00'],
    ['Name', shared(0), 'Rich'],
    ['Name', shared(1), 'a\tb_x0041_\nc'],
    ['Name', cell('t="str"', '<f>A1</f><v>x &amp; y</v>'), 'x & y'],
    ['Name', '=1+1', '=1+1'],
    ['Done', cell('t="b"', '<v>1</v>'), true],
    ['Day', styled(DATE, 46047), '2026-01-25', { timezone: 'Pacific/Auckland' }],
    ['Day', styled(GERMAN, 59), '1900-02-28'],
    ['Day', styled(DATE, 61), '1900-03-01'],
    ['Day', styled(DATE, 44585), '2026-01-25', from1904],
    ['At', styled(MOMENT, 46047.5868055556), '2026-01-25T13:05:00.000Z', { timezone: 'Europe/Berlin' }],
    ['Local', styled(MOMENT, 46047.5868055556), '2026-01-25T14:05:00.000', { timezone: 'Europe/Berlin' }],
    ['At', cell('t="d"', '<v>2026-01-25T14:04:59.99999999999</v>'), '2026-01-25T14:05:00.000Z'],
    ['Item_Tag', styled(CODE, 7), tag.id],
  ]) {
    await app.load('Item', oneCell(field, value, options), options);
    expect((await app.rows('Item', field)).at(-1), JSON.stringify(value)).toEqual([expected]);
  }
});

test('a cell without a sure value is named by its sheet and place', async () => {
  const app = await newTransferApp(sqlite, MODEL);
  const uncalculated = { settings: '<calcPr fullCalcOnLoad="1"/>' };
  for (const [field, value, fault, options] of [
    ['Amount', cell('', '<f>B1*2</f><v/>'), /^Data!A2: Amount is "=B1\*2", a formula whose result is not in the file/],
    ['Amount', cell('', '<f>B1*2</f><v>0</v>'), /whose result is not in the file/, uncalculated],
    ['Name', cell('t="e"', '<f>1/0</f><v>#DIV/0!</v>'), /^Data!A2: Name is "#DIV\/0!", a spreadsheet's error value/],
    ['Name', styled(0, '4.11111111111111E+15'), /more than 15 digits/],
    ['Amount', styled(PERCENT, 0.15), /"15%", which can mean 0.15 or 15\. Settle it with --percent/],
    ['Amount', 0.0000000001, /8 after it/],
    ['Amount', styled(DATE, 46047), /must be a number, not "2026-01-25"/],
    ['Day', styled(DATE, 60), /no day of the calendar/],
    ['Day', 46047, /count of days/],
    ['At', styled(TIME, 0.5), /must be a date/],
  ])
    expect(await app.faults('Item', oneCell(field, value, options))).toEqual(matching(fault));
  const error = cell('t="e"', '<v>#N/A</v>');
  const book = workbook({
    'Q1 list': [
      ['Name', 'Count'],
      ['a', error],
      ['b', 1, null, 'stray'],
    ],
  });
  expect(await app.faults('Item', book)).toEqual(
    matching(/^'Q1 list'!B2: /, /^'Q1 list'!D3: "stray" stands in a column without/),
  );
  expect(await app.load('Item', book, { skip: ['Count', ''] })).toMatchObject({ created: 2 });
  expect(await app.load('Item', book, { skip: [''], empty: ['#n/a'] })).toMatchObject({ created: 2 });
});

test('the table is found under a title, among gaps and merged cells, whatever the namespaces', async () => {
  const app = await newTransferApp(sqlite, MODEL);
  const rows = [
    ['Our items'],
    '<row r="4"><c r="B4" t="str"><v>Name</v></c><c r="D4" t="str"><v>count</v></c></row>',
    [null, 'a', null, 1],
    [null, null, null, 2],
    [null, null],
    '<row r="9"><c r="D9"><v>3</v></c></row>',
  ];
  const strict = (xml) =>
    xml
      .replaceAll('schemas.openxmlformats.org/spreadsheetml/2006', 'purl.oclc.org/ooxml/spreadsheetml')
      .replaceAll('schemas.openxmlformats.org/officeDocument/2006', 'purl.oclc.org/ooxml/officeDocument');
  const prefixed = (xml) => xml.replace(/<(\/?)(?=[a-z])/g, '<$1x:').replace('xmlns=', 'xmlns:x=');
  for (const rewrite of [undefined, strict, prefixed]) {
    const { created } = await app.load('Item', workbook({ Data: { rows, merged: ['A1:D1', 'B5:B7'] } }, { rewrite }));
    expect((await app.rows('Item', 'Name', 'Count')).slice(-created)).toEqual([
      ['a', 1],
      ['a', 2],
      [null, 3],
    ]);
  }
});

test('the sheet is the one that is named, or the only visible one that fits', async () => {
  const app = await newTransferApp(sqlite, MODEL);
  const table = (name) => [
    ['Name', 'Count'],
    [name, 1],
  ];
  const hidden = { rows: table('hidden'), state: 'hidden' };
  const months = workbook({ Jan: table('jan'), Feb: table('feb'), Old: hidden });
  await app.load('Item', workbook({ Old: hidden, Cover: [['Name'], ['Our firm']], Data: table('data') }));
  await app.load('Item', workbook({ Jan: table('jan'), Items: table('items') }));
  await app.load('Item', months, { sheet: 'feb' });
  await app.load('Item', months, { sheet: 'Old' });
  expect((await app.rows('Item', 'Name')).flat()).toEqual(['data', 'items', 'feb', 'hidden']);
  expect(await app.faults('Item', months)).toEqual([
    'Several sheets could hold S.Item: "Jan", "Feb". Name one with --sheet.',
  ]);
  expect(await app.faults('Item', months, { sheet: 'Mar' })).toEqual(matching(/no sheet "Mar".* "Jan", "Feb", "Old"/));
});

test('a file that is too large, damaged or of another kind is refused with its cause', async () => {
  const app = await newTransferApp(sqlite, MODEL);
  const good = oneCell('Name', 'intact', { level: 0 });
  const declaring = (part, size) => {
    const book = oneCell('Name', 'a'.repeat(100_000));
    // The size stands 22 bytes before the name in the zip's directory.
    book.writeUInt32LE(size, book.lastIndexOf(part) - 22);
    return book;
  };
  for (const [book, fault] of [
    [declaring('xl/sheet0.xml', 2 ** 30 + 1), /inflates to too many bytes: the limit is 1,073,741,824/],
    [declaring('xl/strings.xml', 2 ** 28 + 1), /inflates to too many bytes: the limit is 268,435,456/],
    [declaring('xl/sheet0.xml', 1000), /is damaged: too many bytes/],
    [oneCell('Name', '<a>'.repeat(100)), /nested too deeply/],
    [workbook({ Item: [] }, { rewrite: (xml) => xml.replace('<xf/>', '<xf/>'.repeat(2e6)) }), /too many elements/],
    [good.subarray(0, -30), /is damaged/],
    [Buffer.from(good.toString('latin1').replace('intact', 'broken'), 'latin1'), /does not match its checksum/],
    [Buffer.from(zipSync({ 'content.xml': Buffer.from('<a/>') })), /OpenDocument/],
  ])
    expect(await app.faults('Item', book)).toEqual(matching(fault));
  for (const [name, fault] of [
    ['old.xls', /in the \.xls format/],
    ['locked.xlsx', /protected by a password/],
  ]) {
    writeFileSync(join(app.cwd, name), Buffer.from('d0cf11e0a1b11ae1', 'hex'));
    expect((await app.run(['load', 'Item', name])).stderr).toMatch(fault);
  }
  await app.create('Item', { Name: 'a'.repeat(32_768) });
  expect((await refusal(app.dump('Item', { format: 'xlsx' }))).message).toMatch(
    /^Name of the record \d+ has too many characters/,
  );
});

onEachEngine('a workbook', (engine) => {
  test('that was dumped has real numbers and dates, no formula, and loads as the same records in any zone', async () => {
    const [from, to] = [await newTransferApp(engine, MODEL), await newTransferApp(engine, MODEL)];
    for (const data of [
      {
        Name: '=1+1',
        Amount: '19.9',
        Count: -3,
        Big: '123456789012345',
        Day: '2026-01-25',
        At: '2026-01-25T11:00:00Z',
      },
      { Name: '', Amount: '12345678901234567890.123', Big: '9223372036854775807', Day: '1899-12-31', Done: true },
      {
        Name: ' a\r\n\u0001_x000D_<&😀 ',
        Amount: '0.00000001',
        At: '2026-10-25T00:30:00Z',
        Local: '2026-03-29T02:30:00.001',
      },
      { Name: "'", At: '2026-10-25T01:30:00Z', Day: '9999-12-31' },
      { Name: '007', At: '9999-12-31T23:59:59.999Z', Local: '9999-12-31T23:59:59.999' },
    ])
      await from.create('Item', data);
    expect((await from.run(['dump', 'Item', '-o', 'out.xlsx', '--timezone', 'Europe/Berlin'])).status).toBe(0);
    const path = join(from.cwd, 'out.xlsx');
    const sheet = strFromU8(unzipSync(readFileSync(path))['xl/worksheets/sheet1.xml']);
    const values = [.../<row r="2">.*?<\/row>/.exec(sheet)[0].matchAll(/<v>(.*?)</g)].map(([, value]) => value);
    expect(values).toEqual(['19.9', '-3', '123456789012345', '46047', '46047.5', '0']);
    expect(sheet).not.toContain('<f>');
    expect((await to.run(['load', 'Item', path, '--timezone', 'Asia/Tokyo'])).status).toBe(0);
    const asJson = async (app) => String(await app.dump('Item', { format: 'jsonl' }));
    expect(await asJson(to)).toBe(await asJson(from));
  });
});
