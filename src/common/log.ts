export type LogLevel = 'debug' | 'info' | 'warn' | 'error';
export type LogFormat = 'text' | 'json';

let format: LogFormat = 'text';

/** The JSON format writes one object per line, for servers whose log is collected by a program. */
export function setLogFormat(chosen: LogFormat): void {
  format = chosen;
}

/** Logs to stderr, because stdout carries the protocol under stdio. `fields` appear only in the JSON format. */
export function log(message: string, fields: { level?: LogLevel } & Record<string, unknown> = {}): void {
  const entry = (): object => ({ time: new Date().toISOString(), level: 'info', msg: message, ...fields });
  process.stderr.write(`${format === 'json' ? JSON.stringify(entry()) : message}\n`);
}

export function logBug(context: string, error: unknown): void {
  log(`${context}: ${error instanceof Error ? error.stack : String(error)}`, { level: 'error' });
}
