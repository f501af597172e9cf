import { basename } from 'node:path';
import { openRuntime } from '../../app/open.js';
import type { ApplyOptions } from '../../authoring/index.js';
import type { Runtime } from '../../runtime/index.js';
import { IN_MEMORY } from '../../storage/target.js';
import { owner } from '../globals.js';
import type { Format, Imported } from './format.js';

const load = () => import('../../genexus/exchange.js');

async function importInto(runtime: Runtime, path: string, options: ApplyOptions): Promise<Imported> {
  return (await load()).importExport(runtime, owner(), path, options);
}

export const genexusFormat: Format = {
  name: 'genexus',
  claims: (path) => /\.(xpz|xml)$/i.test(path),
  import: importInto,
  export: async (runtime, path, options) => (await load()).exportObjects(runtime, owner(), path, options),
  async open({ target }) {
    const runtime = await openRuntime(IN_MEMORY);
    try {
      await importInto(runtime, target, {});
      return runtime.mirroring({ name: basename(target) });
    } catch (error) {
      await runtime.close();
      throw error;
    }
  },
};
