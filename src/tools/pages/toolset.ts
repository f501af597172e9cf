import * as z from 'zod';
import type { Schema } from '../../core/index.js';
import { isBuiltIn } from '../../mdl/model/domain.js';
import { offset } from '../data/shared.js';
import type { ToolTable } from '../dispatcher.js';
import { manualPage } from '../guide.js';
import { argumentsOf, defineTool, openObject } from '../tool.js';

const MOST_STEPS = 50;

/** An entity has default pages. */
const hasPages = ({ domain: { model } }: Schema): boolean =>
  !model.all('entity').every(isBuiltIn) || !model.all('page').every(isBuiltIn);

const loadHandlers = () => import('./handlers.js');

const openPageTool = defineTool({
  name: 'open_page',
  title: 'Open a page',
  toolset: 'data',
  scope: 'data:read',
  // A page's data sources and a home flow may do all that an action may.
  effect: 'destroys',
  followsScopes: true,
  openWorld: true,
  idempotency: 'needless',
  isUseful: hasPages,
  description: 'Outlines a page as its user sees it. Default: home. In params a record is its id.',
  input: argumentsOf({
    page: z.string().optional(),
    params: openObject().optional(),
    offset,
  }),
  handle: async (args, context) => (await loadHandlers()).openPage(args, context),
});

const step = argumentsOf({
  do: z.enum(['type', 'choose', 'click', 'select', 'sort', 'filter', 'page', 'search', 'close', 'back']),
  widget: z.string().optional(),
  row: z.union([z.string(), z.number()]).optional().describe('#label, text or place'),
  value: z.unknown().optional(),
  operator: z.string().optional(),
  confirm: z.boolean().optional(),
});

const usePageTool = defineTool({
  name: 'use_page',
  title: 'Use a page',
  toolset: 'data',
  scope: 'data:read',
  effect: 'destroys',
  followsScopes: true,
  openWorld: true,
  // Each step commits by itself, so the call cannot start again.
  idempotency: 'at most once',
  isUseful: hasPages,
  description: 'Does steps in a tab until one fails, and outlines it. [x] can be clicked.',
  input: argumentsOf({ tab: z.string(), steps: z.array(step).max(MOST_STEPS).optional(), offset }),
  narrowReplay: async (reply) => (await loadHandlers()).withoutPage(reply),
  handle: async (args, context) => (await loadHandlers()).usePage(args, context),
});

export const pagesToolset: ToolTable = {
  tools: [openPageTool, usePageTool],
  resources: [
    {
      uri: 'modelwright://guide/page-tools',
      name: 'Page tools guide',
      description: 'Outlines and steps.',
      toolset: 'data',
      text: manualPage('page-tools.md'),
    },
  ],
};
