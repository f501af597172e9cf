import { expect, test } from 'vitest';
import { sqlite } from '../support/engines.js';
import { matching, newLoadingApp } from './support.js';

const MODEL = `
create enumeration S.Status (Open, OnHold 'Waiting for stock', APlus 'A+', AMinus 'A-');
create entity S.Sale (
  Name: String(100), Total: Decimal, Count: Long, OrderedOn: DateTime, Paid: Boolean, Status: S.Status
);`;
const FIELDS = ['Name', 'Total', 'OrderedOn', 'Paid', 'Status'];
const MEANT = [
  ['Café; "Zoë", €', '1234.5', '2026-03-04T00:00:00.000Z', true, 'OnHold'],
  ['Two\nlines', '-19.9', '2026-01-25T00:00:00.000Z', false, null],
];
const NAME = '"Café; ""Zoë"", €"';
const CLEAN = `${FIELDS}\n${NAME},1234.5,2026-03-04,true,OnHold\n"Two\nlines",-19.9,2026-01-25,false,\n`;
const windows1252 = (text) => Buffer.from(text.replaceAll('€', '\x80'), 'latin1');

test.each([
  ['clean', CLEAN],
  ['with a BOM and CRLF, and no last line end', `\uFEFF${CLEAN.trim().replaceAll('\n', '\r\n')}`],
  ['with split accents, as macOS has them', CLEAN.normalize('NFD')],
  [
    'by Excel in the US, under a title',
    `Sales 2026,,,,\r\n"Printed by ""Ann""",,,,\r\n,,,,\r\nNAME,Total ($),Ordered On,Paid?,status\r\n${NAME},"$1,234.50 ",3/4/2026,TRUE,Waiting for stock\r\n,,,,\r\n"Two\nlines",($19.90),1/25/2026,FALSE,\r\n,,,,\r\n`,
  ],
  [
    'by Excel in Germany',
    windows1252(
      `sep=;\r\nName;Total;OrderedOn;Paid;Status\r\n${NAME};1.234,50 €;04.03.2026;WAHR;on hold\r\n"Two\nlines";-19,90 €;25.01.2026;FALSCH;\r\n`,
    ),
    '--encoding',
    'windows-1252',
  ],
  [
    "as Excel's Unicode Text",
    Buffer.from(
      `\uFEFF${FIELDS.join('\t')}\r\n${NAME}\t1234.5\t4-Mar-26\tyes\tOnHold\r\n"Two\nlines"\t-19.9\t25-Jan-26\tno\t\r\n`,
      'utf16le',
    ),
    '--encoding',
    'utf-16le',
  ],
  [
    'by LibreOffice in France, with every cell in quotes',
    `"Name";"Total";"OrderedOn";"Paid";"Status"\n${NAME};"1\u202f234,5";"04/03/26";"VRAI";"OnHold"\n"Two\nlines";"−19,9";"25/01/26";"FAUX";""\n`,
  ],
  [
    'by Google Sheets in the Netherlands',
    `${FIELDS}\r\n${NAME},"1.234,50",4-3-2026 0:00:00,TRUE,OnHold\r\n"Two\nlines","-19,90",25-1-2026 0:00:00,FALSE,`,
  ],
  [
    'by hand, in two parts that were joined',
    `status, paid, ordered_on, total, name,\r  \rONHOLD , x, "March 4, 2026", 1234.5, ${NAME},\rstatus, paid, ordered_on, total, name,\r, , 2026/1/25, 19.9-, "Two\nlines"\r`,
  ],
  [
    'as JSON Lines',
    `\uFEFF{"name":${JSON.stringify(MEANT[0][0])},"Total":1234.5,"Ordered on":"2026-03-04","Paid":true,"Status":"Waiting for stock"}\r\n\r\n{"Name":"Two\\nlines","Total":"-19.9","OrderedOn":"25 Jan 2026","Status":null}`,
  ],
])('a file saved %s gives the same records', async (_, content, ...flags) => {
  const app = await newLoadingApp(sqlite, MODEL);
  await app.load('Sale', content, ...flags);
  expect(await app.rows('Sale', ...FIELDS)).toEqual(MEANT);
});

test.each([
  [
    'Total',
    {
      '1 234 567,8': '1234567.8',
      "1'234.5": '1234.5',
      '12,34,567.5': '1234567.5',
      '1.5E+3': '1500',
      '１２': '12',
      ',5': '0.5',
      '0,125': '0.125',
      '+7.50': '7.5',
      '-0': '0',
      '100.000000000': '100',
    },
  ],
  [
    'Count',
    { '1,234,567': '1234567', '12.0': '12', '1,200': '1200', '007': '7', '9223372036854775807': '9223372036854775807' },
  ],
  ['Status', { 'a+': 'APlus', 'A-': 'AMinus', ON_HOLD: 'OnHold', 'waiting  for Stock': 'OnHold' }],
  [
    'Name',
    {
      "'s-Hertogenbosch": "'s-Hertogenbosch",
      "'=1+1": '=1+1',
      '=1+1': '=1+1',
      '5" nail': '5" nail',
      '007': '007',
      '" a "': ' a ',
    },
  ],
  [
    'OrderedOn',
    {
      '1/25/2026 12:05 AM': '2026-01-25T00:05:00.000Z',
      '1/25/2026 12:05:09\u202fpm': '2026-01-25T12:05:09.000Z',
      '2026-01-25 09:30:00.25+01': '2026-01-25T08:30:00.250Z',
      'Sun, 25 Jan 2026 09:30:00 GMT': '2026-01-25T09:30:00.000Z',
      'Sunday, January 25th, 2026': '2026-01-25T00:00:00.000Z',
      '4. März 2026': '2026-03-04T00:00:00.000Z',
      '4 juil. 2026': '2026-07-04T00:00:00.000Z',
      '2024年2月29日': '2024-02-29T00:00:00.000Z',
      20260304: '2026-03-04T00:00:00.000Z',
      '5/5/68': '1968-05-05T00:00:00.000Z',
    },
  ],
])('%s is read in the ways that people write it', async (field, meanings) => {
  const app = await newLoadingApp(sqlite, MODEL);
  await app.load('Sale', [field, ...Object.keys(meanings)].join('\n'), '--delimiter', ';');
  expect(await app.column('Sale', field)).toEqual(Object.values(meanings));
});

test('what is ambiguous names the flag that settles it, unless another cell does, however far down', async () => {
  const app = await newLoadingApp(sqlite, MODEL);
  const file = 'Total;OrderedOn\n1,234;03/04/2026\n';
  expect(await app.faults('Sale', file)).toEqual([
    '2:1 Total is "1,234", which can mean 1234 or 1.234. Settle it with --decimal point or --decimal comma.',
    '2:2 OrderedOn is "03/04/2026", which can mean 2026-04-03 or 2026-03-04. Settle it with --date-order dmy or --date-order mdy.',
  ]);
  expect(await app.faults('Sale', `${file}2,5;25/12/2026\n2.5;12/25/2026`)).toEqual(
    matching(/^2:1 .*--decimal/, /^2:2 .*--date-order/),
  );
  expect(await app.faults('Sale', 'Name,Count\na,12.000')).toEqual(matching(/^2:2 .*--decimal/));
  expect(await app.faults('Sale', 'Total;Name\n2,5;a', '--decimal', 'point')).toEqual(
    matching(/^2:1 .*does not fit --decimal point/),
  );
  await app.load('Sale', file, '--decimal', 'point', '--date-order', 'mdy');
  await app.load('Sale', 'Total,OrderedOn\n1.234,26/03/04', '--date-order', 'ymd', '--first-year', '1900');
  await app.load('Sale', `${file}${'1;\n'.repeat(30_000)}2,5;25/12/2026`);
  expect((await app.rows('Sale', 'Total', 'OrderedOn')).slice(0, 3)).toEqual([
    ['1234', '2026-03-04T00:00:00.000Z'],
    ['1.234', '1926-03-04T00:00:00.000Z'],
    ['1.234', '2026-04-03T00:00:00.000Z'],
  ]);
});

test('each bad row is named by the line that it starts on, and its column', async () => {
  const app = await newLoadingApp(sqlite, MODEL);
  const rows = [
    'Export',
    'Name,Total,Count,OrderedOn,Paid,Status,',
    '"a\r\nb",€5,1.5,2026-02-30,maybe,A,',
    '',
    'c,$5,1.23457E+11,46085,,,',
    'Bolt, Inc,12%,,,,,x',
    'd,1',
    'e,,,,,,stray',
    '"f,,,,,,',
  ];
  expect(await app.faults('Sale', rows.join('\r\n'))).toEqual(
    matching(
      /^3:3 Count must be a whole number/,
      /^3:4 OrderedOn must be a date that exists/,
      /^3:5 Paid must be true or false/,
      /^3:6 Status must be one of/,
      /^6:2 .*where an earlier row has €/,
      /^6:3 .*a spreadsheet has rounded/,
      /^6:4 .*count of days/,
      /^7 The header has 6 cells, and this row 8.*needs quotes/,
      /^8 The header has 6 cells, and this row 2/,
      /^9:7 "stray" stands in a column without a heading/,
      /^10 .*quote that is never closed/,
    ),
  );
});

test.each([
  ['', /The file is empty/],
  [windows1252('Name\nCafé'), /is not UTF-8 text.*--encoding/],
  [Buffer.from('Name\nab', 'utf16le'), /--encoding utf-16le/],
  ['Acme,12\nBolt,13', /No header names a field.*The fields are Name, Total/],
  ['Name,Totl\na,1', /^1:2 S.Sale has no field "Totl". Did you mean Total\?.*--skip/],
  ['Name,name\na,b', /^1:2 "Name" and "name" name the same field/],
  ['Name,Total\na,1\nb,2\nTotal,3', /^4 .*looks like the totals/],
  ['Name,Total\n"a"b,1', /^2 .*after its closing quote/],
  ['[\n {"Name": "a"}\n]', /one JSON list/],
  ['{"Name": "a"}\n{"Name": "b",}', /^2 .*not valid JSON/],
  ['{"Count": 12345678901234567890}', /^1 Count must be from .* not 12345678901234567890/],
])('a file that cannot be read is refused with the cause (%#)', async (content, cause) => {
  const app = await newLoadingApp(sqlite, MODEL);
  expect(await app.faults('Sale', content)).toEqual(matching(cause));
  expect(await app.column('Sale', 'id')).toEqual([]);
});

test('flags map and skip columns, and a flag that names no column is a fault', async () => {
  const app = await newLoadingApp(sqlite, MODEL);
  const file = ',Firma,Notiz,Total\n0,Acme,x,5';
  const flags = ['--column', 'firma=Name', '--skip', 'Notiz', '--skip', ''];
  expect(await app.faults('Sale', file, ...flags, '--skip', 'Totl')).toEqual(
    matching(/--skip names "Totl".*Did you mean Total/),
  );
  expect((await app.run(['load', 'Sale', '-', ...flags], file)).stdout).toMatch(/^Loaded 1 record into S.Sale/);
  expect(await app.rows('Sale', 'Name', 'Total')).toEqual([['Acme', '5']]);
});
