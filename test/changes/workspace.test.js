import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openDatabase } from '../../src/storage/open.ts';
import { transact } from '../../src/storage/transaction.ts';
import { resolvePath } from '../../src/tools/paths.ts';
import { unifiedDiff } from '../../src/workspace/diff.ts';
import { discardDraft, listDrafts, readDraft, saveDraft } from '../../src/workspace/drafts.ts';
import { applyPatch } from '../../src/workspace/patch.ts';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine, scratchFolder, sqlite } from '../support/engines.js';

const TEXT = 'a\n  b\nc\n\nd\n  b\ne\n';

test.each([
  ['wrong line numbers and counts', '@@ -40,9 +40,9 @@\n a\n-  b\n+  B', 'a\n  B\nc\n\nd\n  b\ne\n'],
  ['a bare header, in a fence', '```diff\n--- x\n+++ x\n@@\n-e\n+E\n```\n', 'a\n  b\nc\n\nd\n  b\nE\n'],
  ['an empty line of context without its space', '@@\n c\n\n+new\n d', 'a\n  b\nc\n\nnew\nd\n  b\ne\n'],
  ['other indentation in its context', '@@\n b\n-c\n+C', 'a\n  b\nC\n\nd\n  b\ne\n'],
  ['hunks out of order, with CRLF', '@@\r\n-e\r\n@@\r\n-a\r\n', '  b\nc\n\nd\n  b\n'],
])('a patch applies with %s', (_, patch, patched) => {
  expect(applyPatch(TEXT, patch)).toBe(patched);
  expect(applyPatch(TEXT.replaceAll('\n', '\r\n'), patch)).toBe(patched.replaceAll('\n', '\r\n'));
});

test.each([
  ['@@ -2,1 +2,1 @@\n-  b\n+x', 'more than one place, at lines 2, 6'],
  ['@@\n a\n-z', 'no line is "z"'],
  ['@@\n a\n-c', 'do not stand together'],
  ['@@ -3,0 +3,1 @@\n+x', 'no line of context'],
  ['@@\n-a\n@@\n-a\n+x', 'another hunk changes too'],
  ['@@\n-a\nplain', 'Line 3 of the patch'],
  ['just words', 'changes no line'],
  ['@@\n-a\n--- y\n+++ y\n@@\n-c', 'more than one file'],
])('the patch %j is refused', (patch, cause) => {
  expect(() => applyPatch(TEXT, patch)).toThrow(cause);
});

test('a diff of texts whose lines differ from each other patches one into the other', () => {
  const lines = fc
    .uniqueArray(fc.constantFrom(...'abcdefghijkl', '-x', '+y', '@@ z'), { minLength: 1 })
    .map((all) => `${all.join('\n')}\n`);
  fc.assert(
    fc.property(
      lines,
      lines,
      (before, after) => before === after || applyPatch(before, unifiedDiff(before, after)) === after,
    ),
    { seed: 1, numRuns: 500 },
  );
});

onEachEngine('drafts', (engine) => {
  test("are each author's own, and outlive the process", async () => {
    const target = await engine.newTarget();
    const within = async (work) => {
      const database = await openDatabase(target);
      return transact(database, { mode: 'write' }, work).finally(() => database.close());
    };
    const [owner, namesake, key] = [
      { name: 'ann' },
      { name: 'ann', userId: '7' },
      { language: 'flow', kind: 'flow', name: 'M.F' },
    ];
    await within(async (tx) => {
      for (const text of ['first', 'second']) await saveDraft(tx, owner, { ...key, text });
    });
    await within(async (tx) => {
      expect(await readDraft(tx, owner, { ...key, name: 'm.f' })).toMatchObject({ name: 'M.F', text: 'second' });
      expect([await listDrafts(tx, namesake, 'flow'), await discardDraft(tx, namesake, key)]).toEqual([[], false]);
      expect([await discardDraft(tx, owner, key), await listDrafts(tx, owner, 'flow')]).toEqual([true, []]);
    });
  });
});

test('a path argument stays under the root, through links too', async () => {
  const [root, outside] = [join(scratchFolder(), 'root'), scratchFolder()];
  mkdirSync(root);
  symlinkSync(outside, join(root, 'out'), 'junction');
  symlinkSync(join(outside, 'missing'), join(root, 'dangling'), 'junction');
  expect(await resolvePath({ root }, 'new/..x/a.md')).toMatch(/root.new...x.a\.md$/);
  for (const path of ['../a', outside, 'out/new/a', 'dangling', '../root2']) {
    expect((await refusal(resolvePath({ root }, path))).code).toBe('FORBIDDEN');
  }
  expect((await refusal(resolvePath('none', 'a'))).code).toBe('FORBIDDEN');
});

const LIBRARY = `
  create enumeration Lib.State (Open, Late);
  /** A title that the café lends out. */
  create entity Lib.Book (Copies: Integer);
  /** One book, lent to a member. ${'a'.repeat(40)}! */
  create entity Lib.Loan (State: Lib.State);
  create association Lib.Loan_Book from Lib.Loan to Lib.Book;
  create microflow Lib.InStock ($Book: Lib.Book) returns Boolean begin
    return $Book/Copies > 0;
  end;
  create microflow Lib.Lend ($Loan: Lib.Loan) begin
    retrieve $Found from $Loan/Lib.Loan_Book;
    call microflow Lib.InStock (Book = $Found);
  end;
  create microflow Lib.Start () begin call microflow Lib.Lend (Loan = empty); end;`;

test('search_model takes words in any order, case and accent, and ranks names first', async () => {
  const app = await newApp(sqlite, LIBRARY);
  const search = async (query, options) => (await app.call('search_model', { query, ...options })).results;
  expect(await search('LENDS cafe')).toEqual([
    {
      name: 'Lib.Book',
      kind: 'entity',
      language: 'mdl',
      snippets: [{ line: 1, text: '/** A title that the café lends out. */' }],
    },
  ]);
  expect((await search('book')).map(({ name }) => name).slice(0, 2)).toEqual(['Lib.Book', 'Lib.Loan_Book']);
  expect(await search('Copies\\s*>', { regex: true })).toMatchObject([{ name: 'Lib.InStock' }]);
  expect(await app.call('search_model', { query: 'lib', kind: 'microflow', limit: 2 })).toMatchObject({
    total: 3,
    nextOffset: 2,
  });
  expect((await refusal(search('(', { regex: true }))).code).toBe('INVALID_ARGUMENT');
  expect((await refusal(search('(a+)+b', { regex: true }))).code).toBe('LIMIT_EXCEEDED');
});

test('find_references gives uses, users and impact, of members too', async () => {
  const app = await newApp(sqlite, LIBRARY);
  const find = (name, options) => app.call('find_references', { name, ...options });
  const { uses, usedBy } = await find('lend');
  expect(uses).toContainEqual(expect.objectContaining({ name: 'Lib.InStock', use: 'call' }));
  expect(usedBy).toMatchObject([{ name: 'Lib.Start', kind: 'microflow', depth: 1 }]);
  const impact = async (depth) =>
    (await find('Lib.Book.Copies', { direction: 'impact', depth })).usedBy.map(({ name, depth }) => name + depth);
  expect(await impact(3)).toEqual(['Lib.InStock1', 'Lib.Lend2', 'Lib.Start3']);
  expect(await impact(1)).toEqual(['Lib.InStock1']);
  expect((await refusal(find('Lib.Bok'))).message).toContain('Did you mean Lib.Book?');
});
