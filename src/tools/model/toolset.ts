import * as z from 'zod';
import { ModelwrightError } from '../../common/errors.js';
import type { Script } from '../../mdl/script/script.js';
import type { ToolTable } from '../dispatcher.js';
import { GUIDE_URI, shortGuide } from '../guide.js';
import { argumentsOf, defineTool } from '../tool.js';
import { fitAnswers } from './answers.js';
import { changeArguments, fitReport } from './change-report.js';
import { listChangesTool, revertChangeTool, showChangeTool } from './history-tools.js';
import { findReferencesTool, listUnsupportedTool, searchModelTool } from './insight-tools.js';
import { explainAccessTool, runTestsTool } from './proof-tools.js';

const GUIDES = {
  mdl: ['MDL guide', 'Entities and associations, and how to change them.'],
  microflows: ['Microflows guide', 'Logic: activities, expressions and event handlers.'],
  access: ['Access guide', 'Roles, rules, and how to test them.'],
  integration: ['Integration guide', 'Mail, webhooks, schedules, queues, JSON and REST.'],
  workflows: ['Workflows guide', 'Approvals and other work that waits: tasks, decisions and timers.'],
  pages: ['Pages guide', 'Default pages, lists, forms, buttons and navigation.'],
} as const;

const parse = async (text: string): Promise<Script> => (await import('../../mdl/script/script.js')).Script.parse(text);

const applyMdlTool = defineTool({
  name: 'apply_mdl',
  title: 'Apply an MDL script',
  toolset: 'model',
  scope: 'model:write',
  effect: 'destroys',
  description: `Builds or changes the application from an MDL script, all or nothing, live at once. Use read_guide first. Example:
create entity Shop.Order (Total: Decimal not null, owner: AutoOwner);
create module role Shop.Buyer; create user role Buyer (Shop.Buyer);
grant Shop.Buyer on Shop.Order (create, read *, write *) where [System.owner = '[%CurrentUser%]'];`,
  input: argumentsOf({
    script: z.string().min(1),
    ...changeArguments,
    baseChange: z.int().min(0).optional().describe('Refuse if edited since this change'),
  }),
  async handle({ script, ...options }, { runtime, caller }) {
    return fitReport(await runtime.apply(caller, await parse(script), options), options.dryRun);
  },
});

const queryMdlTool = defineTool({
  name: 'query_mdl',
  title: 'Query the model',
  toolset: 'model',
  scope: 'model:read',
  effect: 'reads',
  description:
    'Reads the model: "show structure", "show security matrix", "describe Module.Name", "show catalog tables".',
  input: argumentsOf({
    script: z.string().min(1),
    offset: z.int().min(0).optional(),
  }),
  async handle({ script, offset }, { runtime, caller }) {
    const { output } = await runtime.query(caller, await parse(script));
    if (offset && output.length > 1)
      throw new ModelwrightError('INVALID_ARGUMENT', 'offset goes with a script of one query.');
    return fitAnswers(
      output.filter((item) => typeof item !== 'string'),
      { offset },
    );
  },
});

export const modelToolset: ToolTable = {
  tools: [
    applyMdlTool,
    queryMdlTool,
    searchModelTool,
    findReferencesTool,
    listUnsupportedTool,
    listChangesTool,
    showChangeTool,
    revertChangeTool,
    runTestsTool,
    explainAccessTool,
  ],
  resources: Object.entries(GUIDES).map(([page, [name, description]]) => ({
    uri: GUIDE_URI + page,
    name,
    description,
    toolset: 'model',
    text: shortGuide(page),
  })),
};
