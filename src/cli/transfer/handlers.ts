import { type FileHandle, stat } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Command } from 'commander';
import { ModelwrightError } from '../../common/errors.js';
import { withFileErrors } from '../../common/files.js';
import { log } from '../../common/log.js';
import { formatCount, plural } from '../../common/text.js';
import { writeOutput } from '../../common/write-files.js';
import { type Caller, inTimeZone } from '../../core/index.js';
import {
  dumpObject,
  FILE_FORMATS,
  type FileFormat,
  type LoadReport,
  type LoadRequest,
  loadFile,
} from '../../operations/index.js';
import type { Runtime } from '../../runtime/index.js';
import { applyOptionsOf } from '../commands/apply.js';
import { globalsOf, owner } from '../globals.js';
import { withRuntime } from '../open.js';
import { logDiagnostics, print, printJson, toStandardOutput } from '../output.js';
import { saveBeside, withFilesBeside } from './large-files.js';
import { ProgressBar } from './progress.js';
import { OTHER_WORKBOOKS, withInputFile } from './source.js';

interface CallerOptions {
  as?: string;
  timezone?: string;
}
type LoadOptions = Omit<LoadRequest, 'objectName' | 'file'> &
  CallerOptions & {
    encoding: string;
    column?: Map<string, string>;
  };
type Write = (chunk: string | Uint8Array) => Promise<boolean>;

const callerFor = async (runtime: Runtime, { as, timezone }: CallerOptions): Promise<Caller> =>
  inTimeZone(as === undefined ? owner() : { ...(await runtime.impersonate(as)), client: 'cli' }, timezone);

function formatOf(command: Command, path = ''): FileFormat | undefined {
  const stated = FILE_FORMATS.find((format) => format === command.optsWithGlobals().format);
  const extension = extname(path).slice(1).toLowerCase().replace('ndjson', 'jsonl');
  return stated ?? FILE_FORMATS.find((format) => format === extension);
}

function printLoaded({ object, created, updated, call, warnings }: LoadReport, dryRun = false): void {
  logDiagnostics(warnings);
  const records = `${plural(created + updated, 'record')} into ${object}${updated > 0 ? `, ${formatCount(created)} of them new` : ''}`;
  if (dryRun) print(`Dry run: would load ${records}. Nothing was changed.`);
  else print(`Loaded ${records}.${call ? ` In the audit trail this is ${call}.` : ''}`);
}

export async function load(objectName: string, path: string, options: LoadOptions, command: Command): Promise<void> {
  const globals = globalsOf(command);
  const { dryRun, ...ofApply } = applyOptionsOf(command);
  if (Object.values(ofApply).some((value) => value !== undefined))
    command.error('error: --confirm, --message and --base-change go with a command that changes the model');
  const progress = new ProgressBar();
  const request = { ...options, objectName, dryRun, columns: options.column, format: formatOf(command, path) };
  const report = await withRuntime(globals, 'existing', async (runtime) => {
    const caller = await callerFor(runtime, options);
    return withInputFile(path, options.encoding, progress, (file) =>
      withFilesBeside(runtime, caller, path, (largeFiles) =>
        loadFile(runtime, caller, { ...request, file, largeFiles }),
      ),
    );
  }).finally(() => progress.clear());
  if (globals.json) printJson({ ...report, dryRun: dryRun ?? false });
  else printLoaded(report, dryRun);
}

async function toFile<T>(path: string, workspace: string, work: (write: Write) => Promise<T>): Promise<T> {
  const [there, own] = await Promise.all([path, workspace].map((one) => stat(one).catch(() => undefined)));
  if (there && there.ino === own?.ino && there.dev === own.dev)
    throw new ModelwrightError('INVALID_ARGUMENT', `${path} is the workspace itself.`);
  const fill = (file: FileHandle): Promise<T> =>
    work((chunk) => withFileErrors('write', path, () => file.writeFile(chunk)).then(() => true));
  return withFileErrors('write', path, () => writeOutput(path, fill, { isPrivate: true }));
}

export async function dump(
  objectName: string,
  options: CallerOptions & { output?: string; bom?: true; versions?: true },
  command: Command,
): Promise<void> {
  const globals = globalsOf(command);
  const path = options.output === '-' ? undefined : options.output;
  const format = formatOf(command, path) ?? (globals.json && path === undefined ? 'jsonl' : 'csv');
  if (OTHER_WORKBOOKS.test(path ?? ''))
    command.error(`error: a dump cannot be written as ${extname(path ?? '')}; name it .xlsx`);
  if (format === 'xlsx' && path === undefined && process.stdout.isTTY)
    command.error('error: a workbook needs a file; name one with --output');
  let mark = options.bom && format !== 'xlsx' ? '\uFEFF' : '';
  const progress = new ProgressBar(path !== undefined || !process.stdout.isTTY);
  const dumpTo = (write: Write): ReturnType<typeof dumpObject> =>
    withRuntime(globals, 'existing', async (runtime) =>
      dumpObject(runtime, await callerFor(runtime, options), {
        objectName,
        format,
        withVersions: options.versions,
        saveFile: path === undefined ? undefined : saveBeside(path),
        write(chunk, { done, total }) {
          progress.show('Dumping', done / (total || 1));
          const marked = mark ? mark + chunk : chunk;
          mark = '';
          return write(marked);
        },
      }),
    ).finally(() => progress.clear());
  const report = await (path === undefined ? dumpTo(toStandardOutput) : toFile(path, globals.target, dumpTo));
  if (path !== undefined && globals.json) return printJson({ ...report, file: path });
  for (const name of report.leftOut) log(`${name} is stored as a hash, and so is left out.`);
  if (path !== undefined) print(`Dumped ${plural(report.records, 'record')} of ${report.object} to ${path}.`);
}
