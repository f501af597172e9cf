import type { NativeBlock } from '../../run/index.js';
import type { ToolTable } from '../dispatcher.js';
import { getDocumentGraphTool, getDocumentTool, getModelDiagramTool, listDocumentsTool } from './model-tools.js';
import { getActivityTool, listViewingsTool, viewAsTool } from './oversight-tools.js';
import { getInstanceTool, getWorkflowGraphTool, listInstancesTool } from './workflow-tools.js';

/** The tools that only the console needs. A key with the default scopes can call none of them. */
export const consoleToolset = (natives: readonly NativeBlock[]): ToolTable => ({
  tools: [
    listDocumentsTool,
    getDocumentTool,
    getDocumentGraphTool(natives),
    getModelDiagramTool,
    viewAsTool,
    listViewingsTool,
    getActivityTool,
    listInstancesTool,
    getInstanceTool,
    getWorkflowGraphTool,
  ],
  resources: [],
});
