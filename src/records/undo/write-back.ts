import { ModelwrightError } from '../../common/errors.js';
import { hasType } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Entry, StoredEntry } from '../audit/entries.js';
import { emptyOriginals, restoreParked } from '../audit/parked.js';
import type { RecordWrite } from '../logic.js';
import type { Session } from '../session.js';
import { assertCascadeRights } from '../write/cascade-rights.js';
import { writeRecords } from '../write/store.js';
import { validateWrites } from '../write/validate.js';
import { Originals } from './originals.js';

export type Step = StoredEntry & { readonly type: Entity };

export async function withOriginals(session: Session, steps: readonly Step[]): Promise<Step[]> {
  const [originals, result]: [Originals, Step[]] = [new Originals(session), []];
  for (const step of steps) {
    const { op, type, recordId, before } = step;
    result.push(
      op === 'delete' && before ? { ...step, before: await originals.caughtUp(type, recordId, before) } : step,
    );
  }
  return result;
}

export const conflict = (message: string, hint: string): ModelwrightError =>
  new ModelwrightError('CONFLICT', message, { hint: `Nothing was changed. ${hint}` });

/** Newest first, in runs of one kind that name each record once, so that each run can be undone in bulk. */
export function* runsOf(steps: readonly Step[]): Generator<{ op: Entry['op']; run: Step[] }> {
  let run = new Map<string, Step>();
  let op: Entry['op'] | undefined;
  for (const step of steps.toReversed()) {
    if (op && (op !== step.op || run.has(step.recordId))) {
      yield { op, run: [...run.values()] };
      run = new Map();
    }
    op = step.op;
    run.set(step.recordId, step);
  }
  if (op) yield { op, run: [...run.values()] };
}

/** An AutoNumber that was added after the record was deleted. */
async function withNumbers({ schema, tx }: Session, write: RecordWrite): Promise<RecordWrite> {
  const values = new Map(write.values);
  for (const member of write.isNew ? schema.columnMembers(write.type) : []) {
    if (!hasType(member, 'AutoNumber') || (values.get(member) ?? null) !== null) continue;
    values.set(member, (await tx.dialect.takeFromSequence(tx, schema.slot('sequence', member).name, 1))[0] ?? null);
  }
  return { ...write, values };
}

/** `undoing` are the writes that take the run's updates or deletes back. */
export async function writeBack(
  session: Session,
  run: readonly Step[],
  undoing: readonly RecordWrite[],
): Promise<void> {
  const writes: RecordWrite[] = [];
  for (const write of undoing) writes.push(await withNumbers(session, write));
  await validateWrites(session, writes).catch((error: unknown) => {
    if (!(error instanceof ModelwrightError) || !['VALIDATION_ERROR', 'DUPLICATE_VALUE'].includes(error.code))
      throw error;
    throw conflict(
      `The old values no longer fit: ${error.message}`,
      'Take back the write or the change that caused this first.',
    );
  });
  for (const write of writes) if (!write.isNew) await assertCascadeRights(session, write, []);
  await writeRecords(session, writes);
  for (const { op, type, recordId, before = {} } of run) {
    await (op === 'delete' ? restoreParked : emptyOriginals)(session, type, recordId, before);
  }
}
