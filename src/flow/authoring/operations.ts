// Re-exports every operation of the flow tools, so that the tools can load them lazily with one import.
export {
  composeBlock,
  duplicateBlock,
  getBlock,
  getBlockCode,
  mockBlock,
  patchBlockCode,
  setBlockCode,
} from './blocks.js';
export { catalog, listMocks } from './catalog.js';
export { checkCode, deleteFlow, discard, getCode, patchCode, promote, setCode, setFlow, status } from './drafts.js';
export { apply, edit } from './edits.js';
export {
  createType,
  deleteResource,
  excerpt,
  getResource,
  getType,
  listTypes,
  patchResource,
  searchResources,
} from './resources.js';
export { run, test } from './runs.js';
export { nodeOutputSchema, outputSchema, resetSchemas } from './schemas.js';
export { grepBlocks, grepFlows, listFlows, searchAll } from './searches.js';
export { analyze, compilerView, context, tree } from './views.js';
