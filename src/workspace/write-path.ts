import { isDeepStrictEqual } from 'node:util';
import type { Diagnostic } from '../common/diagnostic.js';
import { ModelwrightError } from '../common/errors.js';
import { InvalidValue, readScalar } from '../common/scalar.js';
import { listSome } from '../common/text.js';
import type { Connection, Database } from '../storage/database.js';
import type { WaitOptions } from '../storage/fair-queue.js';
import { type Transaction, transact } from '../storage/transaction.js';
import { type Author, type Consequences, listChanges, storeChange } from './changes.js';
import { type Edit, readEditsSince, readVersion, storeEdit } from './documents.js';
import { withoutSecrets } from './secrets.js';

export interface ChangeRequest {
  readonly author: Author;
  readonly message?: string;
  /** Does all the work and then rolls it back, so a dry run refuses whatever the real one would. */
  readonly dryRun?: boolean;
  /** Accepts the change's losses and risks. */
  readonly confirm?: boolean;
  /** Refuses the write if a document that it touches has changed since this change. */
  readonly baseChange?: number;
}

/** The result of carrying out a proposal. */
export interface ChangeEffects extends Consequences {
  /** One line for each thing done. If it is empty, no change is recorded. */
  readonly summary: readonly string[];
  /** The stored values that were parked, one line per kind. If there are any, the change needs `confirm`. */
  readonly losses: readonly string[];
  /** Other reasons why the change needs `confirm`. Each completes the sentence "This change …". */
  readonly risks?: readonly string[];
  readonly warnings?: readonly Diagnostic[];
}

/** The checked edits that a language wants to make, and how to apply their effects. */
export interface Proposal<Outcome extends ChangeEffects> {
  readonly edits: readonly Edit[];
  /**
   * Receives the edits as read back from storage, and updates the rest of the workspace, such as its tables, to match.
   */
  carryOut(stored: readonly Edit[], change: number): Promise<Outcome>;
}

export type ChangeResult<Outcome> = Outcome & { readonly change: number | null };

const MOST_RISKS = 10;

class RolledBack<Outcome> {
  constructor(readonly outcome: Outcome) {}
}

async function refuseIfStale(tx: Connection, edits: readonly Edit[], base: number, version: number): Promise<void> {
  if (base > version) {
    throw new ModelwrightError('INVALID_ARGUMENT', `baseChange is ${base}, but the last change is ${version}.`);
  }
  const nameOf = ({ document }: Edit): string => `${document.kind} ${document.name}`;
  const touched = new Set(edits.flatMap((edit) => [nameOf(edit), edit.document.id]));
  const since = await readEditsSince(tx, base);
  const moved = [
    ...new Set(since.filter((edit) => touched.has(nameOf(edit)) || touched.has(edit.document.id)).map(nameOf)),
  ];
  if (moved.length > 0) {
    throw new ModelwrightError('CONFLICT', `Changed since change ${base}: ${listSome(moved)}.`, {
      hint: `Read them again, then repeat the write with baseChange ${version}.`,
    });
  }
}

async function storeAndReadBack(tx: Connection, edits: readonly Edit[], change: number): Promise<Edit[]> {
  for (const edit of edits) await storeEdit(tx, change, edit);
  const stored = await readEditsSince(tx, change - 1);
  const contentOf = (all: readonly Edit[]): Map<string, unknown> =>
    new Map(all.map(({ document, removed }) => [document.id, removed || document]));
  if (!isDeepStrictEqual(contentOf(stored), contentOf(edits)))
    throw new Error('Stored documents read back differently');
  return stored;
}

function refuseUnconfirmed({ losses, risks = [], warnings = [] }: ChangeEffects): void {
  const parks = losses.length > 0;
  const reasons = [
    ...(parks ? [`takes stored values out of use: ${listSome(losses)}`] : []),
    ...risks.slice(0, MOST_RISKS),
  ];
  if (reasons.length === 0) return;
  const more = risks.length > MOST_RISKS ? ' A dry run lists the rest.' : '';
  const advice = warnings.flatMap(({ code, message }) => (code === 'rename-suggested' ? ` ${message}` : [])).join('');
  throw new ModelwrightError('CONFIRMATION_REQUIRED', `This change ${reasons.join('. It ')}.${more}`, {
    hint: `Nothing was changed. To go ahead, repeat with confirm: true (--confirm).${parks ? ' The values are parked, not erased.' : ''}${advice}`,
  });
}

async function record(
  tx: Connection,
  change: number,
  request: ChangeRequest,
  { summary, details, values, access, losses, reverts }: ChangeEffects,
): Promise<void> {
  const { name: author, ...credentials } = request.author;
  await storeChange(tx, {
    change,
    madeAt: new Date().toISOString(),
    author,
    ...credentials,
    message: request.message && (await withoutSecrets(tx, request.message)),
    summary,
    consequences: { details, values, access, losses, reverts },
  });
  const [stored] = await listChanges(tx, { limit: 1, offset: 0 });
  if (stored?.change !== change || stored.author !== author) throw new Error('The change read back differently');
}

/** The one way to change documents, for every language: all or nothing, read back, and recorded as one change. */
export async function writeChange<Outcome extends ChangeEffects>(
  database: Database,
  request: ChangeRequest,
  propose: (tx: Transaction) => Promise<Proposal<Outcome>>,
  waiting?: WaitOptions,
): Promise<ChangeResult<Outcome>> {
  const message = readScalar('text', request.message ?? '');
  if (message instanceof InvalidValue) throw new ModelwrightError('INVALID_ARGUMENT', message.about('The message'));
  try {
    return await transact(database, { ...waiting, mode: 'exclusive' }, async (tx) => {
      const version = await readVersion(tx);
      const change = version + 1;
      const { edits, carryOut } = await propose(tx);
      if (request.baseChange !== undefined) await refuseIfStale(tx, edits, request.baseChange, version);
      const outcome = await carryOut(await storeAndReadBack(tx, edits, change), change);
      if (request.dryRun || outcome.summary.length === 0) throw new RolledBack(outcome);
      if (!request.confirm) refuseUnconfirmed(outcome);
      await record(tx, change, request, outcome);
      return { ...outcome, change };
    });
  } catch (error) {
    if (!(error instanceof RolledBack)) throw error;
    return { ...(error.outcome as Outcome), change: null };
  }
}
