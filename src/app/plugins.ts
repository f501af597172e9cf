import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { log } from '../common/log.js';
import { shorten } from '../common/text.js';
import { toolsOfPlugin } from '../tools/plugins.js';
import type { PluginStatus, Tool } from '../tools/tool.js';
import { createDispatcher } from './table.js';

export interface Extensions {
  readonly tools: readonly Tool[];
  readonly plugins: readonly PluginStatus[];
}

/** Adds a plug-in for the library's `addToolset`. Throws if the plug-in is not valid. */
export function addPlugin({ tools, plugins }: Extensions, plugin: unknown): Extensions {
  const added = toolsOfPlugin(plugin, createDispatcher(), tools);
  return { tools: [...tools, ...added], plugins: [...plugins, { name: (plugin as PluginStatus).name }] };
}

async function defaultExportOf(file: string): Promise<unknown> {
  if (!existsSync(file)) throw new Error('There is no such file.');
  const { default: exported } = (await import(pathToFileURL(resolve(file)).href)) as { default?: unknown };
  if (exported === undefined) throw new Error('It has no default export.');
  return typeof exported === 'function' ? exported() : exported;
}

/** Loads each plug-in file. One that fails is logged and skipped, so the others still run. */
export async function loadPlugins(files: readonly string[]): Promise<Extensions> {
  let loaded: Extensions = { tools: [], plugins: [] };
  for (const file of files) {
    try {
      loaded = addPlugin(loaded, await defaultExportOf(file));
    } catch (failure) {
      const cause = failure instanceof Error ? failure.message : String(failure);
      log(`The plug-in ${file} did not load: ${cause}`, { level: 'error', plugin: file });
      // Node's messages contain absolute paths, which callers must not see.
      const error = shorten(cause.replace(/(file:\/\/|[A-Z]:)?[\\/][^\s'"]*[\\/]/g, ''), 300);
      loaded = { ...loaded, plugins: [...loaded.plugins, { name: basename(file).replace(/\.\w+$/, ''), error }] };
    }
  }
  return loaded;
}
