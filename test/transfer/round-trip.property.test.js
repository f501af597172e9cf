import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { onEachEngine, sqlite } from '../support/engines.js';
import { newLoadingApp } from './support.js';

const { SEED = 1, RUNS = 2 } = process.env;

const MODEL = `
create enumeration P.Kind (A 'B', B 'A', Other);
create entity P.Tag (Label: String(200) unique);
create entity P.Node (
  Text: String(unlimited) default 'none', Code: Integer unique, Big: Long, Amount: Decimal default 1, At: DateTime,
  Flag: Boolean default true, Kind: P.Kind, Bytes: Binary, No: AutoNumber default 100,
  owner: AutoOwner, changedBy: AutoChangedBy, createdDate: AutoCreatedDate, changedDate: AutoChangedDate
);
create entity P.Leaf extends P.Node (Extra: String(200));
create entity P.Branch extends P.Node (Extra: Decimal);
create association P.Parent from P.Node to P.Node;
create association P.Friends from P.Node to P.Node type ReferenceSet;
create association P.Tags from P.Leaf to P.Tag type ReferenceSet;
create module role P.All; create user role Writer (P.All);
grant create, write * on entity P.Node to P.All;`;

const PIECES = [...`'"=+-@,;|\t\r\n \u00a0\uFEFF＝a1`, '\r\n', 'e\u0301', '😀', 'Total', '1,234', '{now}'];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 4 }).map((pieces) => pieces.join(''));
const decimal = fc.tuple(fc.integer({ min: -2000, max: 2000 }), fc.nat(9999)).map((parts) => parts.join('.'));
const pick = fc.nat(99);
const node = fc.record({
  type: fc.constantFrom('Node', 'Leaf', 'Branch'),
  byUser: fc.boolean(),
  isDeleted: fc.nat(9).map((n) => n === 0),
  extra: fc.tuple(text, decimal),
  links: fc.tuple(fc.option(pick), fc.array(pick, { maxLength: 3 })),
  data: fc.record({
    Text: fc.option(text),
    Big: fc.option(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(String)),
    Amount: fc.option(decimal),
    At: fc.option(
      fc
        .date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true })
        .map((date) => date.toISOString()),
    ),
    Flag: fc.boolean(),
    Kind: fc.option(fc.constantFrom('A', 'B', 'Other')),
    Bytes: fc.option(fc.uint8Array({ maxLength: 4 }).map((bytes) => Buffer.from(bytes).toString('base64'))),
  }),
});
const world = fc.tuple(
  fc.uniqueArray(text, { minLength: 20, maxLength: 20 }),
  fc.array(node, { minLength: 40, maxLength: 40 }),
);

async function fill(app, writer, [labels, nodes]) {
  const [tags, ids] = [[], []];
  for (const Label of labels) tags.push((await app.create('Tag', { Label })).id);
  for (const [Code, { type, byUser, extra, links, data }] of nodes.entries()) {
    const Tags = links[1].map((n) => tags[n % tags.length]);
    const own = { Node: {}, Leaf: { Extra: extra[0], Tags }, Branch: { Extra: extra[1] } }[type];
    ids.push((await (byUser && type === 'Node' ? writer : app).create(type, { ...data, ...own, Code })).id);
  }
  for (const [
    at,
    {
      links: [parent, friends],
    },
  ] of nodes.entries()) {
    const idOf = (n) => ids[n % ids.length];
    if (parent !== null) await app.update('Node', ids[at], { Parent: idOf(parent), Friends: friends.map(idOf) });
  }
  for (const [at, { isDeleted }] of nodes.entries()) if (isDeleted) await app.delete('Node', ids[at]);
}

/** Through the record tools, which share no code with a dump's files. */
async function everything(app) {
  const records = [];
  for (const object of ['Tag', 'Node']) {
    for (const { id, $type = object } of (await app.query(object, { fields: ['id'], limit: 1000 })).records)
      records.push([$type, (await app.get($type, id)).record]);
  }
  return records;
}

async function dumpWorkbook(app, object) {
  await app.dump(object, '-o', 'out.xlsx', '--timezone', 'America/New_York');
  return readFileSync(join(app.cwd, 'out.xlsx'));
}

onEachEngine('a dump', (engine) => {
  test('loads back equal into a new workspace, and no cell of it is a formula', async () => {
    const roundTrip = async (given) => {
      const source = await newLoadingApp(engine, MODEL);
      await fill(source, await source.user('wim', ['Writer']), given);
      const expected = await everything(source);
      expect(expected.length).toBeGreaterThan(40);
      for (const [format, targetEngine] of [
        ['csv', engine],
        ['jsonl', sqlite],
        ...(engine === sqlite ? [['xlsx', sqlite]] : []),
      ]) {
        const target = await newLoadingApp(targetEngine, MODEL);
        await target.user('wim', ['Writer']);
        for (const object of ['Tag', 'Node']) {
          const dump =
            format === 'xlsx' ? await dumpWorkbook(source, object) : await source.dump(object, '--format', format);
          expect((await target.load(object, dump)).warnings).toEqual([]);
          const cells = format === 'csv' ? parse(dump).flat() : [];
          expect(cells.filter((cell) => /^([\t\r]|\s*[=+\-@＝])/.test(cell) && !/^-\d+(\.\d+)?$/.test(cell))).toEqual(
            [],
          );
        }
        expect(await everything(target)).toEqual(expected);
        const highest = Math.max(...(await target.column('Node', 'No', { limit: 1000 })));
        expect(Number((await target.create('Node')).No)).toBe(highest + 1);
      }
    };
    await fc.assert(fc.asyncProperty(world, roundTrip), {
      seed: Number(SEED),
      numRuns: Number(RUNS),
      endOnFailure: true,
    });
  });
});
