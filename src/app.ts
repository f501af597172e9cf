import { dataToolset } from './tools/data/toolset.js';
import { Dispatcher, type DispatchOptions, type ToolTable } from './tools/dispatcher.js';
import { modelToolset } from './tools/model/toolset.js';
import { TOOLSETS } from './tools/toolsets.js';

const TOOLSET_TABLES = [dataToolset, modelToolset];

/** The one tool table. Its order is the order of `tools/list`. */
const TABLE: ToolTable = {
  tools: TOOLSET_TABLES.flatMap(({ tools }) => tools),
  resources: TOOLSET_TABLES.flatMap(({ resources }) => resources),
};

/** Without options it serves every toolset, as the local owner's own commands do. */
export function createDispatcher(options: DispatchOptions = { toolsets: TOOLSETS }): Dispatcher {
  return new Dispatcher(TABLE, options);
}
