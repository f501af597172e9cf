import type { NativeBlock } from '../../run/index.js';
import type { ToolTable } from '../dispatcher.js';
import { getDocumentGraphTool, getDocumentTool, getModelDiagramTool, listDocumentsTool } from './model-tools.js';
import { getActivityTool, listViewingsTool, viewAsTool } from './oversight-tools.js';

/** What the console shows and no other tool gives. A key with the default scopes can call none of it. */
export const consoleToolset = (natives: readonly NativeBlock[]): ToolTable => ({
  tools: [
    listDocumentsTool,
    getDocumentTool,
    getDocumentGraphTool(natives),
    getModelDiagramTool,
    viewAsTool,
    listViewingsTool,
    getActivityTool,
  ],
  resources: [],
});
