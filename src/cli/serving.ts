import { log } from '../common/log.js';
import { quote } from '../common/text.js';
import type { Dispatcher, DispatchOptions } from '../tools/dispatcher.js';
import type { CallTrace } from '../tools/metrics.js';
import type { Globals } from './globals.js';

function logCall({ at, tool, caller, milliseconds, errorCode }: CallTrace): void {
  const durationMs = Number(milliseconds.toFixed(1));
  const line = `${new Date(at).toISOString()} ${quote(caller)} ${quote(tool)} ${errorCode ?? 'ok'} ${durationMs} ms`;
  log(line, { level: 'debug', msg: 'call', tool, caller, durationMs, errorCode });
}

/** The tool table with the plug-ins. Without options it has every toolset, as the owner's own commands do. */
export async function dispatcherFor(
  { verbose, plugins: files }: Globals,
  options?: DispatchOptions,
): Promise<Dispatcher> {
  const { createDispatcher, EVERYTHING } = await import('../app/table.js');
  const { tools, plugins } =
    files.length > 0 ? await (await import('../app/plugins.js')).loadPlugins(files) : { tools: [], plugins: [] };
  return createDispatcher({ ...(options ?? EVERYTHING), plugins, trace: verbose ? logCall : undefined }, tools);
}

/** Resolves on Ctrl+C or a signal to end. Call it before announcing the server, so that no signal is missed. */
export function untilStopped(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.once(signal, () => resolve());
  });
}
