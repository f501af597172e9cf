import { parseMicroflow } from '../microflow/parse-microflow.js';
import type { Definition, ElementKind, EntityDefinition } from '../model/elements.js';
import { isKeptKind } from '../model/kinds.js';
import { parseView } from '../pages/parse-page.js';
import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import { parseWorkflow } from '../workflows/parse-workflow.js';
import type { Cursor } from './cursor.js';
import { expectKind, parseElementName } from './kinds.js';
import { parseAssociation } from './parse-association.js';
import { parseEntity, parseIndex, parseViewEntity } from './parse-entity.js';
import { parseCodeAction, parseKept } from './parse-kept.js';
import { skipped } from './parse-query.js';
import { parseDemoUser, parseModuleRole, parseUserRole } from './parse-security.js';
import { parseConstant, parseEnumeration } from './parse-values.js';
import type { Alter, Create, StatementBody } from './statements.js';

/** The doc comment and annotations before a statement's first word. */
export interface Preamble extends Pick<EntityDefinition, 'documentation' | 'position'> {
  readonly excluded?: boolean;
  readonly applyEntityAccess?: boolean;
}

type Head = Pick<Definition, 'name' | 'documentation'>;

const ENTITY_TYPES = {
  'persistent entity': 'persistent',
  'non-persistent entity': 'non-persistent',
  'non_persistent entity': 'non-persistent',
  'view entity': 'view',
} as const;

/** Notes on a diagram and texts in other languages. */
const NOT_KEPT = ['annotation', 'translations'];

function parseModule(cursor: Cursor, head: Head): Definition {
  return { kind: 'module', ...head, ...(cursor.accept('comment') && { documentation: cursor.string() }) };
}

const PLAIN_BODIES: Partial<Record<ElementKind, (cursor: Cursor, head: Head) => Definition>> = {
  association: parseAssociation,
  enumeration: parseEnumeration,
  constant: parseConstant,
  module: parseModule,
  'module role': parseModuleRole,
  'user role': parseUserRole,
};

function parseBody(
  cursor: Cursor,
  kind: ElementKind,
  plain: Head,
  { excluded, applyEntityAccess }: Preamble,
): Definition {
  const parse = PLAIN_BODIES[kind];
  if (parse) return parse(cursor, plain);
  cursor.hasBody = true;
  const head = { ...plain, excluded };
  if (kind === 'microflow' || kind === 'nanoflow') {
    const flow = parseMicroflow(cursor, {
      kind,
      ...plain,
      excluded: excluded ?? false,
      applyEntityAccess: applyEntityAccess ?? false,
    });
    return { ...flow, roles: [] };
  }
  if (kind === 'java action' || kind === 'javascript action') return parseCodeAction(cursor, { kind, ...head });
  if (kind === 'page' || kind === 'snippet' || kind === 'fragment') return parseView(cursor, { kind, ...head });
  return isKeptKind(kind) ? parseKept(cursor, { kind, ...head }) : parseWorkflow(cursor, head);
}

function parseCreateIndex(cursor: Cursor): Alter {
  cursor.accept('if not exists');
  if (!cursor.sees('on')) cursor.name("the index's name");
  cursor.expect('on');
  const name = cursor.qualifiedName('entity');
  return { kind: 'alter-entity', name, actions: [{ kind: 'add-index', index: parseIndex(cursor) }] };
}

/** `for Module.Entity.Attribute regex …` gives a rule no name, so it gets one from those words. */
function nameOfRule(cursor: Cursor): LocatedText {
  const [module, ...words] = [1, 3, 5, 6].map((distance) => cursor.peek(distance));
  if (!module || !cursor.sees('.', 2) || !cursor.sees('.', 4) || ![1, 3, 5, 6].every((one) => cursor.seesName(one))) {
    throw cursor.unexpected("the rule's name, or for Module.Entity.Attribute and the rule");
  }
  return { text: `${module.text}.${words.map(({ text }) => text).join('_')}`, at: module.at };
}

export function parseCreate(cursor: Cursor, preamble: Preamble): StatementBody {
  const { documentation, position } = preamble;
  const modify = cursor.accept('or modify') || cursor.accept('or replace');
  if (cursor.accept('index')) return parseCreateIndex(cursor);
  const notKept = NOT_KEPT.find((word) => cursor.sees(word));
  if (notKept) return skipped(cursor, `create ${notKept}`);
  const type = cursor.acceptOneOf(ENTITY_TYPES);
  const kind = type
    ? 'entity'
    : expectKind(cursor, 'create', ['or modify', 'or replace', ...Object.keys(ENTITY_TYPES)]);
  const { at } = cursor.peek();
  const skip = cursor.sees('if not') && cursor.accept('if not exists');
  const name = kind === 'validation rule' && cursor.sees('for') ? nameOfRule(cursor) : parseElementName(cursor, kind);
  const head = { name, documentation };
  cursor.defining.push(head.name.text);
  if (modify && skip) throw new Problem('syntax', at, '"or modify" and "if not exists" contradict each other.');
  const create = { kind: 'create', ifExists: modify ? 'modify' : skip ? 'skip' : 'fail' } as const;

  if (type === 'view') return { ...create, definition: parseViewEntity(cursor, { ...head, position }) };
  if (kind === 'entity') {
    return { ...create, definition: parseEntity(cursor, { ...head, position, persistent: type !== 'non-persistent' }) };
  }
  if (kind !== 'demo user') return { ...create, definition: parseBody(cursor, kind, head, preamble) };
  const { password, ...definition } = parseDemoUser(cursor, head);
  return { ...create, definition, password };
}

export function parseFragment(cursor: Cursor, { documentation }: Preamble): Create {
  const head = { name: cursor.name("the fragment's name"), documentation };
  return { kind: 'create', ifExists: 'modify', definition: parseBody(cursor, 'fragment', head, {}) };
}
