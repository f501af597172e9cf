import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { CLIENTS, overStdio } from '../support/clients.js';
import { modelwright } from '../support/command.js';
import { sqlite } from '../support/engines.js';

const MODEL = 'create entity M.Note (Text: String(unlimited));';
const TOO_LONG = 'x'.repeat(17 * 2 ** 20);

test.each(CLIENTS)('a stdio message past a limit is refused, and the session goes on: $name', async (kind) => {
  const { call } = await overStdio((await newApp(sqlite, MODEL)).target, [], kind);
  const create = (Text) => call('create_record', { objectName: 'Note', data: { Text } });
  await expect(create(TOO_LONG)).rejects.toThrow('too many bytes: the limit is 16,777,216');
  await expect(create(Array(600_000).fill(0))).rejects.toThrow('too many values');
  expect((await create('short')).record.Text).toBe('short');
});

test("the refusal carries the message's own id, wherever that stands, and never one from its arguments", async () => {
  const params = { id: 7, text: TOO_LONG, more: { id: 8 } };
  const messages = [
    { jsonrpc: '2.0', id: 'first "one"', method: 'tools/call', params },
    { method: 'tools/call', params, id: 2, jsonrpc: '2.0' },
    { jsonrpc: '2.0', method: 'notifications/progress', params: { text: TOO_LONG, id: 9 } },
  ];
  const input = messages.map((message) => `${JSON.stringify(message)}\n`).join('');
  const { stdout } = await modelwright(['-p', await sqlite.newTarget(), 'serve'], { input });
  const replies = stdout.trim().split('\n').map(JSON.parse);
  expect(replies.map(({ id, error }) => [id, error.data.code])).toEqual([
    ['first "one"', 'LIMIT_EXCEEDED'],
    [2, 'LIMIT_EXCEEDED'],
    [undefined, 'LIMIT_EXCEEDED'],
  ]);
});
