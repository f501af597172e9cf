import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ModelwrightError } from '../../common/errors.js';
import { withTempFolder } from '../../common/files.js';
import { shorten } from '../../common/text.js';

export const PYTHON_VARIABLE = 'MODELWRIGHT_PYTHON';
const OUTPUT_BYTES = 256 * 1024 * 1024;

export interface ProgramLimits {
  readonly seconds: number;
  readonly signal?: AbortSignal;
}

/** Returns the last line of a traceback, which says what went wrong, without the server's paths. */
const lastErrorLine = (stderr: string): string =>
  shorten((stderr.trim().split('\n').at(-1) ?? '').replace(/(?<![\w.])(?:[A-Z]:)?[\\/][^\s'")]+[\\/]/g, '…/'), 300);

/** Runs a program without a shell, and returns its standard output. */
export function runProgram(
  label: string,
  command: string,
  args: readonly string[],
  { seconds, signal }: ProgramLimits,
): Promise<string> {
  const options = {
    timeout: seconds * 1000,
    killSignal: 'SIGKILL',
    maxBuffer: OUTPUT_BYTES,
    windowsHide: true,
    signal,
  } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(command, args, options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else if (signal?.aborted) reject(new ModelwrightError('CANCELLED', 'The call was cancelled.'));
      else if (error.code === 'ENOENT') reject(new ModelwrightError('NOT_CONFIGURED', `${label} was not found.`));
      else if (error.killed) reject(new ModelwrightError('LIMIT_EXCEEDED', `${label} was stopped after ${seconds} s.`));
      else reject(new ModelwrightError('EXTERNAL_FAILURE', `${label} failed: ${lastErrorLine(stderr) || error.code}`));
    });
    child.stdin?.end();
  });
}

/** Runs a script in an empty folder, because Python first imports from the script's own folder. */
export function runPython(script: string, limits: ProgramLimits): Promise<string> {
  const command = process.env[PYTHON_VARIABLE] || (process.platform === 'win32' ? 'python' : 'python3');
  return withTempFolder(async (folder) => {
    await writeFile(join(folder, 'script.py'), script);
    return runProgram('Python', command, [join(folder, 'script.py')], limits);
  });
}
