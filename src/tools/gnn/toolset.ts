import type { ToolTable } from '../dispatcher.js';
import { manualPage } from '../guide.js';
import { editTools } from './edit-tools.js';
import { analyze, prompts } from './explanation.js';
import { jobTools } from './job-tools.js';
import { outputTools } from './output-tools.js';
import { gnnReadTools } from './read-tools.js';
import { runTools } from './run-tools.js';

export const gnnToolset: ToolTable = {
  tools: [...gnnReadTools, ...editTools, ...runTools, ...outputTools, analyze, ...jobTools],
  resources: [
    {
      uri: 'modelwright://guide/gnn',
      name: 'GNN guide',
      description: 'How to write, check and run an Active Inference model in GNN.',
      toolset: 'gnn',
      text: manualPage('gnn.md'),
    },
  ],
  prompts,
};
