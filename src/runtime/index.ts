// An open workspace, which joins the layers below it.

export { type Origin, Runtime, type RuntimeParts } from './runtime.js';
export { runAfterStartup } from './startup.js';
