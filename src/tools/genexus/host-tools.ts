import * as z from 'zod';
import { argumentsOf } from '../tool.js';
import { confirmation, limit, name, text, type } from './fields.js';
import { gxTool } from './gx-tool.js';

const xpzFile = text.describe('An .xpz or .xml export');
const query = z.string().min(1).max(100_000).describe('One T-SQL SELECT. Every column needs a name');
const neverWrites = { readOnly: z.boolean().optional().describe('false is refused'), confirm: z.boolean().optional() };

/** The tools that use files or a live KB. */
export const hostTools = [
  gxTool({
    name: 'gx_import',
    title: 'Import an export file',
    effect: 'destroys',
    usesHost: true,
    description: 'Imports all objects of an export file, as one change.',
    input: {
      xpzFile,
      name: name.optional().describe('An object that the file must hold'),
      type: type.optional(),
      fullOverwrite: z.boolean().optional().describe('false keeps the objects that exist already'),
      ...confirmation,
    },
    handler: ({ importXpz }) => importXpz,
  }),
  gxTool({
    name: 'gx_export',
    title: 'Write an export file',
    effect: 'adds',
    isHarmless: true,
    scope: 'model:read',
    usesHost: true,
    description:
      'Writes an .xpz for GeneXus to import: of the named objects, of all, or by default of the changed ones.',
    input: {
      type: type.optional(),
      name: name.optional(),
      names: z.array(name).min(1).optional(),
      all: z.boolean().optional(),
      outputDir: text.optional(),
      outputFile: text.optional().describe('Ending in .xpz or .xml'),
    },
    handler: ({ exportXpz }) => exportXpz,
  }),
  gxTool({
    name: 'gx_read_xpz',
    title: 'Read an export file',
    usesHost: true,
    description: "Lists a file's objects and user-control scripts without importing it.",
    input: {
      xpzFile,
      scriptName: text.optional().describe("Gives this script's content"),
      partFilter: text.optional().describe('Gives the content of the scripts whose names hold this'),
    },
    handler: ({ readXpz }) => readXpz,
  }),
  gxTool({
    name: 'gx_patch_xpz',
    title: 'Patch scripts in an export file',
    effect: 'adds',
    isHarmless: true,
    scope: 'model:read',
    usesHost: true,
    description: 'Writes a copy of an export file with new bodies for user-control scripts.',
    input: {
      xpzFile,
      scriptName: text.optional(),
      content: z.string().optional(),
      patches: z
        .array(argumentsOf({ scriptName: text.optional(), name: text.optional(), content: z.string() }))
        .min(1)
        .optional(),
      outputFile: text.optional().describe('By default NAME_patched.xpz'),
    },
    handler: ({ patchXpz }) => patchXpz,
  }),
  gxTool({
    name: 'gx_whoami',
    title: 'Show who writes, and where',
    description:
      'Tells whether the tools work on the workspace or on a live KB, and under whose name writes are recorded.',
    input: {},
    handler: ({ whoami }) => whoami,
  }),
  gxTool({
    name: 'gx_doctor',
    title: 'Check the set-up',
    usesHost: true,
    description:
      'Checks the set-up. Given a fresh clone of the live KB, it measures whether opening adds revisions; if not, live writes are allowed.',
    input: {},
    handler: ({ doctor }) => doctor,
  }),
  gxTool({
    name: 'gx_build',
    title: 'Build the live KB',
    effect: 'updates',
    usesHost: true,
    description:
      "Has GeneXus build all of the live KB that has changed, the named object included. It fails rather than reorganise the application's database.",
    input: { name: name.optional(), type: type.optional(), confirm: confirmation.confirm },
    handler: ({ build }) => build,
  }),
  gxTool({
    name: 'gx_sql',
    title: "Query the live KB's database",
    usesHost: true,
    description: "Runs one SELECT on the live KB's database. It never writes.",
    input: { query, maxRows: limit, ...neverWrites },
    handler: ({ sql }) => sql,
  }),
  gxTool({
    name: 'gx_db_query',
    title: 'Query a connection',
    usesHost: true,
    description: 'gx_sql under its other name.',
    input: { connection: z.enum(['kb']), query, limit, ...neverWrites },
    handler:
      ({ sql }) =>
      ({ limit: maxRows = 100, ...args }, context) =>
        sql({ ...args, maxRows }, context),
  }),
  gxTool({
    name: 'gx_db_connections',
    title: 'List connections',
    usesHost: true,
    description: "Names the live KB's database, if one is configured.",
    input: {},
    handler: ({ connections }) => connections,
  }),
  gxTool({
    name: 'gx_save_config',
    title: 'Save settings',
    effect: 'updates',
    usesHost: true,
    description: 'Saves where the live KB and GeneXus are. The environment and .env win over what is saved.',
    input: {
      kbPath: text.optional(),
      kbDatabase: text.optional(),
      kbServer: text.optional(),
      gx18Dir: text.optional(),
    },
    handler: ({ saveConfig }) => saveConfig,
  }),
];
