import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { onEachEngine } from '../support/engines.js';
import { newTransferApp } from './in-process.js';
import { matching } from './support.js';
import { workbook } from './workbooks.js';

const MODEL = `
create module role S.Clerk;
create user role Clerk (S.Clerk);
create entity S.Customer (
  Number: AutoNumber, Email: String(40) unique, City: String(20) default 'Lyon', Credit: Decimal, Secret: Boolean,
  Pin: Integer unique
);
create entity S.Price (Year: Integer, Amount: Decimal);
create association S.Price_Customer from S.Price to S.Customer;
alter entity S.Price add unique (Price_Customer, Year);
create entity S.Group (Name: String(20));
create association S.Group_Parent from S.Group to S.Group;
alter entity S.Group add unique (Group_Parent, Name);
grant S.Clerk on S.Customer (create, read (Email, Credit), write (Email, City)) where '[Secret = false()]';`;

onEachEngine('load --match', (engine) => {
  test('changes the known records and makes the others, by any unique key', async () => {
    const app = await newTransferApp(engine, MODEL);
    await app.load('Customer', 'Email,City,Credit\na@x,Köln,1\nb@x,Bonn,2\n');
    const rows = [
      ['E-mail', 'City', 'Credit'],
      ['a@x', null, 10.5],
      ['b@x', '-', 'N/A'],
      ['c@x', null, '-'],
    ];
    writeFileSync(join(app.cwd, 'list.xlsx'), workbook({ Sheet1: rows }));
    const load = (...flags) => app.run(['load', 'Customer', 'list.xlsx', '--match', 'email', ...flags]);
    expect((await load()).stderr).toMatch(
      /Sheet1!C3: Credit must be a number, not "N\/A"\. If that means no value, pass --empty "N\/A"/,
    );
    expect((await load('--empty', '-', '--empty', 'n/a')).stdout).toMatch(/3 records into S.Customer, 1 of them new/);
    const customers = () => app.rows('Customer', 'Email', 'City', 'Credit');
    expect(await customers()).toEqual([
      ['a@x', 'Köln', '10.5'],
      ['b@x', null, null],
      ['c@x', 'Lyon', null],
    ]);

    await app.load('Customer', 'Number,Email\n2,b@y\n,d@x\n', { match: ['Number'] });
    expect((await customers()).map(([email]) => email)).toEqual(['a@x', 'b@y', 'c@x', 'd@x']);

    const match = ['Year', 'Customer'];
    await app.load('Price', 'Customer,Year,Amount\na@x,2025,1\nc@x,2025,2\n', { match });
    await app.load('Price', 'id,Customer,Year,Amount\n1,c@x,2025,3\n2,c@x,2026,4\n', { match });
    expect(await app.rows('Price', 'Year', 'Amount')).toEqual([
      [2025, '1'],
      [2025, '3'],
      [2026, '4'],
    ]);

    const many = Array.from({ length: 300 }, (_, n) => `n${n}@x\n`).join('');
    for (const [object, text, names, fault] of [
      ['Customer', 'Email\na@x\ne@x\na@x\n', ['Email'], /^Row 2 has the same Email/],
      ['Customer', `Email\n${many}n0@x\n`, ['Email'], /^Row 2 has the same Email/],
      ['Customer', 'Email,City\n,Bonn\n', ['Email'], /no Email to match by/],
      ['Customer', 'Number,City\n99,Bonn\n', ['Number'], /No record has the Number 99/],
      ['Customer', 'City\nBonn\n', ['City'], /no unique key of S.Customer.*--match Email/],
      ['Price', 'Year\n2025\n', ['Year'], /--match Price_Customer --match Year/],
      ['Price', 'Customer,Year\nz@x,2025\n', match, /points at no record/],
      ['Group', 'id,Parent,Name\n7,8,a\n', ['Parent', 'Name'], /may be the id of another row/],
    ])
      expect(await app.faults(object, text, { match: names })).toEqual(matching(fault));
  });

  test("keeps to the caller's rules, and tells no more of a hidden record than a create does", async () => {
    const app = await newTransferApp(engine, MODEL);
    await app.user('ann', ['Clerk']);
    await app.load('Customer', 'Email,Credit,Secret\na@x,1,no\nhidden@x,2,yes\n');
    const asAnn = { as: 'ann', match: ['Email'] };
    expect(await app.load('Customer', 'Email,City,Credit\na@x,Bonn,1\n', asAnn)).toMatchObject({ updated: 1 });
    expect(await app.faults('Customer', 'Email,Credit\na@x,5\n', asAnn)).toEqual(matching(/may not set Credit/));
    const hidden = 'Email,City\nhidden@x,Bonn\n';
    expect(await app.faults('Customer', hidden, asAnn)).toEqual(await app.faults('Customer', hidden, { as: 'ann' }));
    const [fault] = await app.faults('Customer', hidden, { as: 'ann', match: ['Pin'] });
    expect(fault).toMatch(/no unique key of S.Customer\. Its keys: --match Email\. /);
    expect(await app.rows('Customer', 'City', 'Credit')).toEqual([
      ['Bonn', '1'],
      ['Lyon', '2'],
    ]);
  });
});
