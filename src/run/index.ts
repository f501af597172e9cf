// One call: its transaction, its budget and what it sends out.

export {
  type ActionDescription,
  type ActionParam,
  ActionTable,
  type ListedAction,
  type ValueDescription,
} from './action-table.js';
export { DryRunStop } from './failures.js';
export type { KeyedRequest } from './idempotency/keyed-call.js';
export { IDEMPOTENCY_LIMITS } from './idempotency/limits.js';
export { KeptCalls, purgeReplies } from './idempotency/store.js';
export { RUN_LIMITS } from './limits.js';
export type { RecordHandlers } from './logic.js';
export type { MailServer } from './mail-settings.js';
export type { NativeBlock } from './native-block.js';
export { type OutboundRequest, type OutboundResponse, requireSuccess, sendRequest } from './outbound/client.js';
export { HostList } from './outbound/hosts.js';
export { OUTBOUND_LIMITS } from './outbound/limits.js';
export { noticeText, type RunReport, Trace } from './report.js';
export { type Action, type ActionKind, type ParameterOptions, Run, type RunOptions } from './run.js';
export { fillMarks } from './run-secrets.js';
export { type CallWatcher, type InBatch, type InPart, Runner, type RunnerParts } from './runner.js';
export { type CheckedSettings, checkSettings } from './settings.js';
