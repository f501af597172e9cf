import { statSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ModelwrightError } from '../../common/errors.js';
import { withTempFolder } from '../../common/files.js';
import { overLimit } from '../../common/limits.js';
import { quote } from '../../common/text.js';
import { GX_LIMITS } from '../limits.js';
import type { KbConnection } from './connection.js';
import { failure, lastLines, runExternal } from './program.js';

/** sqlcmd treats some line starts as commands, so no value may contain a line break. */
function oneLine(text: string): string {
  if (!/\p{Cc}/u.test(text)) return text;
  throw new ModelwrightError('INVALID_ARGUMENT', `${quote(text)} holds a control character.`);
}

export const sqlName = (name: string): string => `[${oneLine(name).replaceAll(']', ']]')}]`;

export const sqlText = (text: string): string => `N'${oneLine(text).replaceAll("'", "''")}'`;

export function sqlNumber(value: number): string {
  if (!Number.isSafeInteger(value)) throw failure(`The KB gave ${quote(value)} as an id.`);
  return `${value}`;
}

/** sqlcmd parses its own command line, where these characters would start an option or end a value. */
function optionValue(text: string): string {
  if (!/^[-/]|"/.test(oneLine(text))) return text;
  throw new ModelwrightError('INVALID_ARGUMENT', `${quote(text)} cannot be the name of a server or a database.`);
}

async function readOutput(path: string): Promise<string> {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === undefined) return '';
  if (size > 2 * GX_LIMITS.xmlBytes) throw overLimit("sqlcmd's answer has too many characters", GX_LIMITS.xmlBytes);
  return new TextDecoder('utf-16le').decode(await readFile(path));
}

/** Runs one batch as the signed-in Windows user, and returns what it printed. */
export function executeBatch({ settings, server, database }: KbConnection, batch: string): Promise<string> {
  const program = { path: settings.sqlcmd ?? 'sqlcmd', variable: 'GX_SQLCMD', seconds: GX_LIMITS.sqlSeconds };
  // -x and -X1: no variables, no commands. -y 0: whole values. -u: UTF-16, whatever the console's code page.
  const options = ['-E', '-b', '-I', '-x', '-X1', '-y', '0', '-u', '-i', 'batch.sql', '-o', 'output.txt'];
  return withTempFolder(async (folder) => {
    await writeFile(join(folder, 'batch.sql'), `\uFEFF${batch}\r\n`, 'utf16le');
    const { isOk, output } = await runExternal(
      program,
      ['-S', optionValue(server), '-d', optionValue(database), ...options],
      folder,
    );
    const printed = await readOutput(join(folder, 'output.txt'));
    if (!isOk) throw failure(`sqlcmd failed: ${lastLines(`${output}\n${printed}`)}`);
    return printed;
  });
}

/** The rows of one SELECT, in a transaction that is rolled back. Binary values come as base64. */
export async function selectRows<Row>(connection: KbConnection, query: string, mostRows = 0): Promise<Row[]> {
  const opening = `SET NOCOUNT ON; SET XACT_ABORT ON; SET ROWCOUNT ${sqlNumber(mostRows)}; BEGIN TRANSACTION;`;
  const printed = await executeBatch(connection, `${opening} ${query} FOR JSON PATH, INCLUDE_NULL_VALUES; ROLLBACK;`);
  // The server splits the JSON over rows, with headers and messages around them. An empty result has no JSON.
  const start = printed.search(/^\[\{/m);
  if (start < 0) return [];
  try {
    return JSON.parse(printed.slice(start, printed.lastIndexOf(']') + 1).replace(/\r?\n/g, '')) as Row[];
  } catch {
    throw failure("sqlcmd's answer is not the JSON that was asked for.");
  }
}
