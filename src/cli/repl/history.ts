import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { denyOtherUsers, PRIVATE_FILE } from '../../common/write-files.js';

export const HISTORY_SIZE = 1000;

const historyFile = (): string => process.env.MODELWRIGHT_HISTORY ?? join(homedir(), '.modelwright_history');

/** Reads the history, newest first as readline wants it. Failing to read or write it is not an error. */
export function readHistory(): string[] {
  try {
    return readFileSync(historyFile(), 'utf8').split('\n').filter(Boolean).reverse();
  } catch {
    return [];
  }
}

/** Leaves out the lines that may hold a credential. */
export function writeHistory(lines: readonly string[]): void {
  const kept = lines.filter(
    (line, index) =>
      !/passw|pwd|secret|token|[a-z_-]key|authorization|bearer|:\/\/\S*@/i.test(line) &&
      !/password:?\s*$/i.test(lines[index + 1] ?? ''),
  );
  try {
    denyOtherUsers(historyFile());
    writeFileSync(historyFile(), `${kept.reverse().join('\n')}\n`, { mode: PRIVATE_FILE });
  } catch {}
}
