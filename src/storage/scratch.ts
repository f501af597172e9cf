import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../common/package.js';

/** A SELECT over a database that holds these tables and nothing else, and is thrown away afterwards. */
export interface ScratchQuery {
  readonly sql: string;
  readonly schema: string;
  readonly tables: readonly {
    readonly name: string;
    readonly columns: readonly string[];
    /** Their numbers are whole. */
    readonly rows: readonly (readonly (string | number | boolean | null)[])[];
  }[];
  readonly mostRows: number;
  readonly mostBytes: number;
  readonly mostMs: number;
}

export type ScratchAnswer =
  | { readonly columns: string[]; readonly rows: (string | number | null)[][] }
  | { readonly failure: 'rows' | 'memory' | 'time' }
  | { readonly failure: 'sql'; readonly message: string };

/** Queries take turns, so that many callers at once cannot fill the machine with processes. */
let lastInLine: Promise<unknown> = Promise.resolve();

function run(query: ScratchQuery): Promise<ScratchAnswer> {
  const worker = join(PACKAGE_ROOT, 'dist', 'scratch.worker.js');
  const options = {
    timeout: query.mostMs,
    killSignal: 'SIGKILL',
    maxBuffer: query.mostBytes,
    windowsHide: true,
  } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(process.execPath, [worker], options, (error, stdout) => {
      if (error?.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') resolve({ failure: 'memory' });
      else if (error?.killed) resolve({ failure: 'time' });
      else if (stdout.endsWith('}')) resolve(JSON.parse(stdout) as ScratchAnswer);
      else reject(error);
    });
    // If the process ends before it has read this, the callback above says why.
    child.stdin?.on('error', () => {}).end(JSON.stringify(query));
  });
}

export function selectInScratch(query: ScratchQuery): Promise<ScratchAnswer> {
  const answer = lastInLine.then(() => run(query));
  lastInLine = answer.catch(() => {});
  return answer;
}
