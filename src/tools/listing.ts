import * as z from 'zod';
import { memoizeByObject } from '../common/memoize.js';
import { type Caller, SYSTEM } from '../core/index.js';
import type { Runtime } from '../runtime/index.js';
import { AS_ARGUMENT, mayActAs, takesAs } from './act-as.js';
import { takesKey } from './idempotency.js';
import { forReaders, KEY_ARGUMENT, type Tool } from './tool.js';

/** A tool as `tools/list` shows it. */
export interface ToolListing {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly inputSchema: { type: 'object'; [keyword: string]: unknown };
  readonly annotations: Readonly<Record<`${'readOnly' | 'destructive' | 'idempotent' | 'openWorld'}Hint`, boolean>>;
}

/** Every agent pays for these schemas, so they leave out what a call seldom runs into. The refusal names it. */
const EVERYDAY_TOOLSETS = ['data', 'model'];
const BOUNDS = ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'];

function inputSchemaOf(tool: Tool): ToolListing['inputSchema'] {
  const { $schema: _, ...schema } = z.toJSONSchema(tool.input, {
    io: 'input',
    override: ({ jsonSchema }) => {
      // zod bounds every integer by the largest safe one, which tells a model nothing and costs tokens.
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (!EVERYDAY_TOOLSETS.includes(tool.toolset)) return;
      for (const keyword of BOUNDS) delete jsonSchema[keyword];
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  if (takesKey(tool)) schema.properties = { ...schema.properties, [KEY_ARGUMENT]: { type: 'string' } };
  return { ...schema, type: 'object' };
}

export const listingOf = memoizeByObject((tool: Tool): ToolListing => {
  const { name, title, description, effect } = tool;
  return {
    name,
    title,
    description,
    inputSchema: inputSchemaOf(tool),
    annotations: {
      readOnlyHint: effect === 'reads',
      destructiveHint: effect === 'destroys',
      idempotentHint: effect === 'reads' || effect === 'updates',
      openWorldHint: tool.openWorld ?? false,
    },
  };
});

/** With the hints that hold for the caller's scopes, and with `as` for the one caller who may give it. */
export function listingFor(caller: Caller, tool: Tool): ToolListing {
  const mayWrite = caller.scopes.some((scope) => scope === 'data:write' || scope === 'actions:execute');
  const listing = listingOf(mayWrite ? tool : forReaders(tool));
  if (!mayActAs(caller) || !takesAs(tool)) return listing;
  const properties = { ...(listing.inputSchema.properties as object), [AS_ARGUMENT]: { type: 'string' } };
  return { ...listing, inputSchema: { ...listing.inputSchema, properties } };
}

/**
 * For stdio, whose list is the longest. It has no title, as the name says the same, and no hint that MCP ignores for a
 * tool that only reads, or assumes anyway.
 */
export function briefly({ name, description, inputSchema, annotations }: ToolListing) {
  const { readOnlyHint, destructiveHint, idempotentHint, openWorldHint } = annotations;
  const ofWrites = !readOnlyHint && { destructiveHint, ...(idempotentHint && { idempotentHint }) };
  return {
    name,
    description,
    inputSchema,
    annotations: { readOnlyHint, ...ofWrites, ...(!openWorldHint && { openWorldHint }) },
  };
}

/** Leaves out the tools that the present model has no use for. */
export async function usefulTools(tools: readonly Tool[], runtime: Runtime): Promise<readonly Tool[]> {
  const always = tools.filter(({ isUseful }) => !isUseful);
  // A mirror runs no application, and to read it may need Studio Pro.
  if (always.length === tools.length || runtime.isMirror) return always;
  return runtime.read(SYSTEM, ({ schema }) => tools.filter((tool) => tool.isUseful?.(schema) ?? true));
}
