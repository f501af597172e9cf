import { cached } from '../common/collections.js';
import { assertDefined, ModelwrightError } from '../common/errors.js';
import { USER_ROLE_ENTITY } from '../mdl/model/domain.js';
import type { Entity, EventHandler } from '../mdl/model/elements.js';
import type { Records } from '../records/index.js';
import { deleteRecords, idsByType, membersOnFromDelete, needsAdminScope, withCascades } from '../records/index.js';
import { linkedObjects, linksToChildren } from './associations.js';
import { actionFailed, type LiveObject, StaleCopyError, whenLoaded } from './live-object.js';
import type { ObjectSpace } from './object-space.js';
import { storeObjects, validateUnfinished } from './store-objects.js';
import { validateAndApprove } from './validate-early.js';
import type { MicroflowValue } from './values.js';

type Event = EventHandler['event'];
type Moment = EventHandler['moment'];

const MAX_REASONS = 5;

const recordsOf = (objects: readonly LiveObject[]): Records =>
  new Map(objects.filter(({ hasRow }) => hasRow).map(({ id, entity }) => [assertDefined(id, 'an id'), entity]));

export function requireWritable({ oql, name }: Entity): void {
  if (oql) throw actionFailed('The objects of a view entity cannot be created, changed or deleted.');
  if (name.text === USER_ROLE_ENTITY) throw actionFailed('Only the model can create, change or delete a user role.');
}

/** Creating, committing, deleting and rolling back objects, with the model's event handlers. */
export class Lifecycle {
  readonly #space: ObjectSpace;
  readonly #callHandler: (name: string, object: LiveObject | null) => Promise<MicroflowValue>;
  readonly #handlers = new Map<Entity, EventHandler[]>();
  /** The objects that were stored without a commit of their own. */
  readonly #unfinished = new Set<LiveObject>();
  readonly #atFinish: (() => Promise<void>)[] = [];

  constructor(space: ObjectSpace, callHandler: (name: string, object: LiveObject | null) => Promise<MicroflowValue>) {
    this.#space = space;
    this.#callHandler = callHandler;
  }

  /** Returns null if a handler cancels it. */
  async create(entity: Entity, id?: string): Promise<LiveObject | null> {
    requireWritable(entity);
    const hasHandlers = this.#handles(entity, 'create');
    if (hasHandlers && !(await this.#fire('before', 'create', entity, null))) return null;
    const object = this.#space.create(entity, id);
    if (hasHandlers) await this.#fire('after', 'create', entity, object);
    return object;
  }

  /** Returns the objects that were committed. A before-handler can exclude one. */
  async commit(given: readonly LiveObject[], withEvents: boolean): Promise<readonly LiveObject[]> {
    const distinct = [...new Set(given)];
    for (const { entity, state, hasConflict } of distinct) {
      requireWritable(entity);
      if (hasConflict) throw new StaleCopyError();
      if (state === 'deleted') throw actionFailed('An object that has been deleted cannot be committed.');
    }
    const approved =
      withEvents && distinct.some(({ entity }) => this.#handles(entity, 'commit'))
        ? await validateAndApprove(this.#space, distinct, (some) => this.#fireAll('before', 'commit', some))
        : distinct;
    const objects = approved.filter(({ state }) => state !== 'deleted');
    const persistent = objects.filter(({ storage }) => storage === 'table');
    for (const object of await storeObjects(this.#space, persistent)) this.#unfinished.add(object);
    for (const object of objects) {
      this.#space.beforeChange(object);
      Object.assign(object, { state: 'committed', original: undefined, linkedChanges: undefined });
    }
    if (withEvents) await this.#fireAll('after', 'commit', objects);
    return objects;
  }

  /** Deletes the objects with their cascades. Returns false if a handler kept any of them. */
  delete(given: readonly LiveObject[], options: { asCaller: boolean }): Promise<boolean> {
    return this.#delete(given, new Map(), options);
  }

  /** Deletes records for the record tools, with the caller's rights. */
  async deleteRecords(records: Records): Promise<boolean> {
    return this.#delete(await this.#objectsToDelete(records), records, { asCaller: true });
  }

  async #delete(given: readonly LiveObject[], others: Records, { asCaller }: { asCaller: boolean }): Promise<boolean> {
    const distinct = [...new Set(given)].filter(({ state }) => state !== 'deleted');
    for (const { entity } of distinct) requireWritable(entity);
    const approved = await this.#fireAll('before', 'delete', distinct);
    const { toDelete, records } = await this.#withCascades(approved, others);
    const types = new Set([...new Set(records.values()), ...toDelete.map(({ entity }) => entity)]);
    if (asCaller && [...types].some((type) => this.#space.session.permissions.needsAdmin(type)))
      throw needsAdminScope('Deleting a user');
    const asked = new Set(distinct);
    const reached = toDelete.filter((object) => !asked.has(object));
    // A cascade cannot be applied in part, so one refusal cancels the whole delete.
    if ((await this.#fireAll('before', 'delete', reached)).length < reached.length) return false;
    if (toDelete.length > approved.length + reached.length) return false;
    await this.#remove(toDelete, records, { asCaller });
    await this.#fireAll('after', 'delete', toDelete);
    return approved.length === distinct.length;
  }

  async rollBack(given: readonly LiveObject[], withEvents = true): Promise<void> {
    const objects = withEvents ? await this.#fireAll('before', 'rollback', given) : given;
    await this.#remove(
      objects.filter(({ isNew }) => isNew),
      new Map(),
      { asCaller: false },
    );
    for (const object of objects) this.#space.revert(object);
    if (withEvents) await this.#fireAll('after', 'rollback', objects);
  }

  /** Runs only the before-handlers, and throws if one says no. */
  async requireApproval(event: Event, object: LiveObject): Promise<void> {
    if (!(await this.#fire('before', event, object.entity, object))) throw this.refusal(event);
  }

  /** Call at the end of the outermost microflow. Objects that were stored unfinished stay, so they are validated now. */
  async finish(): Promise<void> {
    await validateUnfinished(this.#space, [...this.#unfinished]);
    for (const work of this.#atFinish.splice(0)) await work();
  }

  atFinish(work: () => Promise<void>): void {
    this.#atFinish.push(work);
  }

  /** Returns objects only for records that have a delete handler or are loaded already, as there may be millions. */
  async #objectsToDelete(records: Records): Promise<LiveObject[]> {
    const space = this.#space;
    const objects: LiveObject[][] = [];
    for (const [type, ids] of idsByType(records))
      objects.push(await space.load(type, this.#handles(type, 'delete') ? ids : ids.filter((id) => space.known(id))));
    return objects.flat();
  }

  async #withCascades(
    objects: readonly LiveObject[],
    others: Records,
  ): Promise<{ toDelete: LiveObject[]; records: Map<string, Entity> }> {
    const space = this.#space;
    const toDelete = new Set(objects);
    // The database cannot cascade from objects that are not stored, so those are followed here.
    for (const object of toDelete) {
      for (const member of object.hasRow ? [] : membersOnFromDelete(space.domain, object.entity, 'cascade')) {
        for (const target of await whenLoaded(() => linkedObjects(space, object, { member, reversed: false })))
          toDelete.add(target);
      }
    }
    const records = await withCascades(space.session, recordsOf([...toDelete]), others);
    for (const object of await this.#objectsToDelete(records)) toDelete.add(object);
    for (const object of toDelete) {
      for (const link of linksToChildren(space.domain, object.entity)) {
        if (link.member.definition.onDelete.action !== 'cascade') continue;
        for (const child of linkedObjects(space, object, link)) toDelete.add(child);
      }
    }
    return { toDelete: [...toDelete], records };
  }

  /** Deletes the objects and the records together, so that none of them keeps another from being deleted. */
  async #remove(
    objects: readonly LiveObject[],
    records: Map<string, Entity>,
    options: { asCaller: boolean },
  ): Promise<void> {
    const space = this.#space;
    for (const [id, type] of recordsOf(objects)) records.set(id, type);
    if (records.size > 0) await deleteRecords(space.session, records, options);
    space.revision++;
    // A handler may have loaded more of the deleted records.
    const gone = new Set(objects);
    for (const [id, type] of records) {
      const object = space.known(id);
      if (object) gone.add(object);
      else space.deletedTypes.add(type);
    }
    for (const object of gone) {
      space.beforeChange(object);
      object.state = 'deleted';
    }
  }

  #handlersOf(entity: Entity): readonly EventHandler[] {
    return cached(this.#handlers, entity, () => this.#space.domain.lineage(entity).flatMap((one) => one.handlers));
  }

  #handles(entity: Entity, event: Event): boolean {
    return this.#handlersOf(entity).some((handler) => handler.event === event);
  }

  async #fireAll(moment: Moment, event: Event, objects: readonly LiveObject[]): Promise<LiveObject[]> {
    const approved: LiveObject[] = [];
    for (const object of [...objects]) {
      const { entity } = object;
      if (this.#space.run.tick()) await this.#space.run.pause();
      if (!this.#handles(entity, event) || (await this.#fire(moment, event, entity, object))) approved.push(object);
    }
    return approved;
  }

  /** Returns false if a before-handler refuses. */
  async #fire(moment: Moment, event: Event, entity: Entity, object: LiveObject | null): Promise<boolean> {
    for (const handler of this.#handlersOf(entity)) {
      if (handler.moment !== moment || handler.event !== event) continue;
      const answer = await this.#callHandler(handler.microflow.text, object);
      if (moment === 'after' || answer !== false) continue;
      if (handler.raiseError) throw this.refusal(event);
      return false;
    }
    return true;
  }

  /** The error quotes the run's latest feedback and messages, because a handler gives its reason there. */
  refusal(event: Event): ModelwrightError {
    const { validation, messages } = this.#space.run;
    const reasons = [
      ...validation.items.map(({ field, message }) => (field ? `${message} (${field})` : message)),
      ...messages.items.map(({ text }) => text),
    ].slice(-MAX_REASONS);
    const why = reasons.length > 0 ? `: ${reasons.join('; ')}` : '.';
    return new ModelwrightError('VALIDATION_ERROR', `The application's before-${event} rule refused${why}`);
  }
}
