import { type ErrorBody, ModelwrightError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { isFailure } from '../../common/results.js';
import type { Scope } from '../../common/scopes.js';
import type { Scrubber } from '../../common/secrets/scrub.js';
import { isObject, listSome } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import type { Connection } from '../../storage/database.js';
import { readConsequences } from '../../workspace/changes.js';
import { readVersion } from '../../workspace/documents.js';
import type { Arguments } from './arguments.js';
import { IDEMPOTENCY_LIMITS } from './limits.js';

/** A call's reply or error as it is stored, with the rights that it was made for. */
export interface Outcome {
  readonly reply: object;
  /** Says what the stored reply lacks. */
  readonly note?: string;
  readonly scopes: readonly Scope[];
  readonly roleIds: readonly string[];
  /** The last change of the model. */
  readonly change: number;
}

const FAILED: ErrorBody = { code: 'ACTION_FAILED', message: 'The call failed.' };

const roleIdsOf = (caller: Caller): readonly string[] => (caller.kind === 'user' ? caller.roleIds : []);

const hasRecordId = (value: unknown): value is { id: string } =>
  isObject(value) && typeof value.id === 'string' && /^\d{1,19}$/.test(value.id);

/** Keeps only the ids of a record, or of a list of records. */
function idsOf(value: unknown): object | undefined {
  if (hasRecordId(value)) return { id: value.id };
  const isList = Array.isArray(value) && value.length > 0 && value.length <= LIMITS.batchOperations;
  return isList && value.every(hasRecordId) ? value.map(idsOf) : undefined;
}

/** No more than whether the call worked, and the ids of its records, which a write tells even of a hidden one. */
function bare(reply: object): object {
  if (isFailure(reply)) return { ok: false, error: FAILED };
  const records = Object.entries(reply).flatMap(([name, value]) => {
    const ids = ['record', 'result', 'results'].includes(name) && idsOf(value);
    return ids ? [[name, ids]] : [];
  });
  return { ...('ok' in reply && { ok: reply.ok }), ...idsOf(reply), ...Object.fromEntries(records) };
}

export async function outcomeOf(
  tx: Connection,
  caller: Caller,
  args: Arguments,
  whole: object,
  secrets: Scrubber | undefined,
): Promise<Outcome> {
  const rights = { scopes: caller.scopes, roleIds: roleIdsOf(caller), change: await readVersion(tx) };
  const kept =
    JSON.stringify(whole).length <= IDEMPOTENCY_LIMITS.replyCharacters && args.withoutSecrets(whole, secrets);
  if (!kept)
    return {
      ...rights,
      reply: bare(whole),
      note: 'The rest of its reply was not kept: it was too long, or had too many secrets.',
    };
  const { reply, leftOut } = kept;
  const note = leftOut.length > 0 ? `Secrets are not kept, so this reply lacks: ${listSome(leftOut)}.` : undefined;
  return { ...rights, reply, note };
}

async function hasAccessChanged(connection: Connection, since: number): Promise<boolean> {
  for (let change = await readVersion(connection); change > since; change--) {
    if ((await readConsequences(connection, change)).access?.length) return true;
  }
  return false;
}

/** The reply was made for the rights of that moment, so a caller who may have lost one of them does not get it. */
export async function shownTo(connection: Connection, caller: Caller, outcome: Outcome): Promise<Outcome> {
  const hasRights =
    outcome.scopes.every((scope) => caller.scopes.includes(scope)) &&
    outcome.roleIds.every((id) => roleIdsOf(caller).includes(id)) &&
    (caller.kind === 'owner' || !(await hasAccessChanged(connection, outcome.change)));
  if (hasRights) return outcome;
  return {
    ...outcome,
    reply: bare(outcome.reply),
    note: 'The rest of its reply is not shown, because your rights may not be what they were.',
  };
}

const SENT_HINT = `It may already have acted outside, so this idempotencyKey will not run it again. \
Check what it did before you use a new key.`;

/** The failure of a call that keeps its key. It says all that the original says, such as a trace. */
export class FailureAfterActing extends ModelwrightError {
  readonly #body: object;

  constructor(body: Partial<ErrorBody> & { replayed?: true }) {
    const { code, message, hint, diagnostics } = { ...FAILED, ...body };
    super(code, message, { hint: hint ? `${hint} ${SENT_HINT}` : SENT_HINT, diagnostics });
    this.#body = body;
  }

  override toJSON(): ErrorBody {
    return { ...this.#body, ...super.toJSON() };
  }
}
