import { isObject, sameName } from '../../common/text.js';
import { BROKEN } from '../microflow/bind-expression.js';
import { bindRetrieve } from '../microflow/bind-retrieve.js';
import type { ValueType } from '../microflow/bound.js';
import { parseSortKey } from '../microflow/parse-activity.js';
import { skip } from '../microflow/parse-clauses.js';
import type { Retrieve } from '../microflow/tree.js';
import { describeType, EMPTY, entityOf, typeOf } from '../microflow/types.js';
import { read } from '../microflow/variables.js';
import type { Entity } from '../model/elements.js';
import { WORKFLOW_ENTITIES } from '../model/workflow-entities.js';
import type { VariablePath, XPath } from '../model/xpath.js';
import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseLooseXPath, parseVariablePath } from '../syntax/parse-xpath.js';
import { passageOf, tokensOf } from '../syntax/passage.js';
import { bindFlowCall } from './bind-arguments.js';
import { bindPath, bindSearchPath, followLinks } from './bind-values.js';
import { bindWorkflowSource } from './bind-workflow-parts.js';
import type { AttributePath, DataSource, Items } from './bound.js';
import { failureOf, type PageContext, Unbound } from './context.js';
import { parseProperties } from './parse-page.js';
import { CURRENT_OBJECT, parsePath } from './parse-values.js';
import { type Keys, Properties } from './properties.js';

interface TypedSource {
  readonly source: DataSource;
  readonly type: ValueType;
  readonly search?: readonly AttributePath[];
}

type TypedQuery = TypedSource & { readonly source: { readonly kind: 'database' } };

type Query = Pick<Retrieve, 'entity' | 'where' | 'sort'>;

/** A name that no script has written, so that a rename does not look for it. */
const unwritten = (text: string): LocatedText => passageOf(text);

/** Replaces the token `[%CurrentObject%]` by the variable. */
function withCurrentObject<T>(node: T): T {
  if (Array.isArray(node)) return node.map(withCurrentObject) as T;
  if (!isObject(node)) return node;
  const { kind, text, at } = node;
  if (kind === 'string' && sameName(String(text), '[%CurrentObject%]'))
    return { kind: 'variable', name: { text: CURRENT_OBJECT, at }, steps: [], at } as T;
  if ('text' in node) return node;
  return Object.fromEntries(
    Object.entries(node).map(([key, part]) => [key, key === 'at' ? part : withCurrentObject(part)]),
  ) as T;
}

function bindQuery(context: PageContext, query: Query): TypedQuery {
  const bind = () => bindRetrieve(context, { kind: 'retrieve', result: unwritten('rows'), first: false, ...query });
  const retrieve = context.strictly(() => context.variables.within(bind).result);
  if (retrieve.kind !== 'retrieve') throw new Unbound(`a list of ${query.entity.text}`);
  return { source: { kind: 'database', retrieve }, type: retrieve.result.type };
}

/** The entity at the end of a path, and the constraint that leads from there back to the path's start. */
function reachedBy(context: PageContext, path: VariablePath): Omit<Query, 'sort'> {
  const start = { ...path, steps: [] };
  const from = entityOf(context.expression(start).type);
  const { links = [], entity, member } = from ? followLinks(context, from, path.steps) : {};
  if (!entity || member || links.length === 0)
    throw new Problem('invalid-expression', path.at, 'This must be a path of associations from an object.');
  const steps = links
    .toReversed()
    .map(({ member, reversed }) => ({ name: unwritten(member.definition.name.text), reversed: !reversed }));
  const left = { kind: 'path', steps, at: path.at } as const;
  return { entity: unwritten(entity.name.text), where: { kind: 'compare', operator: '=', left, right: start } };
}

function bindDatabase(context: PageContext, cursor: Cursor): TypedSource {
  skip(cursor, 'from');
  const start =
    cursor.peek().kind === 'variable'
      ? reachedBy(context, parseVariablePath(cursor))
      : { entity: cursor.qualifiedName('entity') };
  return bindClauses(context, cursor, start);
}

function bindMyTasks(context: PageContext, cursor: Cursor): TypedSource {
  const { source, ...rest } = bindClauses(context, cursor, { entity: unwritten(WORKFLOW_ENTITIES.task) });
  return { ...rest, source: { ...source, retrieve: { ...source.retrieve, awaitsUser: true } } };
}

function bindClauses(context: PageContext, cursor: Cursor, start: Omit<Query, 'sort'>): TypedQuery {
  const clauses = cursor.clauses<Query & { search: VariablePath[] }>(() => {
    if (cursor.accept('where')) return { where: withCurrentObject(parseLooseXPath(cursor)) };
    if (cursor.accept('sort by')) return { sort: cursor.separated(() => parseSortKey(cursor)) };
    return cursor.accept('search by') ? { search: cursor.separated(() => parsePath(cursor)) } : undefined;
  });
  const operands = [start.where, clauses.where].filter((one) => one !== undefined);
  const where: XPath | undefined = operands.length > 1 ? { kind: 'and', operands } : operands[0];
  const bound = bindQuery(context, { entity: start.entity, where, sort: clauses.sort ?? [] });
  if (bound.source.kind === 'database' && where && !start.where)
    context.page.trace?.constraints.set(bound.source.retrieve, where);
  const entity = entityOf(bound.type);
  return { ...bound, search: entity && clauses.search?.map((path) => bindSearchPath(context, entity, path)) };
}

function bindSource(context: PageContext, cursor: Cursor): TypedSource {
  if (cursor.accept('database')) return bindDatabase(context, cursor);
  if (cursor.accept('my tasks')) return bindMyTasks(context, cursor);
  const ofWorkflows = bindWorkflowSource(context, cursor);
  if (ofWorkflows) return ofWorkflows;
  skip(cursor, 'call');
  const callee = cursor.acceptOneOf({ microflow: 'microflow', nanoflow: 'nanoflow' } as const);
  if (callee) {
    const { call, returns = EMPTY } = bindFlowCall(context, cursor, callee);
    // Loading data validates nothing here, whatever the setting says.
    if (skip(cursor, 'with')) {
      const settings = new Properties(
        context,
        { text: 'the data source', at: cursor.peek().at },
        parseProperties(cursor),
      );
      settings.take('FormValidations');
      settings.finish();
    }
    return { source: { kind: 'flow', call }, type: returns };
  }
  const isSelection = cursor.accept('selection');
  if (!isSelection && !cursor.accept('association') && cursor.peek().kind !== 'variable' && !cursor.sees('.', 1))
    throw cursor.unexpected('a variable');
  const value = isSelection
    ? read(context.selectionNamed(cursor.name("a list's name")).first)
    : bindPath(context, cursor);
  return { source: { kind: 'context', value }, type: value.type };
}

const itemsOf = (context: PageContext, name: string, source: DataSource, entity: Entity): Items => ({
  source,
  entity,
  item: context.variables.allocate(name, typeOf('object', entity)),
});

export const allObjectsOf = (context: PageContext, entity: Entity): Items =>
  itemsOf(context, 'option', bindQuery(context, { entity: unwritten(entity.name.text), sort: [] }).source, entity);

/** Reads a widget's data source. `name` will stand for its object. */
export function readItems(
  properties: Properties,
  name: string,
  wanted: 'object' | 'list',
  keys: Keys = ['DataSource', 'data'],
): Items & Pick<TypedSource, 'search'> {
  const { context, subject } = properties;
  const items = properties.strict(keys, (cursor) => {
    const { at } = cursor.peek();
    const { source, type, search } = bindSource(context, cursor);
    const refuse = (reason: string): Problem =>
      new Problem('invalid-page', at, `${subject.text.replace('the', 'The')} ${reason}`);
    if (wanted === 'object' && source.kind === 'database') {
      throw refuse(
        'cannot use a database data source: a data view shows one object. Use a parameter, a microflow or a list widget.',
      );
    }
    // An unknown name has been reported where it was declared.
    if (type.kind === 'unknown') throw new Unbound(`${subject.text}, whose data source has no known type`);
    // A list can show one object, as Mendix does over a reference.
    if (!('entity' in type) || (wanted === 'object' && type.kind === 'list')) {
      throw refuse(
        `needs ${wanted === 'list' ? 'a list' : 'an object'}, but its data source gives ${describeType(type)}.`,
      );
    }
    return { ...itemsOf(context, name, source, type.entity), ...(search && { search }) };
  });
  if (items) return items;
  throw properties.lacks('DataSource');
}

/** Stands in for the entity of a data source that failed. Its generalization is unknown, so it fits every entity. */
const UNKNOWN_ENTITY: Entity = {
  kind: 'entity',
  id: 'unknown',
  name: unwritten('an unknown entity'),
  generalization: unwritten('unknown'),
  persistent: false,
  attributes: [],
  systemMembers: [],
  indexes: [],
  uniques: [],
  rules: [],
  handlers: [],
  memberIds: new Map(),
};

/**
 * Binds a widget that holds others. If its data source fails, they are still checked for slips, because `check` may
 * be given a page without its model.
 */
export function withItems<T>(
  properties: Properties,
  name: string,
  wanted: 'object' | 'list',
  bind: (items: Items, search?: readonly AttributePath[]) => T,
): T {
  const { context } = properties;
  let found: ReturnType<typeof readItems>;
  try {
    found = readItems(properties, name, wanted);
  } catch (error) {
    const failure = failureOf(context, error, properties.subject.text);
    const items = itemsOf(context, name, { kind: 'context', value: BROKEN }, UNKNOWN_ENTITY);
    if (!context.page.copiesIn) context.onlySlips(() => context.optional(() => bind(items)));
    throw failure;
  }
  const { search, ...items } = found;
  return bind(items, search);
}

export function refuseSourceByName({ context, all }: Properties): void {
  for (const { key, value } of all) {
    const tokens = /datasource$/i.test(key.text) ? tokensOf(value) : [];
    const name = tokens.map(({ text }) => text).join('');
    if (tokens.length !== 3 || tokens[1]?.key !== '.' || context.domain.model.find('association', name)) continue;
    const message = `This gives the data source ${key.text} by name, which Mendix would not keep. Write "DataSource: database ${name}".`;
    throw new Problem('invalid-page', key.at, message);
  }
}
