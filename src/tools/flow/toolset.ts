import type { NativeBlock } from '../../run/index.js';
import type { ToolTable } from '../dispatcher.js';
import { CODE_TOOLS } from './code-tools.js';
import { toTool } from './flow-tool.js';
import { FLOW_GUIDES } from './guides.js';
import { PROJECT_TOOLS } from './project-tools.js';
import { TREE_TOOLS } from './tree-tools.js';

export const flowToolset = (natives: readonly NativeBlock[]): ToolTable => ({
  tools: [
    ...CODE_TOOLS.map((tool) => toTool(natives, 'flow', tool)),
    ...[...TREE_TOOLS, ...PROJECT_TOOLS].map((tool) => toTool(natives, 'flow-tree', tool)),
  ],
  resources: FLOW_GUIDES,
});
