import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { withTempFolder } from '../../common/files.js';
import { GX_LIMITS } from '../limits.js';
import type { GxObject } from '../model/gx-object.js';
import { DOTTED_NAME } from '../model/names.js';
import type { Settings } from '../settings.js';
import { blockTag, CRLF, INDENT, tag } from '../xml/splice.js';
import { type KbConnection, notConfigured, requireFolder } from './connection.js';
import { type ProgramResult, runExternal } from './program.js';

const DEFAULT_INSTALL = String.raw`C:\Program Files (x86)\GeneXus\GeneXus18`;
/** The log is in the user's language, so we print what we need after a marker of our own. */
const IMPORTED = 'MODELWRIGHT-IMPORTED:';
const LISTABLE = new RegExp(`^${DOTTED_NAME}$`, 'u');

/** Returns the 32-bit MSBuild, because GeneXus's tasks are 32-bit. */
export const msbuildPath = ({ msbuild }: Settings): string =>
  msbuild ??
  join(process.env.WINDIR ?? String.raw`C:\Windows`, 'Microsoft.NET', 'Framework', 'v4.0.30319', 'MSBuild.exe');

export const targetsPath = ({ gx18Dir = DEFAULT_INSTALL }: Settings): string =>
  resolve(gx18Dir, 'Genexus.Tasks.targets');

export function requireTargets(settings: Settings): string {
  const targets = targetsPath(settings);
  if (existsSync(targets)) return targets;
  throw notConfigured('GeneXus was not found: its folder must hold Genexus.Tasks.targets.', 'Set GX18_INSTALL_DIR.');
}

/** Escapes a value. MSBuild would otherwise expand properties, items and wildcards in it, and split it at `;`. */
const literal = (text: string): string =>
  text.replace(/[%$@;'?*()]/g, (one) => `%${one.charCodeAt(0).toString(16).toUpperCase()}`);

/** `Transaction:Loan,Reader;Procedure:Twice`. The syntax has no escapes, so a name that needs one is refused. */
function objectList(objects: readonly GxObject[]): string {
  const odd = objects.find(({ type, fullName }) => !LISTABLE.test(fullName) || !LISTABLE.test(type));
  if (odd)
    throw new ModelwrightError('UNSUPPORTED', `GeneXus's tasks cannot be told a name such as that of ${odd.label}.`);
  return [...groupBy(objects, ({ type }) => type)]
    .map(([type, group]) => `${type}:${group.map(({ fullName }) => fullName).join(',')}`)
    .join(';');
}

export const TASKS = {
  export: (file: string, objects: readonly GxObject[]): string[] => [
    tag('Export', { File: literal(file), Objects: objectList(objects), ReferenceType: 'None' }),
  ],
  import: (file: string, { isPreview }: { isPreview: boolean }): string[] => [
    tag(
      'Import',
      { File: literal(file), ImportType: 'AllObjects', AutomaticBackup: 'false', PreviewMode: `${isPreview}` },
      tag('Output', { TaskParameter: 'ImportedItems', ItemName: 'Imported' }),
    ),
    tag('Message', { Text: `${IMPORTED}%(Imported.Identity)`, Importance: 'High' }),
  ],
  delete: (objects: readonly GxObject[]): string[] => [
    tag('DeleteObject', { Objects: objectList(objects), IncludeChildren: 'false' }),
  ],
  // BuildOne would reorganise the application's database without asking, and has no option to prevent that.
  build: (): string[] => [tag('BuildAll', { ForceRebuild: 'false', CompileMains: 'true', FailIfReorg: 'true' })],
};

export const importedItems = (output: string): string[] =>
  output.split('\n').flatMap((line) => line.split(IMPORTED)[1]?.trim() || []);

/** Opens the KB, runs the tasks and closes it, as the account that runs this program. */
export function runTasks(connection: KbConnection, tasks: readonly string[]): Promise<ProgramResult> {
  const { settings } = connection;
  const close = tag('CloseKnowledgeBase', {});
  const steps = [tag('OpenKnowledgeBase', { Directory: literal(requireFolder(connection)) }), ...tasks, close];
  const children = [
    tag('Import', { Project: literal(requireTargets(settings)) }),
    blockTag('Target', { Name: 'Run' }, [...steps, tag('OnError', { ExecuteTargets: 'Close' })], CRLF + INDENT),
    blockTag('Target', { Name: 'Close' }, [close], CRLF + INDENT),
  ];
  const project = blockTag(
    'Project',
    { DefaultTargets: 'Run', xmlns: 'http://schemas.microsoft.com/developer/msbuild/2003' },
    children,
    CRLF,
  );
  const program = { path: msbuildPath(settings), variable: 'GX_MSBUILD', seconds: GX_LIMITS.msbuildSeconds };
  return withTempFolder(async (folder) => {
    await writeFile(join(folder, 'tasks.msbuild'), `\uFEFF${project}`);
    return runExternal(
      program,
      ['tasks.msbuild', '/nologo', '/noautoresponse', '/verbosity:minimal', '/nodeReuse:false'],
      folder,
    );
  });
}
