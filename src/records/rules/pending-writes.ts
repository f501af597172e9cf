import { cached } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import type { Grant, QueryContext } from '../../core/index.js';
import { compiled, type DecidingMembers, decidingMembers } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { newTargets, type Records, type RecordWrite } from '../logic.js';
import { MadeRecords } from './made-records.js';
import { type CheckedWrite, type Effects, failingWrites, outsideRule, passesIfVisible } from './write-check.js';

/** Members that were stored while a write was pending, by the caller or by an event handler. */
interface Stored {
  readonly id: string;
  readonly isNew: boolean;
  readonly members: readonly Member[];
  /** The stored members, without the sets that only lost links. Losing a link gives no right. */
  readonly gained: readonly Member[];
}

type Event = CheckedWrite | Stored;

type Deciding = Pick<DecidingMembers, 'own' | 'related' | 'incoming'>;

function overlap(used: ReadonlySet<Member>, written: ReadonlySet<Member>): boolean {
  for (const member of written) if (used.has(member)) return true;
  return false;
}

/** The members that decide any of the caller's rules. */
function decidingAnyRule({ schema, permissions }: QueryContext): Deciding {
  const grants = permissions.objects().flatMap((entity) => permissions.grants(entity));
  const all = grants.flatMap(({ type, xpath }) => (xpath ? decidingMembers(schema.condition(type, xpath)) : []));
  const union = (part: keyof Deciding): Set<Member> => new Set(all.flatMap((one) => [...one[part]]));
  return { own: union('own'), related: union('related'), incoming: union('incoming') };
}

/** The events of a call since it was last inside its rules, and what follows from them. */
class Log {
  readonly events: Event[] = [];
  readonly writes: CheckedWrite[] = [];
  /** By id: the first write of each record. */
  readonly records = new Map<string, CheckedWrite>();
  readonly stored = new Map<string, Stored[]>();
  readonly changed = new Set<Member>();
  /** The associations that new records hold. */
  readonly linked = new Set<Member>();

  add(event: Event): void {
    this.events.push(event);
    if ('members' in event) {
      cached(this.stored, event.id, () => []).push(event);
      for (const member of event.members) (event.isNew ? this.linked : this.changed).add(member);
      return;
    }
    this.writes.push(event);
    if (!this.records.has(event.id)) this.records.set(event.id, event);
  }

  /** Whether the logged writes may have changed which of the grants match a record that is not among them. */
  affects({ schema }: QueryContext, grants: readonly Grant[], isChanged: boolean): boolean {
    return grants.some(
      ({ type, xpath }) => xpath && this.decides(decidingMembers(schema.condition(type, xpath)), isChanged),
    );
  }

  decides({ own, related, incoming }: Deciding, isChanged: boolean): boolean {
    return (
      overlap(related, this.changed) || overlap(incoming, this.linked) || (isChanged && overlap(own, this.changed))
    );
  }
}

/**
 * The writes of a call that have not yet been seen to be inside their rules. They are judged at its end, so that a later
 * write can complete a record. Until then they must give the caller no right: else a batch could join another tenant,
 * use that, and leave again. So whatever depends on them has them judged first.
 */
export class PendingWrites {
  #log = new Log();
  readonly #made = new MadeRecords();
  /** Writes whose event handlers are still running, and whether their record has been stored. */
  readonly #underWay = new Map<CheckedWrite, boolean>();
  /** The write that failed last time. It is checked first, so that a long batch does not check all its writes at every step. */
  #failed: CheckedWrite | undefined;

  readonly #effects: Effects = {
    decides: (id, deciding) =>
      this.#stored(id).some(({ isNew, gained }) => isNew || gained.some((member) => deciding.related.has(member))) &&
      this.#made.isReachedFromOlder(id, deciding),
    keepsOwn: (id, { own }) =>
      !this.of(id)?.isNew && !this.#stored(id).some(({ members }) => members.some((member) => own.has(member))),
  };

  #stored(id: string): readonly Stored[] {
    return this.#log.stored.get(id) ?? [];
  }

  get #isEmpty(): boolean {
    return this.#log.events.length === 0 && this.#underWay.size === 0;
  }

  /** Has the writes checked that `store` makes. */
  async track(writes: readonly CheckedWrite[], store: () => Promise<unknown>): Promise<void> {
    const tracked = this.#isEmpty && writes.every(({ required }) => required.length === 0) ? [] : writes;
    for (const write of tracked) this.#underWay.set(write, false);
    try {
      await store();
    } finally {
      for (const write of tracked) this.#underWay.delete(write);
    }
    for (const write of tracked) this.#log.add(write);
  }

  /** An update holds only the members that it has changed. */
  noteStored(context: QueryContext, writes: readonly RecordWrite[]): void {
    this.#made.note(context, writes);
    if (this.#isEmpty) return;
    for (const write of writes) {
      const { id, isNew, values, links } = write;
      const pointing = newTargets(write).map(([member]) => member);
      const members = isNew ? pointing : [...values.keys(), ...(links?.keys() ?? [])];
      this.#log.add({ id, isNew, members, gained: isNew ? pointing : [...values.keys(), ...pointing] });
    }
    const ids = new Set(writes.map(({ id }) => id));
    for (const write of this.#underWay.keys()) if (ids.has(write.id)) this.#underWay.set(write, true);
  }

  /** Returns what puts it back as it is now, for a rollback to a savepoint. */
  capture(): () => void {
    const [log, { length }] = [this.#log, this.#log.events];
    return () => {
      if (this.#log === log && log.events.length === length) return;
      [this.#log, this.#failed] = [new Log(), undefined];
      for (const event of log.events.slice(0, length)) this.#log.add(event);
    };
  }

  /** The first pending write of the record. Its grants stand for the caller's rights until it has been judged. */
  of(id: string): CheckedWrite | undefined {
    return this.#log.records.get(id);
  }

  /** All the writes that are outside their rules now. If there are none, nothing is pending any more. */
  async failing(context: QueryContext): Promise<CheckedWrite[]> {
    if (this.#isEmpty) return [];
    const writes = [...this.#log.writes];
    for (const [write, isStored] of this.#underWay) if (isStored) writes.push(write);
    const failing = await failingWrites(context, writes, this.#effects);
    this.#failed = failing.at(-1);
    if (failing.length === 0) this.#log = new Log();
    return failing;
  }

  /** The caller has just read the record. If that proves the only pending write to be inside its rule, none is pending. */
  noteVisible(context: QueryContext, id: string): void {
    const { writes } = this.#log;
    const only = writes.length === 1 && this.#underWay.size === 0 ? writes[0] : undefined;
    if (only?.id === id && passesIfVisible(context, only)) [this.#log, this.#failed] = [new Log(), undefined];
  }

  /** Judges the writes now. Returns one that is outside its rule, if any is. */
  async settle(context: QueryContext): Promise<CheckedWrite | undefined> {
    if (this.#failed && (await failingWrites(context, [this.#failed], this.#effects)).length > 0) return this.#failed;
    return (await this.failing(context))[0];
  }

  /** Call at the end of a call. Throws if a write is outside its rule. */
  async assertInsideRules(context: QueryContext): Promise<void> {
    const [first] = await this.failing(context);
    if (first) throw outsideRule(context, first);
  }

  /** Call before the rules are put to these records. Those for which `of` has an answer afterwards must take that. */
  async beforeJudging(context: QueryContext, entity: Entity, ids: readonly string[]): Promise<void> {
    if (this.#isEmpty) return;
    const others = ids.filter((id) => !this.of(id));
    const isChanged = others.some((id) => this.#stored(id).some(({ isNew }) => !isNew));
    const asksRules = others.length > 0 || ids.length === 0;
    if (asksRules && this.#log.affects(context, context.permissions.grants(entity), isChanged))
      await this.assertSettled(context);
  }

  /** A record that is deleted could no longer be judged, while what its event handlers did would stay. */
  async beforeDeleting(context: QueryContext, doomed: Records): Promise<void> {
    if (this.#isEmpty) return;
    const isPending = [...doomed.keys()].some((id) => this.of(id));
    if (isPending || [...this.#underWay.keys()].some(({ id }) => doomed.has(id))) await this.assertSettled(context);
  }

  /** Call before a step that must not be taken while a write is outside its rule. Throws if one is. */
  async assertSettled(context: QueryContext): Promise<void> {
    const failed = await this.settle(context);
    if (!failed) return;
    const { message, hint } = outsideRule(context, failed);
    throw new ModelwrightError('FORBIDDEN', `An earlier write has to be inside its rule before this step. ${message}`, {
      hint,
    });
  }

  /** Call before a step that may use any of the caller's rights. */
  async beforeReading(context: QueryContext): Promise<void> {
    if (!(await this.allowsReading(context))) await this.assertSettled(context);
  }

  /** Whether a read would show only what the caller is entitled to. */
  async allowsReading(context: QueryContext): Promise<boolean> {
    if (this.#isEmpty) return true;
    const isAffected = this.#log.decides(compiled(context, 'deciding', decidingAnyRule), true);
    return !isAffected || !(await this.settle(context));
  }
}
