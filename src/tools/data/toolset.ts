import type { ToolTable } from '../dispatcher.js';
import { manualPage } from '../guide.js';
import { describeObjectTool, listObjectsTool } from './describe-tools.js';
import { getFileTool, putFileTool } from './file-tools.js';
import { aggregateRecordsTool, getRecordTool, queryRecordsTool } from './read-tools.js';
import { completeTaskTool, listTasksTool } from './task-tools.js';
import { batchRecordsTool, createRecordTool, deleteRecordTool, updateRecordTool } from './write-tools.js';

export const dataToolset: ToolTable = {
  tools: [
    listObjectsTool,
    describeObjectTool,
    queryRecordsTool,
    aggregateRecordsTool,
    getRecordTool,
    createRecordTool,
    updateRecordTool,
    deleteRecordTool,
    batchRecordsTool,
    getFileTool,
    putFileTool,
    listTasksTool,
    completeTaskTool,
  ],
  resources: [
    {
      uri: 'modelwright://guide/records',
      name: 'Records guide',
      description: 'Values, filters, related records, aggregates and writes.',
      toolset: 'data',
      text: manualPage('records.md'),
    },
  ],
};
