import { actionsToolset } from '../tools/actions/toolset.js';
import { adminToolset } from '../tools/admin/toolset.js';
import { consoleToolset } from '../tools/console/toolset.js';
import { dataToolset } from '../tools/data/toolset.js';
import { Dispatcher, type DispatchOptions, type ToolTable } from '../tools/dispatcher.js';
import { flowToolset } from '../tools/flow/toolset.js';
import { genexusToolset } from '../tools/genexus/toolset.js';
import { gnnToolset } from '../tools/gnn/toolset.js';
import { guideTool } from '../tools/guide-tool.js';
import { metaToolset } from '../tools/meta/toolset.js';
import { modelToolset } from '../tools/model/toolset.js';
import { pagesToolset } from '../tools/pages/toolset.js';
import type { Tool } from '../tools/tool.js';
import { TOOLSETS } from '../tools/toolsets.js';
import { NATIVE_BLOCKS } from './blocks.js';

const TABLES = [
  dataToolset,
  actionsToolset,
  pagesToolset,
  modelToolset,
  flowToolset(NATIVE_BLOCKS),
  adminToolset,
  genexusToolset,
  gnnToolset,
  metaToolset,
  consoleToolset(NATIVE_BLOCKS),
];

/** The one tool table. Its order is the order of `tools/list`. */
const TABLE: ToolTable = {
  tools: TABLES.flatMap(({ tools }) => tools),
  resources: TABLES.flatMap(({ resources }) => resources),
  prompts: TABLES.flatMap(({ prompts = [] }) => prompts),
};

export const EVERYTHING: DispatchOptions = { toolsets: TOOLSETS };

/** `added` are the tools of plug-ins, which are always served. */
export function createDispatcher(options: DispatchOptions = EVERYTHING, added: readonly Tool[] = []): Dispatcher {
  const toolsets = [...new Set([...options.toolsets, ...added.map(({ toolset }) => toolset)])];
  // It joins the first toolset that has guides, so that it is served whenever one is.
  const guides = guideTool(TABLE.resources.find(({ toolset }) => toolsets.includes(toolset))?.toolset ?? 'data');
  const place = TABLE.tools.findLastIndex(({ toolset }) => toolset === guides.toolset) + 1;
  return new Dispatcher(
    { ...TABLE, tools: [...TABLE.tools.toSpliced(place, 0, guides), ...added] },
    { ...options, toolsets },
  );
}
