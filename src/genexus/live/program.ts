import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { ModelwrightError } from '../../common/errors.js';
import { notConfigured } from './connection.js';

const MOST_OUTPUT = 4_000_000;
const SHOWN_LINES = 12;
const SHOWN_CHARACTERS = 2000;

export interface ProgramResult {
  readonly isOk: boolean;
  /** The end of its combined standard output and standard error. */
  readonly output: string;
}

export interface ExternalProgram {
  readonly path: string;
  /** The setting that names it. */
  readonly variable: string;
  readonly seconds: number;
}

export const failure = (message: string, hint?: string): ModelwrightError =>
  new ModelwrightError('EXTERNAL_FAILURE', message, { hint });

/** Runs a program without a shell, so that each argument stays one argument. */
export function runExternal(
  { path, variable, seconds }: ExternalProgram,
  args: readonly string[],
  folder: string,
): Promise<ProgramResult> {
  return new Promise((resolve, reject) => {
    const child = spawn(path, args, { cwd: folder, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true });
    // spawn's own timeout would keep this process alive after a program that never started.
    const timer = setTimeout(() => child.kill(), seconds * 1000);
    child.on('close', () => clearTimeout(timer));
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        output += text;
        if (output.length > 2 * MOST_OUTPUT) output = output.slice(-MOST_OUTPUT);
      });
    }
    child.on('error', ({ code }: NodeJS.ErrnoException) =>
      reject(
        notConfigured(
          `${basename(path)} cannot be started (${code}).`,
          `Install it, or give its full path in ${variable}.`,
        ),
      ),
    );
    child.on('close', (status) =>
      resolve({
        isOk: status === 0,
        output: child.killed ? `${output}\nIt was stopped after ${seconds} seconds.` : output,
      }),
    );
  });
}

/** The last lines of a program's output, without the folders of the paths in it. */
export function lastLines(output: string): string {
  const lines = output.split(/\r?\n/).filter((line) => line.trim() !== '');
  const text = lines.slice(-SHOWN_LINES).join('\n').slice(-SHOWN_CHARACTERS);
  return text.replace(/\b[A-Za-z]:\\(?:[^\\\n:"']*\\)*|(?<![\w/])(?:\/[^/\s:"']+)+\//g, '');
}
