import { invalidArgument, ModelwrightError } from '../common/errors.js';
import { overLimit } from '../common/limits.js';
import { didYouMean } from '../common/near-name.js';
import { InvalidValue, readScalar, type Value, type WallClock } from '../common/scalar.js';
import { isObject, listSome, quote, sameName } from '../common/text.js';
import type { ValueType, Variable } from '../mdl/microflow/bound.js';
import { type AttributeMember, farEnd, type Link, leadsToMany } from '../mdl/model/domain.js';
import { bareName, type Entity, STORED_AS } from '../mdl/model/elements.js';
import { readOption, readValue } from '../mdl/model/values.js';
import { CURRENT_USER, NOTES_FIELD, readGivenDate, readId, resolvePlaceholder } from '../records/index.js';
import type { ParameterOptions } from '../run/index.js';
import { associate } from './associations.js';
import type { ObjectContext } from './context.js';
import { type FormField, formFields } from './forms.js';
import { OBJECT_LIMITS } from './limits.js';
import { actionFailed, type LiveObject, whenLoaded } from './live-object.js';
import { storageOf } from './object-space.js';
import type { ObjectRights } from './rights.js';
import { fromStored, type MicroflowValue } from './values.js';

function requireValid(subject: string, value: Value | InvalidValue): Value {
  if (value instanceof InvalidValue) throw invalidArgument(value.about(subject));
  return value;
}

/** Turns JSON into values. With `rights`, it takes only records that the caller may read and fields it may write. */
export class JsonReader {
  readonly #context: ObjectContext;
  readonly #rights: ObjectRights | undefined;
  readonly #options: ParameterOptions;
  #inlineObjects = 0;

  constructor(context: ObjectContext, rights: ObjectRights | undefined, options: ParameterOptions = {}) {
    this.#context = context;
    this.#rights = rights;
    this.#options = options;
  }

  /** A required parameter must be given, though its value may be null. */
  async readAll<Parameter extends Variable>(
    callee: 'action' | 'page',
    parameters: readonly Parameter[],
    params: Readonly<Record<string, unknown>>,
    isRequired: (parameter: Parameter) => boolean = () => true,
  ): Promise<MicroflowValue[]> {
    const names = parameters.map(({ name }) => name);
    const takes = names.length > 0 ? `It takes ${listSome(names)}.` : 'It takes none.';
    const given = new Map<Variable, unknown>();
    for (const [key, input] of Object.entries(params)) {
      const name = key.replace(/^\$/, '');
      const parameter =
        parameters.find((one) => one.name === name) ?? parameters.find((one) => sameName(one.name, name));
      if (!parameter)
        throw invalidArgument(`The ${callee} has no parameter ${quote(key)}.${didYouMean(name, names)}`, takes);
      if (given.has(parameter)) throw invalidArgument(`${parameter.name} is given twice, in different spellings.`);
      given.set(parameter, input);
    }
    const missing = parameters
      .filter((parameter) => isRequired(parameter) && given.get(parameter) === undefined)
      .map(({ name }) => name);
    if (missing.length > 0)
      throw invalidArgument(
        `${listSome(missing)} ${missing.length > 1 ? 'are' : 'is'} required.`,
        `${takes} null is empty.`,
      );
    const values: MicroflowValue[] = [];
    for (const parameter of parameters)
      values.push(given.has(parameter) ? await this.read(parameter.name, parameter.type, given.get(parameter)) : null);
    return values;
  }

  async read(subject: string, type: ValueType, input: unknown): Promise<MicroflowValue> {
    if (type.kind === 'list') return this.#objects(subject, type.entity, input, 1);
    if (input === null && type.kind !== 'Boolean') return null;
    switch (type.kind) {
      case 'object':
        return this.#object(subject, type.entity, input, 1);
      case 'enumeration':
        return requireValid(subject, readOption(type.enumeration.values, input));
      case 'empty':
      case 'unknown':
        throw actionFailed(`${subject} is of a type that cannot be given.`);
      case 'DateTime':
        return this.#date(subject, type.wallClock, input);
      default:
        return fromStored(STORED_AS[type.kind], requireValid(subject, readScalar(STORED_AS[type.kind], input)));
    }
  }

  #date(subject: string, wallClock: WallClock | undefined, input: unknown): MicroflowValue {
    const value = readGivenDate({ ...this.#context.run.session, ...this.#options }, wallClock, input);
    return fromStored('instant', requireValid(subject, value), wallClock);
  }

  async #objects(subject: string, entity: Entity, input: unknown, depth: number): Promise<LiveObject[]> {
    if (input === null) return [];
    if (!Array.isArray(input)) throw invalidArgument(`${subject} must be a list, not ${quote(input)}.`);
    const { space } = this.#context;
    if (input.length > OBJECT_LIMITS.inlineObjects)
      throw overLimit(`${subject} has too many items`, OBJECT_LIMITS.inlineObjects);
    if (storageOf(space.domain, entity) === 'table') {
      const found = await space.load(
        entity,
        input.flatMap((item) => readId(item) ?? []),
      );
      await this.#rights?.load(found);
    }
    const objects: LiveObject[] = [];
    for (const [index, item] of input.entries())
      objects.push(await this.#object(`${subject}[${index}]`, entity, item, depth));
    return objects;
  }

  #object(subject: string, entity: Entity, input: unknown, depth: number): Promise<LiveObject> {
    const isInline = storageOf(this.#context.space.domain, entity) === 'memory';
    return isInline ? this.#inline(subject, entity, input, depth) : this.#record(subject, entity, input);
  }

  /** A hidden record gets the same answer as a missing one. */
  async #record(subject: string, entity: Entity, given: unknown): Promise<LiveObject> {
    const { space } = this.#context;
    const input = given === CURRENT_USER ? resolvePlaceholder(space.session, given) : given;
    if (typeof input !== 'string' && typeof input !== 'number')
      throw invalidArgument(`${subject} must be the id of a record, not ${quote(given)}.`);
    const id = readId(input);
    const ids = id ? [id] : [];
    const [object] = await space.loadRows(entity, ids);
    const fits = object?.hasRow && space.domain.lineage(object.entity).includes(entity);
    if (object && fits && (await whenLoaded(() => this.#rights?.canReferTo(object) ?? true))) return object;
    throw new ModelwrightError('NOT_FOUND', `${subject} names no record: ${quote(input)}.`);
  }

  async #inline(subject: string, entity: Entity, input: unknown, depth: number): Promise<LiveObject> {
    if (!isObject(input)) throw invalidArgument(`${subject} must be an object of fields, not ${quote(input)}.`);
    if (depth > OBJECT_LIMITS.inlineDepth) throw overLimit('Objects are nested too deeply', OBJECT_LIMITS.inlineDepth);
    if (++this.#inlineObjects > OBJECT_LIMITS.inlineObjects)
      throw overLimit('The parameters hold too many objects', OBJECT_LIMITS.inlineObjects);
    const { space, lifecycle } = this.#context;
    const fields = formFields(space.session, entity, { unrestricted: !this.#rights });
    const object = await lifecycle.create(entity);
    if (!object) throw lifecycle.refusal('create');
    const seen = new Set<FormField>();
    for (const [key, value] of Object.entries(input)) {
      if (value === undefined || key === NOTES_FIELD) continue;
      const field = this.#field(subject, fields, key);
      const { member, reversed } = field;
      if (seen.has(field)) throw invalidArgument(`${subject}.${member.name} is given twice, in different spellings.`);
      seen.add(field);
      const place = `${subject}.${member.name}`;
      if (member.kind === 'attribute')
        space.set(object, member, this.#attribute(place, member, value), this.#rights !== undefined);
      else await this.#link(place, object, { member, reversed }, value, depth + 1);
    }
    return object;
  }

  /** A field that the caller has no right to looks like one that does not exist. */
  #field(subject: string, fields: readonly FormField[], key: string): FormField {
    const field = fields.find(({ member }) => sameName(member.name, bareName(key)));
    if (field?.writable) return field;
    if (field) throw new ModelwrightError('FORBIDDEN', `You may not set ${subject}.${field.member.name}.`);
    const names = fields.filter(({ writable }) => writable).map(({ member }) => member.name);
    throw new ModelwrightError('UNKNOWN_FIELD', `${subject} has no field ${quote(key)}.${didYouMean(key, names)}`, {
      hint: names.length > 0 ? `You can set ${listSome(names, 40)}.` : 'You can set none of its fields.',
    });
  }

  #attribute(subject: string, { definition: { type }, storedAs }: AttributeMember, input: unknown): MicroflowValue {
    if (input === null && type.name !== 'Boolean') return null;
    if (type.name === 'DateTime') return this.#date(subject, type.wallClock, input);
    const value = readValue(this.#context.space.domain, type, input);
    return fromStored(storedAs, requireValid(subject, value));
  }

  async #link(subject: string, object: LiveObject, link: Link, input: unknown, depth: number): Promise<void> {
    const items = leadsToMany(link) || input === null ? input : undefined;
    const far =
      items === undefined
        ? [await this.#object(subject, farEnd(link), input, depth)]
        : await this.#objects(subject, farEnd(link), items, depth);
    await associate(this.#context.space, object, link, far, this.#rights !== undefined);
  }
}
