import { ModelwrightError } from '../../common/errors.js';
import type { Value } from '../../common/scalar.js';
import type { Grant, QueryContext } from '../../core/index.js';
import { compiled, keyOf, onTrial, stamps } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { afterWrite } from '../../mdl/model/rules.js';
import { hasHandlers, type RecordWrite } from '../logic.js';
import { ID_FIELD, refuseIfReadOnly } from '../names.js';
import { matchingGrants } from '../read/select.js';
import { changeLinks, insertRecordRows } from '../rows.js';
import { type CheckedWrite, withoutOpen } from '../rules/write-check.js';
import type { Session } from '../session.js';
import { assertCascadeRights } from './cascade-rights.js';
import { givenMembers, type Input, readInput } from './input.js';
import { newRecordId } from './store.js';
import { refuseDuplicates } from './unique.js';
import { NONE_REQUIRED, startingValues, validateInput } from './validate.js';
import { type Data, mayNotSet, needsAdminScope, storeGiven, type WriteOptions, type WriteResult } from './write.js';

/** The grants that would match the new record. It is stored for as long as it takes to ask. */
async function grantsOnTrial(session: Session, trial: RecordWrite): Promise<readonly Grant[]> {
  const { tx } = session;
  await refuseDuplicates(session, [trial], { quoteValue: true });
  return onTrial(tx, async () => {
    await insertRecordRows(session, [trial]);
    for (const [member, change] of trial.links ?? []) await changeLinks(session, member, trial.id, change);
    return (await matchingGrants(session, trial.type, [trial.id])).get(trial.id) ?? [];
  });
}

/** The grants that let a member of a new record be set. */
interface Setters {
  /** The grants that apply before the record exists: they allow create, or have no XPath. */
  readonly starting: readonly Grant[];
  /** False if whichever rule lets the record be created is enough. */
  readonly needsOwnCheck: boolean;
  /** Another rule may be needed, which has to match the record first. */
  readonly isDoubtful: boolean;
}

/** What a set of roles may do when it creates a record of one entity. */
interface Rights {
  readonly starting: readonly Grant[];
  readonly toCreate: CheckedWrite['required'];
  /** For each member that some rule lets the caller write. */
  readonly setters: ReadonlyMap<Member, Setters>;
  /** The other members. */
  readonly unset: readonly Member[];
  readonly hasOwnChecks: boolean;
  readonly hasHandlers: boolean;
}

function rightsToCreate(context: QueryContext, entity: Entity): Rights {
  refuseIfReadOnly(context, entity);
  const { permissions, schema } = context;
  const grants = permissions.grantsOfType(entity);
  const creating = grants.filter(({ rights }) => rights.create);
  if (!permissions.allows(entity, 'create')) {
    if (creating.length > 0) throw needsAdminScope('Creating a user');
    throw new ModelwrightError('FORBIDDEN', `You may not create ${entity.name.text} records.`);
  }
  const isStarting = ({ rights, xpath }: Grant): boolean => rights.create || !xpath;
  const setters = new Map<Member, Setters>();
  for (const member of schema.domain.members(entity)) {
    const writing = grants.filter((grant) => permissions.writes(grant, member));
    if (writing.length === 0) continue;
    const starting = writing.filter(isStarting);
    const needsOwnCheck = !creating.every((grant) => writing.includes(grant)) && starting.every(afterWrite);
    setters.set(member, { starting, needsOwnCheck, isDoubtful: needsOwnCheck && writing.length > starting.length });
  }
  return {
    starting: grants.filter(isStarting),
    toCreate: withoutOpen([creating]),
    setters,
    unset: schema.domain.members(entity).filter((member) => !setters.has(member)),
    hasOwnChecks: [...setters.values()].some(({ needsOwnCheck }) => needsOwnCheck),
    hasHandlers: hasHandlers(context, [entity], ['create', 'commit']),
  };
}

/**
 * One caller's creation of records of one entity.
 *
 * The new record must match a rule that allows create. A field can be set if such a rule can write it, or if a rule can
 * that matches the new record both without such fields and with them. Otherwise a value could grant the right to set itself.
 */
export class Creation {
  readonly entity: Entity;
  readonly initial: ReadonlyMap<Member, Value>;
  readonly hasHandlers: boolean;
  readonly #rights: Rights;

  /** Throws if the caller may create none. */
  constructor(session: Session, entity: Entity) {
    this.#rights = compiled(session, `create ${keyOf(entity)}`, (shared) => rightsToCreate(shared, entity));
    this.entity = entity;
    this.initial = startingValues(session, entity);
    this.hasHandlers = this.#rights.hasHandlers;
  }

  /** The given members that no rule lets the caller set. Naming oneself as the owner is harmless, and is dropped. */
  refusedMembers(input: Input): Member[] {
    return this.#rights.unset.filter((member) => {
      if (!input.values.has(member) && !input.faults.has(member) && !(member.kind === 'set' && input.sets.has(member)))
        return false;
      if (member.system !== 'owner' || input.values.get(member) !== this.initial.get(member)) return true;
      input.values.delete(member);
      input.dropped.push(member.name);
      return false;
    });
  }

  /** Whether the right to set it depends on the other records, so that it cannot be stored along with many. */
  isDoubtful(member: Member): boolean {
    return this.#rights.setters.get(member)?.isDoubtful ?? false;
  }

  /** `matching` are the grants that match the record without its doubtful members. */
  checkOf(session: Session, id: string, input: Input, origin?: number, matching: readonly Grant[] = []): CheckedWrite {
    let required = this.#rights.toCreate;
    for (const member of this.#rights.hasOwnChecks ? givenMembers(input) : []) {
      const setters = this.#rights.setters.get(member);
      if (!setters?.needsOwnCheck) continue;
      const others = matching.filter((grant) => session.permissions.writes(grant, member));
      if (setters.starting.length + others.length === 0) throw mayNotSet(session, this.entity, member);
      required = [...required, ...withoutOpen([[...setters.starting, ...others]])];
    }
    return { id, type: this.entity, isNew: true, grants: this.#rights.starting, required, origin };
  }

  /** Checks and stores one record, and returns its id. */
  async create(session: Session, input: Input, options: WriteOptions & { id?: string }): Promise<string> {
    const { entity } = this;
    const [refused] = this.refusedMembers(input);
    if (refused) throw mayNotSet(session, entity, refused);
    const values = new Map(this.initial);
    for (const [member, value] of input.values) values.set(member, value);
    const logic = this.hasHandlers ? session.logic : undefined;
    await validateInput(session, entity, input, logic || options.allowMissing ? NONE_REQUIRED : values);
    const id = options.id ?? (await newRecordId(session));
    const write = { type: entity, id, isNew: true, values, links: input.sets, unfinished: input.unfinished };
    const doubtful = givenMembers(input).filter((member) => this.isDoubtful(member));
    const matching = doubtful.length > 0 ? await this.#matchingOnTrial(session, input, write, doubtful) : [];
    const check = this.checkOf(session, id, input, options.origin, matching);
    await assertCascadeRights(session, write, []);
    await session.pendingWrites.track([check], () =>
      logic ? logic.commit({ ...write, values: input.values }) : storeGiven(session, write, input),
    );
    return id;
  }

  async #matchingOnTrial(
    session: Session,
    input: Input,
    write: RecordWrite,
    doubtful: readonly Member[],
  ): Promise<readonly Grant[]> {
    const isCertain = ([member]: readonly [Member, unknown]): boolean => !doubtful.includes(member);
    const matching = await grantsOnTrial(session, {
      ...write,
      values: new Map([...stamps(session, this.entity), ...this.initial, ...[...input.values].filter(isCertain)]),
      links: new Map([...input.sets].filter(isCertain)),
    });
    // A rule with a check of its own is not put to the record again, so it must not match through an incomplete one.
    const isUnsure = matching.some(({ check }) => check) && (await session.pendingWrites.settle(session));
    return isUnsure ? matching.filter(({ check }) => !check) : matching;
  }
}

export async function createRecord(
  session: Session,
  entity: Entity,
  data: Data,
  options: WriteOptions = {},
): Promise<WriteResult> {
  const creation = new Creation(session, entity);
  const input = await readInput(session, entity, data, options.batchIds ?? []);
  if (input.dropped.includes(ID_FIELD))
    throw new ModelwrightError('VALIDATION_ERROR', 'A new record gets its id from the server: leave id out.');
  if (input.increments)
    throw new ModelwrightError('VALIDATION_ERROR', 'A new record has nothing for $inc to add to: give the value.');
  return { id: await creation.create(session, input, options), dropped: input.dropped };
}
