import { ExpressionError, shownDefault } from '../../core/index.js';
import {
  type AttributeMember,
  isCalculated,
  type Link,
  leadsToMany,
  type Member,
  USER_ENTITY,
} from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import { Activation, Programs } from '../../microflows/index.js';
import {
  anyReads,
  grantsOfType,
  type LiveObject,
  type MicroflowObject,
  type MicroflowValue,
} from '../../objects/index.js';
import { isChangedRecord } from '../tab/objects.js';
import type { RenderPass } from './pass.js';

/** What a page's expressions see. Where a microflow with entity access would fail, they find an empty value. */
export class PageReading extends Activation {
  readonly joinedEmpty = '';
  readonly #pass: RenderPass;

  constructor(pass: RenderPass, slots: MicroflowValue[]) {
    const { context } = pass.tab;
    super(context, Programs.of(context.space.domain), { name: pass.page.bound.name }, slots, context.rights);
    this.#pass = pass;
  }

  override secret(): never {
    throw new ExpressionError('A page cannot use a secret.');
  }

  override constant(constant: Element<'constant'>): MicroflowValue {
    const value = super.constant(constant);
    return typeof value === 'string' ? this.run.secrets.scrub(value) : value;
  }

  override attribute(subject: MicroflowObject, member: AttributeMember): MicroflowValue {
    const object = subject as LiveObject;
    if (this.#reads(object, member)) return super.attribute(object, member);
    return this.#readsDefault(object, member) ? (object.values.get(member) as MicroflowValue) : null;
  }

  protected override load(object: LiveObject, member: AttributeMember): Promise<MicroflowValue> {
    return isCalculated(member) ? this.#pass.tab.calculate(object, member) : super.load(object, member);
  }

  override follow(subject: MicroflowObject, link: Link): MicroflowObject | MicroflowObject[] | null {
    if (link.reversed || this.#reads(subject as LiveObject, link.member)) return super.follow(subject, link);
    return leadsToMany(link) ? [] : null;
  }

  /** An unsaved object matches no rule's XPath yet. Its defaults come from the model, so they tell of no record. */
  #readsDefault(object: LiveObject, member: AttributeMember): boolean {
    const { session } = this.context.space;
    return (
      object.holdsDefault(member) &&
      anyReads(session, grantsOfType(session, object.entity), member) &&
      shownDefault(session.schema, member.definition, this.run.now()) !== null
    );
  }

  #reads(object: LiveObject, member: Member): boolean {
    const { rights, lastingRights } = this.context;
    if (isChangedRecord(object)) this.#pass.held.add(object);
    // A page shows users their own account as an author's microflow does, without a rule.
    return (
      rights.reads(object, member) ||
      (rights.isOwnUser(object) && isUserMember(member) && lastingRights.reads(object, member))
    );
  }
}

const isUserMember = ({ declaredIn }: Member): boolean => declaredIn.name.text === USER_ENTITY;
