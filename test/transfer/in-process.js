import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { inTimeZone, localOwner } from '../../src/core/index.ts';
import { dumpObject, loadFile } from '../../src/operations/index.ts';
import { refusal } from '../support/app.js';
import { newLoadingApp } from './support.js';

/** Like `newLoadingApp`, but it loads and dumps without starting the command. A Buffer is a workbook. */
export async function newTransferApp(engine, script) {
  const app = await newLoadingApp(engine, script);
  const runtime = await openRuntime(app.target);
  onTestFinished(() => runtime.close());
  const callerOf = async ({ as, timezone }) =>
    inTimeZone(as ? await runtime.impersonate(as) : localOwner('test'), timezone);
  const path = join(app.cwd, 'book.xlsx');
  async function load(objectName, content, options = {}) {
    const isWorkbook = Buffer.isBuffer(content);
    if (isWorkbook) writeFileSync(path, content);
    const file = isWorkbook ? { name: 'book.xlsx', path } : { name: 'rows.csv', read: () => [content] };
    return loadFile(runtime, await callerOf(options), { objectName, file, ...options });
  }
  return {
    ...app,
    load,
    async faults(...args) {
      const error = await refusal(load(...args));
      return (error.diagnostics ?? [error]).map(({ message, hint }) => [message, hint].filter(Boolean).join(' '));
    },
    async dump(objectName, options) {
      const chunks = [];
      const write = async (chunk) => chunks.push(Buffer.from(chunk)) > 0;
      await dumpObject(runtime, await callerOf(options), { objectName, write, ...options });
      return Buffer.concat(chunks);
    },
  };
}
