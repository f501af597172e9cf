import * as z from 'zod';
import { asWritten } from '../../common/json.js';
import { isObject, quote } from '../../common/text.js';
import { count, flag, text } from './flow-tool.js';

/** An object argument that is passed on unchanged, and has a short schema. */
export const object = z
  .unknown()
  .refine(isObject, { error: ({ input }) => `must be a JSON object, not ${quote(input)}` })
  .meta({ type: 'object' }) as z.ZodType<Record<string, unknown>>;

export const oneOf = <const Values extends readonly [string, ...string[]]>(...values: Values) =>
  z.enum(values).optional();

export const required = z.string();
export const detail = oneOf('summary', 'signature', 'compact', 'full');
export const maxDiagnostics = z.int().min(1).max(25).optional();
export const PAGING = {
  limit: z.int().min(1).optional(),
  cursor: z.preprocess((cursor) => (typeof cursor === 'number' ? String(cursor) : cursor), text),
};
export const SOURCE = { name: text, flowSource: text, definition: object.optional(), draft: flag };
export const GREP = {
  pattern: z.string().min(1).max(1000),
  regex: flag,
  caseSensitive: flag,
  context: count,
  limit: PAGING.limit,
};
export const RUN = {
  input: object.overwrite(asWritten).optional(),
  config: object.overwrite(asWritten).optional(),
  includeTrace: flag,
  includeFlow: flag,
  commit: flag,
};
export const MORE_OF_RUN = {
  learnResultSchema: flag,
  includeFullResult: flag,
  includeFullTrace: flag,
  detail,
  draft: flag,
};
export const TEST = z.union([z.string(), z.boolean()]).optional();
