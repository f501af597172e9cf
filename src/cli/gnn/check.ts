import type { Command } from 'commander';
import { plural } from '../../common/text.js';
import { validationOf } from '../../gnn/describe.js';
import { globalsOf } from '../globals.js';
import { logDiagnostics, print, printJson } from '../output.js';
import { type ModelEntry, readModelEntries } from './each-model.js';

function verdictOf({
  kind,
  errorCount,
  warningCount,
  transitions,
  resources,
}: ReturnType<typeof validationOf>): string {
  const orders = Object.entries(transitions).map(([name, { order }]) => `${name} read as ${order}`);
  const { policies, millisecondsPerStep } = resources;
  const planning = policies === undefined ? '' : `${policies} ${policies === 1 ? 'policy' : 'policies'}, `;
  const cost = millisecondsPerStep === undefined ? 'cannot run' : `${planning}about ${millisecondsPerStep} ms a step`;
  return [`${plural(errorCount, 'error')}, ${plural(warningCount, 'warning')}`, kind, ...orders, cost].join('; ');
}

export async function check(paths: string[], { strict }: { strict?: boolean }, command: Command): Promise<void> {
  const resultOf = (entry: ModelEntry) =>
    'failure' in entry
      ? { file: entry.file, valid: false, error: entry.failure }
      : { file: entry.file, ...validationOf(entry.checked, { strict }) };
  const results = (await readModelEntries(paths)).map(resultOf);
  if (results.some(({ valid }) => !valid)) process.exitCode = 1;
  if (globalsOf(command).json) return printJson(results.length === 1 ? results[0] : results);
  for (const result of results) {
    if (result.error) logDiagnostics([{ severity: 'error', code: result.error.code, message: result.error.message }]);
    else {
      logDiagnostics(
        result.diagnostics.map((diagnostic) => ({
          ...diagnostic,
          message: `${diagnostic.message} [${diagnostic.code}]`,
        })),
      );
      print(`${result.file}: ${verdictOf(result)}`);
    }
  }
}
