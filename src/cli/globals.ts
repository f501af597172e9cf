import { existsSync } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import { ModelwrightError } from '../common/errors.js';
import { type Caller, localOwner } from '../runtime/caller.js';
import { Runtime } from '../runtime/runtime.js';
import { isPostgresUrl } from '../storage/open.js';

export const DEFAULT_TARGET = 'modelwright.db';

/** The options that every command takes. */
export interface Globals {
  readonly target: string;
  readonly json: boolean;
  readonly verbose: boolean;
}

export function globalsOf(command: Command): Globals {
  const { project, json, format, verbose } = command.optsWithGlobals<{
    project?: string;
    json?: true;
    format?: string;
    verbose?: true;
  }>();
  return { target: project || DEFAULT_TARGET, json: json ?? format === 'json', verbose: verbose ?? false };
}

export const owner = (): Caller => localOwner('cli');

export const isMissingFile = (target: string): boolean => !isPostgresUrl(target) && !existsSync(target);

/** A URL's password, wherever it stands, is never printed. */
export function displayName(target: string): string {
  if (!isPostgresUrl(target)) return target;
  return URL.canParse(target) ? `postgres://${new URL(target).host}${new URL(target).pathname}` : 'PostgreSQL';
}

/** Only a command that can put something into a workspace makes one: a mistyped path must not leave a file. */
export async function withRuntime<T>(
  target: string,
  mode: 'existing' | 'create',
  work: (runtime: Runtime) => Promise<T>,
): Promise<T> {
  if (mode === 'existing' && isMissingFile(target)) {
    throw new ModelwrightError('NOT_FOUND', `There is no workspace at ${target}.`, {
      hint: 'Make one with "modelwright init" or "modelwright apply FILE", or name another with -p.',
    });
  }
  const runtime = await Runtime.open(target);
  try {
    return await work(runtime);
  } finally {
    await runtime.close();
  }
}

export function wholeNumber(lowest: number, highest: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= lowest && Number(text) <= highest) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${lowest} to ${highest}.`);
  };
}

/** For an option that may be repeated, or hold several values separated by commas. */
export function collectList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(',').flatMap((item) => item.trim() || [])];
}
