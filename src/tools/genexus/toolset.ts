import type { ToolTable } from '../dispatcher.js';
import { manualPage } from '../guide.js';
import type { Resource } from '../tool.js';
import { hostTools } from './host-tools.js';
import { gxReadTools } from './read-tools.js';
import { writeTools } from './write-tools.js';

const tools = [...gxReadTools, ...writeTools, ...hostTools];

const guide = (page: string, name: string, description: string, text: Resource['text']): Resource => ({
  uri: `gx18://docs/${page}`,
  name,
  description,
  toolset: 'genexus',
  text,
});

export const genexusToolset: ToolTable = {
  tools,
  resources: [
    guide(
      'usage-guide',
      'GeneXus guide',
      'How to read, analyse and change a Knowledge Base.',
      manualPage('genexus.md'),
    ),
    guide('quick-reference', 'GeneXus tools', 'Every gx_ tool with its arguments.', async () =>
      (await import('./guides.js')).quickReference(tools),
    ),
    guide(
      'entity-types',
      'GeneXus object types',
      'The types, their numbers and sections, and what can be done to each.',
      async () => (await import('./guides.js')).entityTypes(),
    ),
  ],
};
