import { cached } from '../common/collections.js';
import { assertDefined, ModelwrightError } from '../common/errors.js';
import { InvalidValue, type Value } from '../common/scalar.js';
import { isWorkflowState } from '../core/index.js';
import {
  type AssociationMember,
  type AttributeMember,
  hasType,
  type Member,
  USER_ENTITY,
} from '../mdl/model/domain.js';
import { readOption } from '../mdl/model/values.js';
import type { LinkChange, RecordWrite } from '../records/index.js';
import { assertManagesUsers, changedRoles, loadLinked, needsAdminScope } from '../records/index.js';
import { linkedObjects } from './associations.js';
import { LiveObject, type MemberValue, StaleCopyError, whenLoaded } from './live-object.js';
import type { ObjectSpace } from './object-space.js';
import { type MicroflowValue, toStored } from './values.js';

/** Some members of an object, to be written. */
export interface ObjectChange {
  readonly object: LiveObject;
  readonly members: readonly Member[];
  /** The object is stored along with another, without a commit of its own. Its rules are checked later. */
  readonly isUnfinished?: boolean;
}

export const idOf = (object: LiveObject): string => assertDefined(object.id, 'the id of a stored object');
export const changedMembers = ({ state, values, original }: LiveObject): Member[] => [
  ...((state === 'new' ? values : original)?.keys() ?? []),
];

export function referencedObjects(held: MemberValue): LiveObject[] {
  const objects = held instanceof Set ? [...held] : held instanceof LiveObject ? [held] : [];
  return objects.filter(({ state }) => state !== 'deleted');
}

/** The value as its column holds it. The error does not repeat it, as the caller may have no right to read it. */
export function storedValue({ session, domain }: ObjectSpace, member: AttributeMember, value: MicroflowValue): Value {
  if (value === null) return hasType(member, 'Boolean') ? false : null;
  const options = domain.enumerationValues(member.definition);
  const stored = options ? readOption(options, value) : toStored(member.storedAs, value);
  if (!(stored instanceof InvalidValue)) return stored;
  const { permissions } = session;
  const isKnown = permissions.isUnrestricted || permissions.knows(member.declaredIn, member);
  const fault = `A value does not fit in ${isKnown ? `${member.name} (${member.definition.type.name})` : 'its field'}.`;
  throw new ModelwrightError('VALIDATION_ERROR', permissions.isUnrestricted ? stored.about(member.name) : fault);
}

function columnValue(space: ObjectSpace, member: Member, held: MemberValue): Value {
  if (member.kind === 'attribute') return storedValue(space, member, (held ?? null) as MicroflowValue);
  const target = typeof held === 'string' ? space.known(held) : held;
  if (target instanceof LiveObject) return target.state === 'deleted' ? null : idOf(target);
  return typeof held === 'string' ? held : null;
}

function difference(before: readonly string[], after: readonly string[]): LinkChange {
  const [held, wanted] = [new Set(before), new Set(after)];
  return { add: [...wanted].filter((one) => !held.has(one)), remove: [...held].filter((one) => !wanted.has(one)) };
}

/** The stored links of the sets that have changed, by the holder's id. It makes one query for each association. */
async function storedLinks(
  { session }: ObjectSpace,
  changes: readonly ObjectChange[],
): Promise<Map<Member, Map<string, string[]>>> {
  const holders = new Map<AssociationMember, string[]>();
  for (const { object, members } of changes) {
    for (const member of members)
      if (member.kind === 'set' && object.hasRow) cached(holders, member, () => []).push(idOf(object));
  }
  const links = new Map<Member, Map<string, string[]>>();
  for (const [member, ids] of holders) links.set(member, await loadLinked(session, { member, reversed: false }, ids));
  return links;
}

/** Checks a caller's own change of a user in the same way as the record tools do. */
export async function assertMayChangeUser(
  space: ObjectSpace,
  object: LiveObject,
  member: Member,
  held: MemberValue,
): Promise<void> {
  if (member.declaredIn.name.text !== USER_ENTITY) return;
  const key = { type: object.entity, id: object.id ?? '', isNew: object.isCreatedInRun };
  if (member.kind !== 'set')
    return assertManagesUsers(space.session, [
      { ...key, values: new Map([[member, columnValue(space, member, held)]]) },
    ]);
  if (member !== space.session.schema.userMember('UserRoles')) return;
  const present = await whenLoaded(() => linkedObjects(space, object, { member, reversed: false }));
  const links = new Map([[member, difference(present.map(idOf), referencedObjects(held).map(idOf))]]);
  await assertManagesUsers(space.session, [{ ...key, values: new Map(), links }]);
}

/**
 * Any microflow may add users with any role, and block or delete them, because its author has decided that. An existing
 * user's roles, and another's name or password, need the admin scope and a caller who manages that user.
 */
async function assertMayStoreUser({ session }: ObjectSpace, object: LiveObject, write: RecordWrite): Promise<void> {
  const { caller, permissions, schema } = session;
  const [name, password] = [schema.userMember('Name'), schema.userMember('Password')];
  const values = new Map(
    [...write.values].filter(
      ([one, value]) => one === password || (one === name && value !== object.original?.get(name)),
    ),
  );
  if (!permissions.isAdmin) {
    if (changedRoles(session, write.links).length > 0) throw needsAdminScope("Changing a user's roles");
    if (values.size > 0 && !(caller.kind === 'user' && caller.userId === write.id))
      throw needsAdminScope("Changing another user's name or password");
  }
  await assertManagesUsers(session, [{ ...write, values }]);
}

/** All members but a password that is being set, of which only the hash will be left. */
function checkedLater({ session }: ObjectSpace, { entity }: LiveObject, values: RecordWrite['values']): Set<Member> {
  return new Set(
    session.schema.columnMembers(entity).filter((one) => !(hasType(one, 'HashedString') && values.get(one))),
  );
}

function assertMayStoreWorkflowRecord({ session }: ObjectSpace, { object, members }: ObjectChange): void {
  const kept = members.find((member) => isWorkflowState(session.schema, member));
  if (object.state !== 'new' && !kept) return;
  const what = object.state === 'new' ? 'create' : `change ${kept?.name} of`;
  throw new ModelwrightError('FORBIDDEN', `Only its workflow can ${what} a ${object.entity.name.text}.`);
}

export async function toWrites(space: ObjectSpace, changes: readonly ObjectChange[]): Promise<RecordWrite[]> {
  const writes: RecordWrite[] = [];
  const hasSets = changes.some(({ members }) => members.some(({ kind }) => kind === 'set'));
  const stored = hasSets ? await storedLinks(space, changes) : undefined;
  for (const { object, members, isUnfinished } of changes) {
    if (space.run.tick()) await space.run.pause();
    // It may be stored along with another object, without a commit of its own.
    if (object.hasConflict) throw new StaleCopyError();
    if (space.domain.isKeptByWorkflows(object.entity)) assertMayStoreWorkflowRecord(space, { object, members });
    const values = new Map<Member, Value>();
    let links: Map<AssociationMember, LinkChange> | undefined;
    for (const member of members) {
      const held = object.values.get(member);
      if (member.kind === 'set') {
        const before = stored?.get(member)?.get(idOf(object)) ?? [];
        links = new Map(links).set(member, difference(before, referencedObjects(held).map(idOf)));
      } else values.set(member, columnValue(space, member, held));
    }
    const write = {
      type: object.entity,
      id: idOf(object),
      isNew: object.state === 'new',
      values,
      links,
      unfinished: isUnfinished ? checkedLater(space, object, values) : object.unfinished,
      byMicroflow: true,
      subject: object,
    };
    if (!object.isCreatedInRun && space.domain.isA(object.entity, USER_ENTITY))
      await assertMayStoreUser(space, object, write);
    writes.push(write);
  }
  return writes;
}
