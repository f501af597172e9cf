import { setTimeout as sleep } from 'node:timers/promises';
import { chunks } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { plural, quote } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import type { HasFiles } from '../../files/index.js';
import { abandon, type KeptFile } from '../../files/index.js';
import type { Session } from '../../records/index.js';
import { deletePruned, markPruned } from '../../records/index.js';
import { keepAddressWriters } from '../../sign-in/sso/address-writers.js';
import type { ChangeEffects, ChangeResult } from '../../workspace/write-path.js';
import type { ApplyOptions, ModelWriter } from './model-writer.js';

/** Long enough for a writer in another process, which only looks now and then, to find SQLite's lock free. */
const PAUSE_MS = 25;
const FILES_PER_WRITE = 200;

type InSession = <T>(caller: Caller, work: (session: Session) => Promise<T>) => Promise<T>;
type Pruner = ModelWriter & HasFiles & { readonly write: InSession; readonly readBulk: InSession };

function readCutoff(text: string, { now, calendar }: Session): Date {
  const cutoff = calendar.parseOrDistance(text, now, 'past');
  if (cutoff && cutoff <= now) return cutoff;
  const message = `Entries are pruned before a past date such as 2025-01-31, or past an age such as 90d, not ${quote(text)}.`;
  throw new ModelwrightError('INVALID_ARGUMENT', message);
}

async function prune(session: Session, before: string): Promise<ChangeEffects> {
  const cutoff = readCutoff(before, session);
  await keepAddressWriters(session);
  const lostReverts = await (await import('../data-steps/undo-stages.js')).watchReverts(session);
  const { entries, kept } = await markPruned(session, cutoff);
  const erased =
    entries > 0 ? [`${plural(entries, 'write')} from before ${cutoff.toISOString()} in the audit trail`] : [];
  return {
    summary: erased.map((line) => `Pruned ${line}`),
    values: kept > 0 ? [`Keeps ${plural(kept, 'older write')} that came after a newer one`] : [],
    losses: [],
    risks: [...erased.map((line) => `erases for good ${line}`), ...(await lostReverts())],
  };
}

/** Erases the contents that only pruned entries referred to. The search keeps no writer waiting. */
async function pruneFiles(runtime: Pruner, caller: Caller): Promise<void> {
  const { unusedFiles } = await import('../../records/files/unused.js');
  const unused = await runtime.readBulk(caller, async (session) => {
    const pages: KeptFile[][] = [];
    for await (const files of unusedFiles(session)) pages.push(files);
    return pages.flat();
  });
  for (const files of chunks(unused, FILES_PER_WRITE)) {
    await runtime.write(caller, async ({ tx }) => {
      for (const file of files) await abandon(tx, file);
    });
  }
  await (await runtime.files()).eraseExpired();
}

/**
 * Erases the entries of the audit trail that are older than a date or an age. One change hides them and goes into the
 * history. Short transactions then delete their rows, and those that an interrupted run has left.
 */
export async function pruneAudit(
  runtime: Pruner,
  caller: Caller,
  before: string,
  options: ApplyOptions,
): Promise<ChangeResult<ChangeEffects>> {
  if (caller.kind !== 'owner') throw new ModelwrightError('FORBIDDEN', 'Only the owner may prune the audit trail.');
  const result = await runtime.change(caller, options, (session) => ({
    edits: [],
    carryOut: () => prune(session, before),
  }));
  if (options.dryRun) return result;
  const deleteFrom = (id: number) => runtime.write(caller, (session) => deletePruned(session, id));
  for (let next = await deleteFrom(0); next !== undefined; next = await deleteFrom(next)) await sleep(PAUSE_MS);
  await pruneFiles(runtime, caller);
  return result;
}
