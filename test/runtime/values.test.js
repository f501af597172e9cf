import { expect, test } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const MODEL = `
create enumeration M.State (Open 'In progress', Done);
create entity M.Item (
  Code: String(5) unique error 'Code is taken', Text: String, Qty: Integer, Big: Long, Price: Decimal, Flag: Boolean,
  At: DateTime, State: M.State, Serial: AutoNumber default 100, Pin: HashedString, Bytes: Binary
);
create entity M.Form (Name: String(10) not null error 'Give a name', Age: Integer not null, Long: String unique, Seen: DateTime default '[%CurrentDateTime%]');
create entity M.Attachment extends System.FileDocument;
create non-persistent entity M.Search (Text: String);`;

onEachEngine('values', (engine) => {
  test('every type is stored exactly and returned in one spelling', async () => {
    const app = await newApp(engine, MODEL);
    const text = `'); DROP TABLE "m$item"; -- ? $1 🙂`;
    const { id } = await app.create('item', {
      code: '🙂🙂🙂🙂🙂',
      Text: text,
      Qty: '12',
      Big: '9223372036854775807',
      Price: '99999999999999999999.99999999',
      Flag: true,
      At: '2026-03-01T01:30:00+02:00',
      State: 'open',
      Pin: '1234',
      Bytes: 'AP8A',
    });
    expect(await app.get('M.Item', id)).toEqual({
      id,
      $version: 1,
      Code: '🙂🙂🙂🙂🙂',
      Text: text,
      Qty: 12,
      Big: '9223372036854775807',
      Price: '99999999999999999999.99999999',
      Flag: true,
      At: '2026-02-28T23:30:00.000Z',
      State: 'Open',
      Serial: '100',
      Bytes: 'AP8A',
    });
    expect(await app.create('Item', { Price: 0.1, Big: 5, At: '2024-02-29' })).toMatchObject({
      Code: null,
      Price: '0.1',
      Big: '5',
      Flag: false,
      At: '2024-02-29T00:00:00.000Z',
      Serial: '101',
    });
    expect(await app.column('Item', 'id', { where: { Text: text, Big: { $gt: '9223372036854775806' } } })).toEqual([
      id,
    ]);
  });

  test('a value that does not fit is refused with its cause, and nothing changes', async () => {
    const app = await newApp(engine, MODEL);
    const before = await app.create('Item', { Code: 'a' });
    for (const [data, cause] of [
      [{ Qty: [] }, 'Qty must be a number, not a list.'],
      [{ Qty: 'abc' }, 'Qty must be a number, not "abc".'],
      [{ Qty: true }, 'Qty must be a number'],
      [{ Qty: '' }, 'Qty must be a number'],
      [{ Qty: 1.5 }, 'must be a whole number'],
      [{ Qty: 2 ** 31 }, 'must be from -2147483648 to 2147483647'],
      [{ Big: 2 ** 53 }, 'send it as a string'],
      [{ Price: 0.1 + 0.2 }, 'send it as a string'],
      [{ Price: '1.123456789' }, '8 after it'],
      [{ Price: '1e20' }, '20 digits before the point'],
      [{ Price: '1,5' }, 'must be a number'],
      [{ At: '2026-02-31' }, 'At must be a date that exists'],
      [{ At: '2026-01-01T25:00' }, 'must be a date that exists'],
      [{ At: '03/04/2026' }, 'as YYYY-MM-DD'],
      [{ Code: 'abcdef' }, 'Code holds at most 5 characters, not 6.'],
      [{ Text: { a: 1 } }, 'Text must be text, not an object.'],
      [{ Text: 'a\0b' }, 'NUL'],
      [{ Flag: null }, 'must be true or false'],
      [{ State: 'Opne' }, 'Did you mean Open?'],
      [{ State: 'In progress' }, 'That is the caption of Open.'],
      [{ Bytes: 'not base64!' }, 'must be base64'],
    ]) {
      for (const attempt of [
        () => app.create('Item', data),
        () => app.update('Item', before.id, { Big: 1, ...data }),
      ]) {
        expect(await refusal(attempt())).toEqual({ code: 'VALIDATION_ERROR', message: expect.stringContaining(cause) });
      }
    }
    expect((await app.query('Item')).records).toEqual([before]);
  });

  test('required and unique use their messages, and all faults come at once', async () => {
    const app = await newApp(engine, MODEL);
    expect((await refusal(app.create('Form', { Name: ' ', Long: 5 }))).message).toBe(
      'Long must be text, not 5; Give a name (Name); Age is required.',
    );
    const long = Array.from({ length: 3000 }, (_, index) => (index * 7919).toString(36)).join('');
    const form = await app.create('Form', { Name: 'a', Age: 0, Long: long });
    expect(Math.abs(Date.parse(form.Seen) - Date.now())).toBeLessThan(600_000);
    expect((await refusal(app.update('Form', form.id, { Age: null }))).message).toBe('Age is required.');
    expect((await refusal(app.create('Form', { Name: 'b', Age: 1, Long: long }))).code).toBe('DUPLICATE_VALUE');
    await app.update('Form', form.id, { Long: long });

    const outcomes = await Promise.allSettled(Array.from({ length: 8 }, () => app.create('Item', { Code: 'same' })));
    expect(outcomes.map(({ reason }) => reason?.message ?? 'made').sort()).toEqual([
      ...Array(7).fill('Code is taken (Code)'),
      'made',
    ]);
  });

  test('unknown names are errors with a near name', async () => {
    const app = await newApp(engine, MODEL);
    const unknown = { code: 'UNKNOWN_FIELD', message: 'M.Item has no field "Prise". Did you mean Price?' };
    expect(await refusal(app.create('Item', { Prise: 1 }))).toMatchObject(unknown);
    for (const args of [
      { where: { Prise: 1 } },
      { fields: ['Prise'] },
      { orderBy: [{ field: 'Prise' }] },
      { expand: ['Prise'] },
    ]) {
      expect(await refusal(app.query('Item', args))).toMatchObject(unknown);
    }
    expect((await refusal(app.query('Item', { where: JSON.parse('{"__proto__": 1}') }))).code).toBe('UNKNOWN_FIELD');
    expect((await refusal(app.query('M.Itme'))).message).toContain('Did you mean M.Item?');
    expect((await refusal(app.query('M.Search'))).message).toContain('is non-persistent');
    for (const name of ['sys_keys', 'sys_documents', 'sqlite_schema'])
      expect((await refusal(app.query(name))).code).toBe('UNKNOWN_OBJECT');
  });

  test('a hashed string is stored as a salted hash, and no tool returns or tests it', async () => {
    const app = await newApp(engine, MODEL);
    const [first] = [
      await app.create('Item', { Pin: 'open sesame' }),
      await app.create('Item', { Pin: 'open sesame' }),
    ];
    const hashes = (await app.sql('SELECT pin FROM m$item')).flat();
    expect(new Set(hashes).size).toBe(2);
    expect(hashes.join()).toMatch(/^scrypt\$/);
    expect(hashes.join()).not.toContain('sesame');
    expect(await app.get('Item', first.id)).not.toHaveProperty('Pin');
    for (const attempt of [
      () => app.query('Item', { fields: ['Pin'] }),
      () => app.query('Item', { where: { Pin: { $startsWith: 's' } } }),
      () => app.query('Item', { where: { Text: { $lt: { $field: 'Pin' } } } }),
      () => app.query('Item', { orderBy: [{ field: 'Pin' }] }),
      () => app.aggregate('Item', { aggregations: [{ function: 'max', field: 'Pin' }] }),
      () => app.get('Item', first.id, { part: { field: 'Pin' } }),
    ]) {
      expect((await refusal(attempt())).code).toBe('FORBIDDEN');
    }
  });

  test('what the runtime fills in is skipped and reported', async () => {
    const app = await newApp(engine, MODEL);
    const file = await app.create('Attachment', { Name: 'a.txt', Contents: btoa('hello') });
    expect(file).toMatchObject({ Size: '5', HasContents: true, FileID: '1', createdDate: file.changedDate });
    const { record, droppedFields } = await app.update('Attachment', file.id, { ...file, Name: 'b.txt', Size: 1 });
    expect(record).toMatchObject({ Name: 'b.txt', Size: '5', createdDate: file.createdDate });
    expect(droppedFields).toEqual([
      { object: 'M.Attachment', fields: expect.arrayContaining(['id', 'Size', 'FileID']), reason: 'readonly' },
    ]);
    expect((await refusal(app.create('Attachment', { id: '7' }))).message).toContain('leave id out');
  });

  test('long replies are paged, and a long value can be read in parts', async () => {
    const app = await newApp(engine, MODEL);
    const huge = '🙂"\n'.repeat(40_000);
    const { id, Text, $notes } = await app.create('Item', { Text: huge, Qty: 0 });
    expect([Text, $notes.Text]).toEqual([undefined, expect.stringContaining('part')]);
    let read = '';
    for (let offset = 0; offset !== undefined; ) {
      const part = await app.get('Item', id, { part: { field: 'Text', offset } });
      expect(part.text.isWellFormed() && JSON.stringify(part).length < LIMITS.replyCharacters + 1000).toBe(true);
      [read, offset] = [read + part.text, part.nextOffset];
    }
    expect(read).toBe(huge);

    for (let Qty = 1; Qty < 12; Qty++) await app.create('Item', { Qty, Text: 'x'.repeat(20_000) });
    const pages = [];
    for (let offset = 0; offset !== undefined; offset = pages.at(-1).nextOffset)
      pages.push(await app.query('Item', { offset }));
    expect(pages.length).toBeGreaterThan(3);
    expect(pages.flatMap(({ records }) => records.map(({ Qty }) => Qty))).toEqual([...Array(12).keys()]);
  });
});
