import { existsSync, statSync } from 'node:fs';
import { openRuntime } from '../app/open.js';
import { ModelwrightError } from '../common/errors.js';
import { jobListeners } from '../common/jobs.js';
import { log } from '../common/log.js';
import { timeZoneOf } from '../core/index.js';
import type { Runtime } from '../runtime/index.js';
import { createFileWith } from '../storage/create.js';
import { IN_MEMORY, pathOf } from '../storage/target.js';
import { FORMATS } from './formats/all.js';
import type { Format } from './formats/format.js';
import { type Globals, owner } from './globals.js';

export const formatThatOpens = (target: string): Format | undefined =>
  FORMATS.find((format) => format.open && format.claims(target));

/** True for a workspace file that does not exist yet. */
export const isMissingFile = (target: string): boolean =>
  pathOf(target) !== undefined && !formatThatOpens(target) && !existsSync(target);

/** An empty workspace in place of the target, for work that must leave no file behind. */
export const inMemory = (globals: Globals): Globals => ({ ...globals, target: IN_MEMORY });

/** Opens the workspace. Only commands that can write use `create`, so that a mistyped path leaves no file. */
export async function withRuntime<T>(
  globals: Globals,
  mode: 'existing' | 'create',
  work: (runtime: Runtime) => Promise<T>,
): Promise<T> {
  const { target } = globals;
  if (mode === 'existing' && isMissingFile(target)) {
    throw new ModelwrightError('NOT_FOUND', `There is no workspace at ${target}.`, {
      hint: 'Make one with "modelwright init" or "modelwright apply FILE", or name another with -p.',
    });
  }
  const format = formatThatOpens(target);
  // An empty file may be a truncated copy, so it must not be treated as an empty workspace.
  if (mode === 'existing' && !format && pathOf(target) !== undefined && statSync(target).size === 0) {
    throw new ModelwrightError('NOT_FOUND', `There is no workspace at ${target}: the file is empty.`);
  }
  if (!format && globals.mcp.url !== undefined) {
    throw new ModelwrightError('INVALID_ARGUMENT', '--mcp goes with a Mendix project: -p App.mpr.');
  }
  const runtime = await (format?.open?.(globals) ?? openRuntime(target, globals.settings, !globals.serves));
  let hasAddedJobs = false;
  const noteJobs = (): void => {
    hasAddedJobs = true;
  };
  if (!globals.serves && target !== IN_MEMORY) jobListeners.add(noteJobs);
  try {
    const result = await work(runtime);
    if (hasAddedJobs) await (await import('./jobs-notice.js')).tellOfDueJobs(runtime);
    return result;
  } finally {
    jobListeners.delete(noteJobs);
    await runtime.close();
  }
}

export const hasNoModel = async (runtime: Runtime): Promise<boolean> =>
  !runtime.isMirror && runtime.read(owner(), ({ schema }) => schema.version === 0);

/** What to tell the person who starts a workspace. */
export async function timeZoneNotice(runtime: Runtime): Promise<string> {
  const { name, from } = await runtime.read(owner(), timeZoneOf);
  const otherwise = from === 'model' ? 'as its model says' : 'unless its model sets DefaultTimeZoneCode';
  return `The workspace's time zone is ${name}, ${otherwise}.`;
}

/**
 * Runs work that may be a workspace's first write. A new workspace is built in a temporary file, which gets its name
 * only if the work succeeds and `hasWritten`. So a refusal or a dry run leaves no file.
 */
export async function withFirstWrite<T>(
  globals: Globals,
  work: (runtime: Runtime) => Promise<T>,
  hasWritten: (result: T) => boolean,
): Promise<T> {
  const { target } = globals;
  if (target === IN_MEMORY) return withRuntime(globals, 'create', work);
  let notice: string | undefined;
  const inFile = (file: string): Promise<T> =>
    withRuntime({ ...globals, target: file }, 'create', async (runtime) => {
      const isFirst = await hasNoModel(runtime);
      const result = await work(runtime);
      if (isFirst && hasWritten(result)) notice = await timeZoneNotice(runtime);
      return result;
    });
  const result = await (isMissingFile(target) ? createFileWith(target, inFile, hasWritten) : inFile(target));
  if (notice) log(notice);
  return result;
}
