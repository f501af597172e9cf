import type { ToolTable } from '../dispatcher.js';
import { manualPage } from '../guide.js';
import { pruneAuditTool, queryAuditTool, restoreRecordsTool } from './audit-tools.js';
import { listJobsTool, retryJobTool } from './job-tools.js';
import { createKeyTool, createPasswordLinkTool, listKeysTool, listUsersTool, revokeKeyTool } from './key-tools.js';
import { listMailTool } from './mail-tools.js';
import { controlScheduleTool, listSchedulesTool } from './schedule-tools.js';
import { manageWorkflowsTool } from './workflow-tool.js';

export const adminToolset: ToolTable = {
  tools: [
    createKeyTool,
    listKeysTool,
    revokeKeyTool,
    listUsersTool,
    createPasswordLinkTool,
    queryAuditTool,
    restoreRecordsTool,
    pruneAuditTool,
    manageWorkflowsTool,
    listSchedulesTool,
    controlScheduleTool,
    listMailTool,
    listJobsTool,
    retryJobTool,
  ],
  resources: [
    {
      uri: 'modelwright://guide/audit',
      name: 'Audit guide',
      description: 'The audit trail, taking a call back, keys and copies.',
      toolset: 'admin',
      text: manualPage('audit.md'),
    },
  ],
};
