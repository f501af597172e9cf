import * as z from 'zod';
import { recordId } from '../data/shared.js';
import { argumentsOf, defineTool } from '../tool.js';

/** Only a mirror, which runs no application, leaves out the tools that have this. */
const runsHere = (): boolean => true;

const loadHandlers = () => import('./proof-handlers.js');

export const runTestsTool = defineTool({
  name: 'run_tests',
  title: 'Run tests',
  toolset: 'model',
  scope: 'model:write',
  // It keeps nothing, but it takes the write lock, which a read-only server must not.
  effect: 'updates',
  idempotency: 'needless',
  isUseful: runsHere,
  description: `Runs the stored tests, or cases, keeping nothing. Example: as new Buyer; $O = create Shop.Order (Total = 5); \
as new Buyer; expect refusal delete $O; "create test M.Name begin … end;" stores one, to judge each change.`,
  input: argumentsOf({ cases: z.string().optional() }),
  handle: async (args, context) => (await loadHandlers()).runTests(args, context),
});

export const explainAccessTool = defineTool({
  name: 'explain_access',
  title: 'Explain access',
  toolset: 'data',
  scope: 'model:read',
  effect: 'reads',
  isUseful: runsHere,
  description: 'Says, rule by rule, what the user in "as" may do with an object or a record.',
  input: argumentsOf({ objectName: z.string(), recordId: recordId.optional() }),
  handle: async (args, context) => (await loadHandlers()).explain(args, context),
});
