import { cached } from '../../common/collections.js';
import { overLimit } from '../../common/limits.js';
import { accountOf } from '../../core/index.js';
import type { AssociationMember, Member } from '../../mdl/model/domain.js';
import type { ObjectContext } from '../context.js';
import { OBJECT_LIMITS } from '../limits.js';
import { LiveObject, type MemberValue } from '../live-object.js';
import { mayRun } from '../rights.js';
import { changedMembers, referencedObjects } from '../to-writes.js';
import type { MicroflowValue } from '../values.js';
import {
  GRAPH_FORMAT,
  type Roots,
  requireGraphSize,
  type SavedGraph,
  type SavedLink,
  type SavedObject,
  type SavedValue,
  type SavedValues,
  saveScalar,
  typeKey,
  writeGraph,
} from './format.js';
import { readVersions } from './versions.js';

const exists = ({ state }: LiveObject): boolean => state !== 'deleted';
const unlessEmpty = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);

/** Whether only memory knows that the holder points at the target. */
function pointsInMemory(holder: LiveObject, member: AssociationMember, target: LiveObject): boolean {
  const held = holder.values.get(member);
  const points = held instanceof Set ? held.has(target) : held === target;
  return (
    points && exists(holder) && !holder.isCreationUndone && (!holder.hasRow || holder.original?.has(member) === true)
  );
}

class GraphWriter {
  readonly #context: ObjectContext;
  /** It grows while it is walked, as saving an object reaches others. */
  readonly #positions = new Map<LiveObject, number>();
  readonly #types = new Map<string, string>();
  readonly #texts: string[] = [];
  /** A lower bound, by which a graph that is far too large is refused before it is built. */
  #bytes = 0;

  constructor(context: ObjectContext) {
    this.#context = context;
  }

  async write(roots: Roots): Promise<SavedGraph> {
    const { run, space, rights, microflows } = this.#context;
    const { caller } = run.session;
    const savedRoots = [...roots].map(([name, root]) => [name, this.#root(root)] as const);
    const changed = space.changedRecords();
    for (const record of changed) this.#position(record);
    await rights.load(changed);
    const hidden = new Set(changed.filter((record) => !rights.canReferTo(record)));
    const saved = new Map<LiveObject, SavedObject>();
    for (const object of this.#positions.keys()) {
      if (run.tick()) await run.pause();
      saved.set(object, this.#object(object));
      for (const [member, holders] of object.assignedHolders ?? [])
        for (const holder of holders) if (pointsInMemory(holder, member, object)) this.#position(holder);
    }
    // A version must be that of the values which were read.
    await run.confirmReads();
    const versions = await readVersions(run.session, [...saved.keys()]);
    return {
      format: GRAPH_FORMAT,
      caller: accountOf(caller),
      microflows: [...microflows].filter((one) => mayRun(run.session, one)).map(({ id }) => id),
      types: Object.fromEntries(this.#types),
      secrets: run.secrets.usedIn(this.#texts),
      roots: savedRoots,
      objects: [...saved].map(([object, rest]) => ({
        ...rest,
        version: versions.get(object),
        wasHidden: hidden.has(object) || undefined,
        assignedHolders: unlessEmpty(this.#holders(object)),
      })),
    };
  }

  #root(root: LiveObject | readonly LiveObject[] | null): number | number[] | null {
    if (root instanceof LiveObject) return exists(root) ? this.#position(root) : null;
    return root?.filter(exists).map((object) => this.#position(object)) ?? null;
  }

  #position(object: LiveObject): number {
    this.#count(1);
    return cached(this.#positions, object, () => {
      if (this.#positions.size < OBJECT_LIMITS.graphObjects) return this.#positions.size;
      const hint = 'Commit them, or keep fewer.';
      throw overLimit('Too many objects are kept for a later call', OBJECT_LIMITS.graphObjects, hint);
    });
  }

  #count(bytes: number): void {
    this.#bytes += bytes;
    requireGraphSize(this.#bytes);
  }

  #object(object: LiveObject): SavedObject {
    const { entity, storage, values, original, hasRow } = object;
    const changes = changedMembers(object).map((member): [Member, MemberValue] => [member, values.get(member)]);
    const wasCommitted = storage === 'memory' && object.state !== 'new';
    // A record's committed values are beyond question, so only its pending changes count as the caller's.
    const callerChanges = [...(object.callerChanges ?? [])].filter((member) => !hasRow || original?.has(member));
    return {
      entity: entity.id,
      storage,
      id: hasRow ? object.id : undefined,
      committed: wasCommitted ? this.#values(new Map([...values, ...(original ?? [])])) : undefined,
      changes: changes.length > 0 ? this.#values(changes) : undefined,
      callerChanges: unlessEmpty(callerChanges.map(({ id }) => id)),
      defaults: unlessEmpty(changes.flatMap(([member]) => (object.holdsDefault(member) ? member.id : []))),
      linkedChanges: unlessEmpty(this.#linkedChanges(object)),
      isAutocommitted: object.state === 'autocommitted' || undefined,
      isCallerCreated: (object.isCallerCreated && !hasRow) || undefined,
      isCreationUndone: object.isCreationUndone || undefined,
      hasConflict: object.hasConflict || undefined,
    };
  }

  #values(values: Iterable<readonly [Member, MemberValue]>): SavedValues {
    const saved: Record<string, SavedValue> = {};
    for (const [member, held] of values) {
      if (held === undefined) continue;
      cached(this.#types, member.id, () => typeKey(this.#context.space.domain, member));
      saved[member.id] = this.#value(member, held);
    }
    return saved;
  }

  #value(member: Member, held: MemberValue): SavedValue {
    if (typeof held === 'string') {
      this.#count(held.length);
      this.#texts.push(held);
    }
    if (member.kind === 'attribute') return saveScalar(this.#context.space.domain, member, held as MicroflowValue);
    return typeof held === 'string' ? held : referencedObjects(held).map((target) => this.#position(target));
  }

  /** Former holders are among them, as one that returns takes its old place in the list. */
  #holders(target: LiveObject): SavedLink[] {
    return [...(target.assignedHolders ?? [])].flatMap(([member, holders]) =>
      [...holders]
        .filter((holder) => this.#positions.has(holder))
        .map((holder): SavedLink => [member.id, this.#position(holder)]),
    );
  }

  #linkedChanges({ linkedChanges }: LiveObject): SavedLink[] {
    return [...(linkedChanges ?? [])]
      .filter(([holder]) => exists(holder))
      .flatMap(([holder, members]) => [...members].map(({ id }): SavedLink => [id, this.#position(holder)]));
  }
}

/**
 * Writes out the roots, every record with uncommitted changes, and the objects that are linked to those in memory.
 * `attachObjects` brings them into a later call, in any process. That call takes it that the caller has seen the values
 * which the records have now, so a call that shows nothing must keep the earlier text.
 *
 * The text is encrypted with `key`, a long random secret. Whoever has both can read and forge the objects, so keep them
 * apart, and never give both to a client. The text can be attached any number of times, so replace it in the
 * transaction that commits its objects.
 */
export async function detachObjects(context: ObjectContext, roots: Roots, key: string): Promise<string> {
  // A later call takes what was stored along with a commit as committed, so it must be valid now.
  await context.lifecycle.finish();
  return writeGraph(await new GraphWriter(context).write(roots), key);
}
