// Ways round an access rule that the model alone shows. A false alarm teaches authors to skip all warnings, so each
// test asks for a right that is really gained.

import { cached } from '../../common/collections.js';
import type { Diagnostic } from '../../common/diagnostic.js';
import { listSome, plural, sameName } from '../../common/text.js';
import type { Schema } from '../../core/index.js';
import { comparesWithUser, decidingMembers, isComputed } from '../../core/index.js';
import { textOf } from '../../mdl/documents.js';
import { bindMicroflow } from '../../mdl/microflow/bind.js';
import { stepsIn } from '../../mdl/microflow/bound-steps.js';
import { type Member, USER_ENTITY } from '../../mdl/model/domain.js';
import { type AccessRule, type Element, type Entity, READ, WRITE } from '../../mdl/model/elements.js';
import { addRights, grantsAtLeast, NO_RIGHTS, rightTo, xpathsOf } from '../../mdl/model/rules.js';
import type { XPath } from '../../mdl/model/xpath.js';
import type { ElementChange } from '../../mdl/plan/plan.js';
import { printConditions } from '../../mdl/print/print-rules.js';
import { printXPath } from '../../mdl/print/print-xpath.js';
import type { LocatedText } from '../../mdl/source.js';

const MOST_WARNINGS = 5;

/** The key is made of ids, so that a rename does not make an old hole look new. */
type Hole = readonly [key: string, message: string];

const isAmong = (names: readonly LocatedText[], { text }: LocatedText): boolean =>
  names.some((name) => sameName(name.text, text));
const changesRecords = (rule: AccessRule): boolean => rule.delete || grantsAtLeast(rule, WRITE);

class HoleFinder {
  readonly #schema: Schema;
  readonly #role: Element<'user role'>;
  readonly #rules = new Map<Entity, AccessRule[]>();

  constructor(schema: Schema, role: Element<'user role'>) {
    this.#schema = schema;
    this.#role = role;
  }

  all(): Hole[] {
    const { domain } = this.#schema;
    const entities = domain.model.all('entity').filter((one) => one.rules.length > 0 && domain.isStored(one));
    return [
      ...entities.flatMap((entity) => [...this.#writableGuards(entity), ...this.#guestWrites(entity)]),
      ...domain.model.all('microflow').flatMap((flow) => this.#unguardedAction(flow)),
      ...this.#chainOfRoles(),
    ];
  }

  #rulesOn(entity: Entity): AccessRule[] {
    return cached(this.#rules, entity, () => entity.rules.filter(({ role }) => isAmong(this.#role.moduleRoles, role)));
  }

  #isPersonal(entity: Entity, xpath: XPath | undefined): boolean {
    return xpath !== undefined && comparesWithUser(this.#schema.condition(entity, xpath));
  }

  #readsAll(entity: Entity): boolean {
    return this.#rulesOn(entity).some((rule) => !rule.xpath && grantsAtLeast(rule, READ));
  }

  /** Whether the rule gives more than the role has on every record, and on those that match `also`. */
  #addsRights(entity: Entity, rule: AccessRule, also?: XPath): boolean {
    const held = this.#rulesOn(entity)
      .filter(({ xpath }) => !xpath || printXPath(xpath) === printXPath(also))
      .reduce(addRights, NO_RIGHTS);
    const adds = (member: Member): boolean =>
      Math.min(rightTo(rule, member.name), isComputed(member) || member.system ? READ : WRITE) >
      rightTo(held, member.name);
    return (rule.delete && !held.delete) || this.#schema.domain.members(entity).some(adds);
  }

  /** The rules that let the member be set to anything, as none of their conditions looks at it. */
  #freeWriters(entity: Entity, member: Member): AccessRule[] {
    if (member.system || isComputed(member) || member.declaredIn.name.text === USER_ENTITY) return [];
    const guards = (xpath: XPath): boolean => decidingMembers(this.#schema.condition(entity, xpath)).own.has(member);
    return this.#rulesOn(entity).filter((rule) => rightTo(rule, member.name) === WRITE && !xpathsOf(rule).some(guards));
  }

  #writableGuards(entity: Entity): Hole[] {
    const { domain } = this.#schema;
    return this.#rulesOn(entity).flatMap((rule) => {
      if (!rule.xpath || !this.#addsRights(entity, rule)) return [];
      const { own, related, incoming } = decidingMembers(this.#schema.condition(entity, rule.xpath));
      const onItself = [...own].flatMap((member) =>
        this.#freeWriters(entity, member)
          .filter(({ xpath }) => this.#addsRights(entity, rule, xpath))
          .map((writer) => ({ member, holder: entity, writer })),
      );
      // To change one's own far record is mostly meant, as when a lead adds members. To point it at any record is not.
      const joinsAny = (member: Member): boolean =>
        incoming.has(member) && member.kind !== 'attribute' && this.#readsAll(member.target);
      const onOthers = [...related].flatMap((member) =>
        domain.family(member.declaredIn).flatMap((holder) =>
          this.#freeWriters(holder, member)
            .filter((writer) => xpathsOf(writer).length === 0 || joinsAny(member))
            .map((writer) => ({ member, holder, writer })),
        ),
      );
      return [...onItself, ...onOthers].map(({ member, holder, writer }): Hole => {
        const [role, where] = [writer.role.text, holder.name.text];
        const message = `${role} can write ${where}.${member.name}, which guards ${sameName(role, rule.role.text) ? 'its own rule' : `the rule of ${rule.role.text}`} on ${entity.name.text} where ${printXPath(rule.xpath)}. \
So its users can bring records under that rule. Limit the values with "with check […]", or: revoke write (${member.name}) on entity ${where} from ${role}${printConditions(writer)};`;
        return [`guard ${entity.id} ${member.id} ${this.#idOf(writer)}`, message];
      });
    });
  }

  #idOf({ role }: AccessRule): string | undefined {
    return this.#schema.domain.model.find('module role', role.text)?.id;
  }

  #guestWrites(entity: Entity): Hole[] {
    const guestRole = this.#schema.domain.model.find('security', 'app')?.guestRole;
    if (!guestRole || !sameName(guestRole.text, this.#role.name.text)) return [];
    return this.#rulesOn(entity)
      .filter((rule) => changesRecords(rule) && !this.#isPersonal(entity, rule.xpath))
      .map((rule) => [
        `guest ${entity.id} ${this.#idOf(rule)}`,
        `Guests have ${rule.role.text}, so anyone can ${grantsAtLeast(rule, WRITE) ? 'read and change' : 'delete'} ${entity.name.text} records${printConditions({ xpath: rule.xpath })} without signing in, other people's too. \
Take a guest's input through a non-persistent entity and an action, and: revoke all on entity ${entity.name.text} from ${rule.role.text};`,
      ]);
  }

  /** An action takes any record that its caller can see. So the gap is a role that sees all, and may change only its own. */
  #unguardedAction(flow: Element<'microflow'>): Hole[] {
    const { domain } = this.#schema;
    if (flow.applyEntityAccess || flow.excluded || !flow.roles.some((role) => isAmong(this.#role.moduleRoles, role)))
      return [];
    const changesOnlyOwn = (entity: Entity): boolean => {
      const changing = this.#rulesOn(entity).filter(changesRecords);
      return (
        this.#readsAll(entity) && changing.length > 0 && changing.every(({ xpath }) => this.#isPersonal(entity, xpath))
      );
    };
    const takesOne = flow.parameters.some(({ type }) => {
      const entity = 'name' in type && domain.model.find('entity', type.name.text);
      return entity && changesOnlyOwn(entity);
    });
    if (!takesOne || /currentUser/i.test(textOf(flow))) return [];
    const bound = bindMicroflow(domain, flow, { flows: () => true });
    const steps = bound.body.flatMap(stepsIn);
    // What it calls may ask who the caller is.
    if (steps.some(({ kind }) => kind === 'call')) return [];
    const written = steps.flatMap((step) =>
      step.kind === 'change' ? step.object : step.kind === 'delete' ? step.objects : [],
    );
    return bound.parameters.flatMap(({ name, slot, type }): Hole[] => {
      const isWritten = written.some((one) => one.kind === 'variable' && one.slot === slot);
      if (!isWritten || !('entity' in type) || !changesOnlyOwn(type.entity)) return [];
      const message = `${this.#role.name.text} may change only its own ${type.entity.name.text} records, but ${flow.name.text} changes whichever $${name} it is given. \
Put @applyentityaccess before the microflow, or compare the record's user with $currentUser in it.`;
      return [[`action ${flow.id} ${type.entity.id}`, message]];
    });
  }

  /** To hand out a role is meant to include oneself. To reach further roles through it hardly is. */
  #chainOfRoles(): Hole[] {
    const { id, name, manageAllRoles, manageableRoles } = this.#role;
    return (manageAllRoles ? [] : manageableRoles).flatMap(({ text }): Hole[] => {
      const given = this.#schema.domain.model.find('user role', text);
      const further = given?.manageableRoles.filter((one) => !isAmong([name, ...manageableRoles], one)) ?? [];
      if (!given || (!given.manageAllRoles && further.length === 0)) return [];
      const reached = given.manageAllRoles ? 'every role' : listSome(further.map((one) => one.text));
      const message = `${name.text} can give itself ${text}, and then ${reached}. Take ${text} out of its ManageableRoles.`;
      return [[`roles ${id} ${given.id}`, message]];
    });
  }
}

const holesIn = (schema: Schema): Map<string, string> =>
  new Map(schema.domain.model.all('user role').flatMap((role) => new HoleFinder(schema, role).all()));

const AFFECT_ACCESS = ['entity', 'association', 'user role', 'security', 'microflow'];

/** Warns of the holes that the change opens. */
export function warnOfHoles(previous: Schema, next: Schema, changes: readonly ElementChange[]): Diagnostic[] {
  if (!changes.some(({ element }) => AFFECT_ACCESS.includes(element.kind))) return [];
  const holes = holesIn(next);
  if (holes.size > 0) for (const key of holesIn(previous).keys()) holes.delete(key);
  const messages = [...holes.values()];
  const more = messages.length - MOST_WARNINGS;
  if (more > 1) messages.splice(MOST_WARNINGS, more, `The change opens ${plural(more, 'more such hole')}.`);
  return messages.map((message) => ({ severity: 'warning', code: 'access-hole', message }));
}
