import { ModelwrightError } from '../../common/errors.js';
import { referenceOf } from '../../common/file-reference.js';
import { sameName } from '../../common/text.js';
import { type Grant, needsAdminToWrite } from '../../core/index.js';
import { type Member, USER_ENTITY } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { hasHandlers, logicFor, type RecordWrite } from '../logic.js';
import { ID_FIELD, readId, recordNotFound, refuseIfReadOnly } from '../names.js';
import { type CheckedWrite, grantsToChange, withoutOpen } from '../rules/write-check.js';
import type { Session } from '../session.js';
import { assertCascadeRights } from './cascade-rights.js';
import { findToWrite, type RecordToWrite } from './find-to-write.js';
import { addIncrements, type BatchIds, givenMembers, type Input, readInput } from './input.js';
import { linkChanges } from './sets.js';
import { refuseIfStale } from './stale.js';
import { storeRecords } from './store.js';
import { refuseDuplicates } from './unique.js';
import { NONE_REQUIRED, validateInput } from './validate.js';

export type Data = Readonly<Record<string, unknown>>;

export interface WriteResult {
  readonly id: string;
  /** Read-only fields that were given and skipped. */
  readonly dropped: readonly string[];
}

export interface WriteOptions {
  readonly batchIds?: BatchIds;
  /** Lets required fields stay empty. A script has no way to give them for its demo users. */
  readonly allowMissing?: boolean;
  readonly origin?: CheckedWrite['origin'];
}

export const needsAdminScope = (what: string): ModelwrightError =>
  new ModelwrightError('FORBIDDEN', `${what} needs the admin scope.`);

export function mayNotSet({ permissions }: Session, entity: Entity, member: Member): ModelwrightError {
  if (member.system === 'owner')
    return new ModelwrightError('FORBIDDEN', 'The owner is whoever created the record, and cannot be set.');
  if (needsAdminToWrite(member) && !permissions.isAdmin) return needsAdminScope(`Changing a user's ${member.name}`);
  return new ModelwrightError('FORBIDDEN', `You may not set ${member.name} on this ${entity.name.text} record.`);
}

/** Stores values that the caller gave, so an error may repeat them. It did not give the sum of an increment. */
export async function storeGiven(session: Session, write: RecordWrite, { increments }: Input): Promise<void> {
  await refuseDuplicates(session, [write], { quoteValue: !increments });
  await storeRecords(session, [write]);
}

/** For each changed member, the grants of which one must still hold afterwards. */
function requiredAfter(session: Session, found: RecordToWrite, changed: readonly Member[]): CheckedWrite['required'] {
  const { type, grants, incomplete } = found;
  const allowing = (member: Member): Grant[] =>
    incomplete?.isNew
      ? grants.filter((grant) => session.permissions.writes(grant, member))
      : grantsToChange(session, type, member, grants);
  return withoutOpen(changed.map(allowing));
}

/** Event handlers have acted on what an incomplete record holds, so it may be filled in but not rewritten. */
function rewritesHandled(session: Session, { type, values, incomplete }: RecordToWrite, write: RecordWrite): boolean {
  if (!incomplete || !hasHandlers(session, [type], ['create', 'commit'])) return false;
  const removesLinks = [...(write.links?.values() ?? [])].some(({ remove }) => remove.length > 0);
  return (
    removesLinks || [...write.values].some(([member, value]) => ![null, value].includes(values.get(member) ?? null))
  );
}

/** A rule that allows the change must match the record before it, and one must match when the call ends. */
export async function updateRecord(
  session: Session,
  entity: Entity,
  recordId: unknown,
  data: Data,
  options: WriteOptions = {},
): Promise<WriteResult> {
  refuseIfReadOnly(session, entity);
  const { permissions, caller } = session;
  const input = await readInput(session, entity, data, options.batchIds ?? []);
  const given = givenMembers(input);
  const found = await findToWrite(session, entity, recordId, given);
  if (!found) throw recordNotFound(entity, recordId);
  const { id, type, grants } = found;
  const namesAnotherId = ([name, value]: [string, unknown]): boolean =>
    sameName(name, ID_FIELD) && value !== undefined && readId(value) !== id;
  if (Object.entries(data).some(namesAnotherId)) {
    throw new ModelwrightError('VALIDATION_ERROR', 'The id in data is not recordId, and an id cannot be changed.');
  }
  await refuseIfStale(session, entity, found, input.version);
  addIncrements(input, found.values);
  const isOtherUser = (member: Member): boolean =>
    member.declaredIn.name.text === USER_ENTITY &&
    !permissions.isAdmin &&
    !(caller.kind === 'user' && caller.userId === id);
  const isGranted = (member: Member): boolean => grants.some((grant) => permissions.writes(grant, member));
  const links = await linkChanges(session, id, input.sets);
  // As when a whole record is sent back. To a key that may not read, the answer would give the value away.
  const repeatsWhatIsShown = (member: Member): boolean => {
    if (!caller.scopes.includes('data:read') || !found.values.has(member)) return false;
    const value = input.values.get(member);
    if (member.storedAs === 'file' && typeof value === 'string')
      return referenceOf(value).text === found.values.get(member);
    if (member.kind !== 'set') return value === found.values.get(member);
    const change = input.sets.get(member)?.replace ? links.get(member) : undefined;
    return change?.add.length === 0 && change.remove.length === 0;
  };

  for (const member of given) {
    if (isGranted(member) && !isOtherUser(member)) {
      // A reference that stays as it is may point at a record that the caller could not choose.
      if (member.kind === 'reference' && repeatsWhatIsShown(member)) input.values.delete(member);
      continue;
    }
    if (!repeatsWhatIsShown(member)) {
      throw isGranted(member)
        ? needsAdminScope(`Changing another user's ${member.name}`)
        : mayNotSet(session, entity, member);
    }
    input.values.delete(member);
    if (member.kind === 'set') input.sets.delete(member);
    input.dropped.push(member.name);
  }

  const logic = logicFor(session, [type], ['commit']);
  await validateInput(session, entity, input, logic || options.allowMissing ? NONE_REQUIRED : input.values);
  if (input.values.size + input.sets.size > 0) {
    const write = { type, id, isNew: false, values: input.values, links };
    if (rewritesHandled(session, found, write)) await session.pendingWrites.assertSettled(session);
    await assertCascadeRights(session, { ...write, isNew: found.incomplete?.isNew ?? false }, grants);
    const changed = givenMembers(input).filter((member) => !repeatsWhatIsShown(member));
    const required = requiredAfter(session, found, changed);
    await session.pendingWrites.track([{ id, type, isNew: false, grants, required, origin: options.origin }], () =>
      logic ? logic.commit(write) : storeGiven(session, write, input),
    );
  }
  return { id, dropped: input.dropped };
}
