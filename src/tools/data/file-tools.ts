import * as z from 'zod';
import type { Schema } from '../../core/index.js';
import { FILE_ENTITY, isBuiltIn } from '../../mdl/model/domain.js';
import { argumentsOf, defineTool } from '../tool.js';
import { recordId } from './shared.js';

/** Whether a script has extended System.FileDocument, or points at it. */
function hasFiles({ domain }: Schema): boolean {
  const family = domain.family(domain.builtIn(FILE_ENTITY));
  return family.some((type) => !isBuiltIn(type) || !domain.incoming(type).every(isBuiltIn));
}

const path = z.string().optional();
const loadHandlers = () => import('./file-handlers.js');

export const getFileTool = defineTool({
  name: 'get_file',
  title: 'Get a file',
  toolset: 'data',
  scope: 'data:read',
  effect: 'reads',
  isUseful: hasFiles,
  description: "Gets a file record's contents or url, or saves them to a local path.",
  input: argumentsOf({ recordId, path }),
  handle: async (args, context) => (await loadHandlers()).getFile(args, context),
});

export const putFileTool = defineTool({
  name: 'put_file',
  title: 'Put a file',
  toolset: 'data',
  scope: 'data:write',
  effect: 'updates',
  idempotency: 'none',
  isUseful: hasFiles,
  description: 'Fills a file record from text, base64 or a local path, or gives a url to PUT to.',
  input: argumentsOf({
    recordId,
    name: z.string().optional(),
    text: z.string().optional(),
    base64: z.string().optional(),
    path,
  }),
  handle: async (args, context) => (await loadHandlers()).putFile(args, context),
});
