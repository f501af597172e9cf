import { readdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import type { TestResult } from '../../authoring/index.js';
import { ModelwrightError } from '../../common/errors.js';
import { compareText, plural } from '../../common/text.js';
import { makeFolder, writeOutput } from '../../common/write-files.js';
import { inTimeZone } from '../../core/index.js';
import { Source } from '../../mdl/source.js';
import { readText } from '../files.js';
import { globalsOf, owner, timeZoneOption } from '../globals.js';
import { withRuntime } from '../open.js';
import { logDiagnostics, print, printJson } from '../output.js';

const LABELS = { passed: 'PASS ', failed: 'FAIL ', error: 'ERROR' } as const;

/** Lists a folder's test files. Any other path is returned as it is, and reading it reports the error. */
async function testFiles(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return [path];
  const names = (await readdir(path, { recursive: true })).filter((name) =>
    /(^|[\\/])[^.\\/][^\\/]*\.test\.mdl?$/i.test(name),
  );
  if (names.length === 0) throw new ModelwrightError('INVALID_ARGUMENT', `There is no .test.mdl file in ${path}.`);
  return names.sort(compareText).map((name) => join(path, name));
}

function printResult({ status, name, file, line, message, warnings = [] }: TestResult): void {
  logDiagnostics(warnings);
  print(
    `${LABELS[status]} ${name}${message ? `${file ? ` (${file}:${line})` : ''}\n${message.replace(/^/gm, '        ')}` : ''}`,
  );
}

async function writeJUnit(file: string, results: readonly TestResult[]): Promise<void> {
  const { junitReport } = await import('../../authoring/testing/junit.js');
  try {
    await makeFolder(dirname(file));
    await writeOutput(file, (handle) => handle.writeFile(junitReport(results)));
  } catch (error) {
    throw new ModelwrightError('INVALID_ARGUMENT', `Cannot write ${file}: ${(error as Error).message}`, {
      cause: error,
    });
  }
}

async function runTests(
  paths: string[],
  options: { junit?: string; timezone?: string },
  command: Command,
): Promise<void> {
  const globals = globalsOf(command);
  if (/\.mdl?$/i.test(options.junit ?? ''))
    command.error('error: --junit takes the name of the report, such as results.xml');
  const [{ parseTestFile }, { runTest }] = await Promise.all([
    import('../../authoring/testing/test-file.js'),
    import('../../authoring/testing/run-test.js'),
  ]);
  const files = (await Promise.all(paths.map(testFiles))).flat();
  const sources = await Promise.all(files.map(async (file) => new Source(await readText(file), { file })));
  const caller = inTimeZone(owner(), options.timezone);
  const { allowOutbound = [], files: fileFolder } = globals.settings;
  const offline = allowOutbound.length === 0 && !fileFolder;
  const results: TestResult[] = [];
  await withRuntime(globals, 'existing', async (runtime) => {
    const note = (result: TestResult): void => {
      results.push(result);
      if (!globals.json) printResult(result);
    };
    for (const test of sources.flatMap(parseTestFile)) note(await runTest(runtime, caller, test, { offline }));
    if (paths.length > 0) return;
    const { requireStoredTests } = await import('../../authoring/testing/stored-tests.js');
    for (const result of await requireStoredTests(runtime, await runtime.read(caller, ({ schema }) => schema)))
      note(result);
  });

  const passed = results.filter(({ status }) => status === 'passed').length;
  const failed = results.length - passed;
  if (options.junit !== undefined) await writeJUnit(options.junit, results);
  if (globals.json) printJson({ passed, failed, tests: results });
  else print(`${plural(results.length, 'test')}: ${passed} passed, ${failed} failed.`);
  if (failed > 0) process.exitCode = 1;
}

export function registerTest(program: Command): void {
  program
    .command('test')
    .description('run the cases of *.test.mdl files, each rolled back')
    .argument('[files...]', 'test files, or folders that hold them; without any, the tests stored in the model')
    .option('-j, --junit <file>', 'also write the results as JUnit XML')
    .addOption(timeZoneOption())
    .action(runTests);
}
