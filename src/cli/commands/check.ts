import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Command, Option } from 'commander';
import { flowNames } from '../../authoring/index.js';
import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import { log } from '../../common/log.js';
import { VERSION } from '../../common/package.js';
import { plural } from '../../common/text.js';
import { FLOW_FILE } from '../../flow/layout.js';
import { builtInModel } from '../../mdl/built-ins.js';
import { Problems } from '../../mdl/problems.js';
import type { Script, ScriptResult } from '../../mdl/script/script.js';
import { Source } from '../../mdl/source.js';
import { newDocumentId } from '../../workspace/documents.js';
import { readScript, readText } from '../files.js';
import { flowFormat } from '../formats/flow.js';
import { type Globals, globalsOf, owner } from '../globals.js';
import { inMemory, isMissingFile, withRuntime } from '../open.js';
import { logDiagnostics, print, printJson } from '../output.js';
import { globalsFor } from '../repl/host.js';

type Diagnostics = readonly Diagnostic[];

interface CheckOptions {
  readonly references?: boolean;
  readonly mendix?: boolean;
}

function uriOf(file: string): string {
  return isAbsolute(file) ? pathToFileURL(file).href : file.split(/[\\/]/).map(encodeURIComponent).join('/');
}

/** SARIF 2.1.0, which code scanning services take. */
function toSarif(diagnostics: Diagnostics): object {
  const rules = [...new Set(diagnostics.map(({ code }) => code))].map((id) => ({ id }));
  const results = diagnostics.map(({ severity, code, file, line, column, message }) => {
    const region = line === undefined ? undefined : { startLine: line, startColumn: column };
    const locations =
      file === undefined ? [] : [{ physicalLocation: { artifactLocation: { uri: uriOf(file) }, region } }];
    return { ruleId: code, level: severity, message: { text: message }, locations };
  });
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      { tool: { driver: { name: 'Modelwright', version: VERSION, rules } }, columnKind: 'utf16CodeUnits', results },
    ],
  };
}

async function diagnosticsOf(work: () => Promise<{ readonly warnings: Diagnostics }>): Promise<Diagnostics> {
  try {
    return (await work()).warnings;
  } catch (error) {
    if (error instanceof ModelwrightError && error.diagnostics) return error.diagnostics;
    throw error;
  }
}

function checkWithNames(script: Script, stated: Globals, { mendix }: CheckOptions): Promise<ScriptResult> {
  const globals = globalsFor(script, stated);
  const isAlone = isMissingFile(globals.target);
  if (isAlone) log(`There is no workspace at ${globals.target}, so the scripts must define every name.`);
  return withRuntime(isAlone ? inMemory(globals) : globals, 'create', (runtime) =>
    runtime.read(owner(), async ({ schema }) =>
      (await import('../../authoring/catalog/run-script.js')).runScript(schema, script, {
        flows: flowNames(schema.documents),
        forMendix: mendix || runtime.isMirror,
      }),
    ),
  );
}

async function checkScript(paths: readonly string[], globals: Globals, options: CheckOptions): Promise<Diagnostics> {
  const script = await readScript(paths);
  return diagnosticsOf(async () =>
    options.references
      ? checkWithNames(script, globals, options)
      : script.run(builtInModel(), { newId: newDocumentId, namesMayBeElsewhere: true, forMendix: options.mendix }),
  );
}

/** Checks a flow file. Its blocks and entities are looked up in the workspace, if there is one. */
async function checkFlow(file: string, globals: Globals): Promise<Diagnostics> {
  const found = await diagnosticsOf(() =>
    withRuntime(isMissingFile(globals.target) ? inMemory(globals) : globals, 'create', (runtime) =>
      flowFormat.import(runtime, file, { dryRun: true }),
    ),
  );
  return found.map((one) => ({ ...one, file }));
}

/**
 * Checks the syntax of a test file's cases. Returns undefined if it has none, because some scripts are named like
 * tests.
 */
async function checkCases(file: string): Promise<Diagnostics | undefined> {
  const source = new Source(await readText(file), { file });
  if (!/^[\s/*]*@test\b/im.test(source.text)) return undefined;
  const { parseTestFile } = await import('../../authoring/testing/test-file.js');
  const problems = new Problems([source]);
  for (const { errors, warnings } of parseTestFile(source)) {
    for (const error of errors) problems.error(error);
    for (const warning of warnings) problems.warn(warning);
  }
  return problems.diagnostics();
}

async function diagnose(paths: readonly string[], globals: Globals, options: CheckOptions): Promise<Diagnostic[]> {
  const found: Diagnostics[] = [];
  const together: string[] = [];
  for (const path of paths) {
    const cases = /\.test\.mdl?$/i.test(path) ? await checkCases(path) : undefined;
    if (cases) found.push(cases);
    else if (FLOW_FILE.test(path)) found.push(await checkFlow(path, globals));
    else if (options.references) together.push(path);
    else found.push(await checkScript([path], globals, options));
  }
  if (together.length > 0) found.push(await checkScript(together, globals, options));
  return found.flat();
}

export function registerCheck(program: Command): void {
  program
    .command('check')
    .summary('check MDL scripts, test files and flows without applying them')
    .description(
      'Checks syntax and static rules. It needs no workspace, and so takes each path on its own, and passes names that it does not define.',
    )
    .argument('<paths...>', 'files or folders')
    .option(
      '-r, --references',
      'take the paths as one script and resolve every name, against the workspace if there is one',
    )
    .option('--mendix', 'also warn of what works here, but not in Mendix')
    .addOption(new Option('--format <format>', 'how to print the findings').choices(['text', 'json', 'sarif']))
    .action(async (paths: string[], options: CheckOptions, command: Command) => {
      const globals = globalsOf(command);
      const diagnostics = await diagnose(paths, globals, options);
      const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
      const error =
        errors > 0 && new ModelwrightError('INVALID_SCRIPT', `Found ${plural(errors, 'error')}.`, { diagnostics });
      if (error) process.exitCode = 1;
      if (command.optsWithGlobals().format === 'sarif') return printJson(toSarif(diagnostics));
      if (globals.json) return printJson({ ok: !error, diagnostics, ...(error && { error }) });
      if (error) throw error;
      logDiagnostics(diagnostics);
      print(
        `No errors, ${plural(diagnostics.length, 'warning')}.${options.references ? '' : ' To check the names too, add --references.'}`,
      );
    });
}
