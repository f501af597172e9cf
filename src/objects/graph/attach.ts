import { cached, groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { accountOf } from '../../core/index.js';
import type { AssociationMember, Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { addHolder, addLinkedChange, linkedObjects, setTargets } from '../associations.js';
import type { ObjectContext } from '../context.js';
import { type LiveObject, type MemberValue, whenLoaded } from '../live-object.js';
import { storageOf } from '../object-space.js';
import { describeSubject, mayRun } from '../rights.js';
import { assertMayChangeUser } from '../to-writes.js';
import {
  type Roots,
  readGraph,
  restoreScalar,
  type SavedGraph,
  type SavedLink,
  type SavedObject,
  type SavedValue,
  type SavedValues,
  typeKey,
} from './format.js';
import { readVersions } from './versions.js';

const MESSAGES = {
  /** The object is left out. So is one whose entity has become persistent, or has ceased to be. */
  'entity gone': () => 'An object was left out, because its entity is gone or is stored differently.',
  /** The object is left out. */
  'may not create': () => 'A new object was left out, because you may no longer create it.',
  /** It was deleted or has become hidden, which look the same. Its changes are dropped, and a root is left out. */
  'not found': () => 'An object no longer exists.',
  /** The reference is empty, or the set lacks it. The holder can still be committed. */
  'target not found': (subject) => `An object in ${subject} no longer exists.`,
  /** The value is dropped. The object can still be committed. */
  'member gone': (subject) => `A field of ${subject} is gone, and its value with it.`,
  /** The value is dropped, and the object has a conflict. So it goes with an enumeration's value that is gone. */
  'type changed': (subject) => `The value in ${subject} was dropped, because the type of the field has changed.`,
  /** The value is dropped, and the object has a conflict. */
  'may not write': (subject) => `The change of ${subject} was dropped, because you may no longer make it.`,
  /** The changes are kept, so that the user can look at them, and the object has a conflict. */
  'record changed': (subject) => `Someone else has changed ${subject} meanwhile.`,
} satisfies Record<string, (subject: string) => string>;

type Reason = keyof typeof MESSAGES;

/** Values depend on each other, as a total does on a quantity, so what is left after these must not be stored. */
const CONFLICTS: readonly Reason[] = ['type changed', 'may not write', 'record changed'];

/** Something that did not come back as it was saved. Only the message is fit to show to the caller. */
export interface Loss {
  readonly reason: Reason;
  readonly message: string;
  readonly object?: LiveObject;
  readonly member?: Member;
  /** Set where an object that is not found had no changes, so that nothing of the caller's is lost. */
  readonly isHarmless?: true;
}

export interface Attached {
  /** An object that is gone or that the caller may not see is null, or is left out of its list. */
  readonly roots: Roots;
  readonly losses: readonly Loss[];
}

class GraphReader {
  readonly #context: ObjectContext;
  readonly #graph: SavedGraph;
  /** By position. One that could not be brought back is absent. */
  readonly #objects = new Map<number, LiveObject>();
  readonly #members = new Map<Entity, Map<string, Member>>();
  readonly #losses: Loss[] = [];
  /** The positions that have a loss of the whole object already. */
  readonly #lost = new Set<number>();

  constructor(context: ObjectContext, graph: SavedGraph) {
    this.#context = context;
    this.#graph = graph;
  }

  async read(): Promise<Attached> {
    const { run, rights } = this.#context;
    const byEntity = groupBy(this.#graph.objects.entries(), ([, { entity }]) => entity);
    for (const [entityId, own] of byEntity) await this.#find(entityId, own);
    const found = [...this.#objects.values()];
    await rights.load(found);
    const versions = await readVersions(run.session, found);
    for (const [position, saved] of this.#graph.objects.entries()) {
      const object = this.#objects.get(position);
      if (!object) continue;
      object.isOutdated = versions.get(object) !== saved.version;
      // Once someone else has changed the record, it is no longer the caller's to take back.
      if (saved.isAutocommitted && !object.isOutdated) object.state = 'autocommitted';
      for (const [member, holder] of this.#links(saved.assignedHolders)) addHolder(object, member, holder);
      for (const [member, holder] of this.#links(saved.linkedChanges)) addLinkedChange(object, member, holder);
    }
    for (const [position, saved] of this.#graph.objects.entries()) {
      if (run.tick()) await run.pause();
      const object = this.#objects.get(position);
      if (object && (!object.hasRow || saved.wasHidden || rights.canReferTo(object)))
        await this.#restore(object, saved);
      else if (saved.changes) this.#loseObject('not found', position);
    }
    const roots = this.#graph.roots.map(([name, at]) => {
      const root = typeof at === 'number' ? (this.#root(at) ?? null) : at?.flatMap((one) => this.#root(one) ?? []);
      return [name, root ?? null] as const;
    });
    return { roots: new Map(roots), losses: this.#losses };
  }

  /** Loads or creates the objects of one entity. No event handler fires, as each has been created before. */
  async #find(entityId: string, all: readonly (readonly [number, SavedObject])[]): Promise<void> {
    const { space, rights } = this.#context;
    const entity = space.domain.model.byId(entityId);
    if (entity?.kind !== 'entity' || all.some(([, { storage }]) => storage !== storageOf(space.domain, entity))) {
      for (const [position] of all) this.#loseObject('entity gone', position);
      return;
    }
    const ids = all.flatMap(([, { id }]) => id ?? []);
    const records = await space.loadRows(entity, ids);
    const byId = new Map(records.map((record) => [record.id, record]));
    for (const [position, { id, isCallerCreated = false }] of all) {
      if (isCallerCreated && !rights.creates(entity)) {
        this.#loseObject('may not create', position);
        continue;
      }
      const object = id === undefined ? Object.assign(space.create(entity), { isCallerCreated }) : byId.get(id);
      if (object) this.#objects.set(position, object);
    }
  }

  #member(entity: Entity, id: string): Member | undefined {
    const members = (): Member[] => this.#context.space.domain.members(entity);
    return cached(this.#members, entity, () => new Map(members().map((member) => [member.id, member]))).get(id);
  }

  #links(links: readonly SavedLink[] = []): [AssociationMember, LiveObject][] {
    return links.flatMap(([memberId, position]) => {
      const holder = this.#objects.get(position);
      const member = holder && this.#member(holder.entity, memberId);
      return holder && member && member.kind !== 'attribute' ? [[member, holder]] : [];
    });
  }

  async #restore(object: LiveObject, { committed, changes, callerChanges = [], ...saved }: SavedObject): Promise<void> {
    if (committed) {
      await this.#restoreValues(object, committed, (id) => callerChanges.includes(id) && !(changes && id in changes));
      object.state = 'committed';
    }
    if (changes) await this.#restoreValues(object, changes, (id) => callerChanges.includes(id));
    for (const member of object.assigned ?? [])
      if (saved.defaults?.includes(member.id)) object.assigned?.delete(member);
    if (changes && object.isOutdated) this.#lose('record changed', object);
    object.hasConflict ||= saved.hasConflict === true;
    object.isCreationUndone = saved.isCreationUndone === true;
  }

  async #restoreValues(object: LiveObject, values: SavedValues, isCallers: (id: string) => boolean): Promise<void> {
    const { space } = this.#context;
    for (const [id, saved] of Object.entries(values)) {
      const [member, byCaller] = [this.#member(object.entity, id), isCallers(id)];
      if (!member) {
        this.#lose('member gone', object);
      } else if (typeKey(space.domain, member) !== this.#graph.types[id]) {
        this.#lose('type changed', object, member);
      } else if (member.kind === 'attribute') {
        const value = restoreScalar(space.domain, member, saved);
        if (value === undefined) this.#lose('type changed', object, member);
        else if (!byCaller || (await this.#mayWrite(object, member, value))) space.set(object, member, value, byCaller);
      } else if (typeof saved === 'string') {
        space.set(object, member, saved);
      } else {
        const targets = await this.#targets(object, member, saved, byCaller);
        if (!byCaller || (await this.#mayWrite(object, member, member.kind === 'set' ? new Set(targets) : targets[0])))
          setTargets(space, object, member, targets, byCaller);
      }
    }
  }

  /** As with any change by the caller, it adds only what it can see, and what it cannot see stays in a set. */
  async #targets(
    object: LiveObject,
    member: AssociationMember,
    saved: SavedValue,
    byCaller: boolean,
  ): Promise<LiveObject[]> {
    const { space, rights } = this.#context;
    const positions: readonly number[] = Array.isArray(saved) ? saved : [];
    const link = { member, reversed: false };
    const present = byCaller ? await whenLoaded(() => linkedObjects(space, object, link)) : [];
    await rights.load(present);
    const hidden = new Set(present.filter((target) => !rights.canReferTo(target)));
    const fits = (target: LiveObject): boolean =>
      space.domain.lineage(target.entity).includes(member.target) &&
      (!byCaller || hidden.has(target) || rights.canReferTo(target));
    const targets = positions.flatMap((position) => this.#objects.get(position) ?? []).filter(fits);
    if (targets.length < positions.length) this.#lose('target not found', object, member);
    return member.kind === 'set' ? [...new Set([...targets, ...hidden])] : targets;
  }

  /** Notes a loss if not. */
  async #mayWrite(object: LiveObject, member: Member, value: MemberValue): Promise<boolean> {
    // As when the change was made, so that users keep what they have chosen for their own account.
    const { space, lastingRights: rights } = this.#context;
    try {
      await assertMayChangeUser(space, object, member, value);
      if (rights.writes(object, member)) return true;
    } catch (error) {
      if (!(error instanceof ModelwrightError) || error.code !== 'FORBIDDEN') throw error;
    }
    this.#lose('may not write', object, member);
    return false;
  }

  #root(position: number): LiveObject | undefined {
    const object = this.#objects.get(position);
    if (object && this.#context.rights.canReferTo(object)) return object;
    this.#loseObject('not found', position);
    return undefined;
  }

  #loseObject(reason: 'entity gone' | 'may not create' | 'not found', position: number): void {
    const isHarmless = !this.#graph.objects[position]?.changes || undefined;
    if (!this.#lost.has(position)) this.#losses.push({ reason, message: MESSAGES[reason](), isHarmless });
    this.#lost.add(position);
  }

  #lose(reason: Reason, object: LiveObject, member?: Member): void {
    const message = MESSAGES[reason](describeSubject(this.#context.run.session, object.entity, member));
    this.#losses.push({ reason, message, object, member });
    if (CONFLICTS.includes(reason)) object.hasConflict = true;
  }
}

/**
 * What a microflow set with its own rights cannot be checked against the caller's rules. It rests on the caller's
 * grant for that microflow, so the objects are of use only to the same caller, and only while it has those grants.
 */
function requireSameGrants({ run, space, microflows }: ObjectContext, graph: SavedGraph): void {
  const { caller, permissions } = run.session;
  if (permissions.isUnrestricted) return;
  if (graph.caller !== accountOf(caller))
    throw new ModelwrightError('FORBIDDEN', 'The saved objects belong to another caller.');
  for (const id of graph.microflows) {
    const microflow = space.domain.model.byId(id);
    if (!microflow || !mayRun(run.session, microflow))
      throw new ModelwrightError('FORBIDDEN', 'The saved objects come from a microflow that you may no longer run.');
    microflows.add(microflow);
  }
}

/**
 * Brings what `detachObjects` wrote into a context that has no changes yet. Records are read again, and the caller's
 * own changes are checked against its present rights. An object with a conflict cannot be committed, in this call or a
 * later one, until it is rolled back.
 */
export async function attachObjects(context: ObjectContext, text: string, key: string): Promise<Attached> {
  const { session, secrets } = context.run;
  const graph = readGraph(text, key);
  requireSameGrants(context, graph);
  for (const value of graph.secrets) secrets.use(value);
  await session.pendingWrites.beforeReading(session);
  return new GraphReader(context, graph).read();
}
