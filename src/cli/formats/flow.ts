import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { NATIVE_BLOCKS } from '../../app/blocks.js';
import { FLOW_FILE, isProject } from '../../flow/layout.js';
import type { Runtime } from '../../runtime/index.js';
import { owner } from '../globals.js';
import type { Format } from './format.js';

const authoringContextOf = (runtime: Runtime) => ({ runtime, caller: owner(), natives: NATIVE_BLOCKS });

/** Convertigo's layout: one flow's file, a project's folder, or a folder of those. */
export const flowFormat = {
  name: 'flow',
  claims(path) {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return FLOW_FILE.test(path);
    return isProject(path) || readdirSync(path).some((name) => FLOW_FILE.test(name) || isProject(join(path, name)));
  },
  import: async (runtime, path, options) =>
    (await import('../../flow/folder.js')).importFlows(authoringContextOf(runtime), path, options),
  async export(runtime, path, options) {
    return {
      summary: await (await import('../../flow/folder.js')).exportFlows(authoringContextOf(runtime), path, options),
      warnings: [],
    };
  },
} satisfies Format;
