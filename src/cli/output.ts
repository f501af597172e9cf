import { type Diagnostic, formatDiagnostic } from '../common/diagnostic.js';
import { log } from '../common/log.js';
import { plural } from '../common/text.js';
import type { ChangeEffects, ChangeResult } from '../workspace/write-path.js';

/** Escapes control characters, so that text from a workspace cannot control the terminal. */
const plain = (text: string): string =>
  text.replace(/[^\P{Cc}\n\t]/gu, (control) =>
    JSON.stringify(control)
      .slice(1, -1)
      .replace(/\p{Cc}/u, '?'),
  );

export function print(text: string): void {
  process.stdout.write(`${process.stdout.isTTY ? plain(text) : text}\n`);
}

/** Resolves when more may be written, and to false if the reader has gone. */
export const toStandardOutput = (text: string | Uint8Array): Promise<boolean> =>
  new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

export function logDiagnostics(diagnostics: readonly Diagnostic[]): void {
  for (const diagnostic of diagnostics) log(plain(formatDiagnostic(diagnostic)));
}

/** Prints how a change ended. It follows the plan or the statements' own lines. */
export function printOutcome(written: ChangeResult<ChangeEffects>, dryRun = false): void {
  const { summary, details = [], values = [], access = [], losses, risks = [], warnings = [], change } = written;
  const sections = dryRun ? { Details: details, Values: values, Access: access } : { Values: values };
  for (const [title, lines] of Object.entries(sections)) {
    if (lines.length > 0) print([`${title}:`, ...lines].join('\n  '));
  }
  logDiagnostics(warnings);
  for (const loss of losses) print(dryRun ? `Would take out of use (needs --confirm): ${loss}` : `Parked: ${loss}`);
  for (const risk of dryRun ? risks : []) print(`Needs --confirm, as it ${risk}`);
  if (summary.length === 0) print('Nothing to change.');
  else if (dryRun) print(`Dry run: ${plural(summary.length, 'step')}. Nothing was changed.`);
  else print(change === null ? 'Applied.' : `Applied as change ${change}.`);
}

export const cellText = (value: unknown): string => plain(String(value ?? '')).replace(/\s*[\n\t]\s*/g, ' ');

export function printTable(rows: readonly Readonly<Record<string, unknown>>[], noun = 'row'): void {
  const headers = Object.keys(rows[0] ?? {});
  const cells = rows.map((row) => headers.map((header) => cellText(row[header])));
  const widths = headers.map((header, index) =>
    cells.reduce((width, line) => Math.max(width, line[index]?.length ?? 0), header.length),
  );
  // The last column is not padded, so its rule need not be longer than its header.
  const rule = headers.map((header, index) =>
    '-'.repeat(index === headers.length - 1 ? header.length : (widths[index] ?? 0)),
  );
  const lines = [headers, rule, ...cells].map((line) =>
    line
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join('  ')
      .trimEnd(),
  );
  print([...(rows.length > 0 ? lines : []), `(${plural(rows.length, noun)})`].join('\n'));
}
