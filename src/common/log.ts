/** Always to stderr: under stdio, stdout belongs to the protocol. */
export function log(message: string): void {
  process.stderr.write(`${message}\n`);
}

export function logBug(context: string, error: unknown): void {
  log(`${context}: ${error instanceof Error ? error.stack : String(error)}`);
}
