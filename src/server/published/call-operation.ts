import { hash } from 'node:crypto';
import { extend } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import type { Caller } from '../../core/index.js';
import type { BoundOperation } from '../../mdl/published/bound.js';
import { callProgram, newObjectContext, Programs } from '../../microflows/index.js';
import type { Session } from '../../records/index.js';
import type { Run } from '../../run/index.js';
import type { Runtime } from '../../runtime/index.js';
import { type Reply, replyOf } from './reply.js';
import { type Incoming, readArguments } from './request.js';
import { canStillRead, ShownRecords } from './shown-records.js';

export interface OperationCall {
  readonly caller: Caller;
  readonly method: string;
  readonly incoming: Incoming;
  /** Finds the operation in the model of the call's own transaction, and checks that the caller may call it. */
  operationIn(session: Session): BoundOperation;
  /** Set if the call may neither write nor send anything. It is the error for one that does. */
  readonly ifItActs?: ModelwrightError;
  readonly signal?: () => AbortSignal;
  /** Its reply is kept with an idempotency key. */
  readonly isKept?: boolean;
}

export const isRead = (method: string): boolean => method === 'GET' || method === 'HEAD';

async function perform(run: Run, { method, incoming, operationIn, isKept }: OperationCall): Promise<Reply> {
  const { session } = run;
  const operation = operationIn(session);
  const { microflow, result } = operation;
  session.auditCall.action = microflow.name.text;
  const context = newObjectContext(run);
  const values = await readArguments(context, operation, incoming);
  const value = await callProgram(context, Programs.of(session.schema.domain).get(microflow), values);
  const response = values[operation.arguments.findIndex(({ from }) => from === 'response')] ?? null;
  const shown = isKept ? new ShownRecords() : undefined;
  const reply = await replyOf(context, { result, value, response, onlyReads: isRead(method), shown });
  await context.lifecycle.finish();
  return reply;
}

/** One call is one transaction: the body's import, the microflow and the result's export. */
export async function callOperation(runtime: Runtime, call: OperationCall): Promise<Reply> {
  const { caller, signal, ifItActs } = call;
  const guards = ifItActs && { rollBack: true, beforeActingOutside: () => Promise.reject(ifItActs) };
  let last: Run | undefined;
  const { value } = await runtime.run(caller, { signal: signal?.(), ...guards }, (run) => {
    last = run;
    return perform(run, call);
  });
  if (ifItActs && last?.isWriting) throw ifItActs;
  return value as Reply;
}

const NOW_HIDDEN = 'The earlier call succeeded. Its reply is not shown, because you can no longer read its records.';

/** With a key that was used before, gives that call's reply and does nothing. */
export async function callOnce(
  runtime: Runtime,
  call: OperationCall,
  { key, tool, operation }: { key: string; tool: string; operation: BoundOperation },
): Promise<Reply> {
  const { caller, signal, method, incoming } = call;
  const headers = operation.arguments.flatMap((one) => (one.from === 'header' ? [incoming.headers.get(one.name)] : []));
  const args = [method, incoming.url.pathname, incoming.url.search, headers, hash('sha256', incoming.body, 'base64')];
  const narrow = async (reply: Partial<Reply>): Promise<object> => {
    const { value } = await runtime.run(caller, {}, (run) => canStillRead(newObjectContext(run), reply.shown ?? []));
    return value ? reply : { withheld: NOW_HIDDEN };
  };
  const uncancellable = { signal: undefined, caller: extend(caller, { signal: undefined }) };
  const kept: Partial<Reply> & { replayed?: true; replayNote?: string; withheld?: string } = await runtime.once(
    { key, caller, tool, args, signal, narrow },
    (view, mustEnd) => callOperation(view, { ...call, isKept: true, ...(mustEnd && uncancellable) }),
  );
  const note = kept.withheld ?? kept.replayNote;
  if (note) throw new ModelwrightError('CONFLICT', note, { hint: 'This call did nothing.' });
  const reply = kept as Reply;
  return kept.replayed ? { ...reply, headers: [...reply.headers, ['idempotent-replayed', 'true']] } : reply;
}
