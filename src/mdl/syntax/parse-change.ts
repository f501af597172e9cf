import type { Replacement } from '../model/elements.js';
import { hasFolder, isKeptKind, livesInModule } from '../model/kinds.js';
import { parsePageOperations, parseStylingOperations, parseWidgetUpdate } from '../pages/parse-alter-page.js';
import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import { parseWorkflowOperations } from '../workflows/parse-alter-workflow.js';
import type { Cursor } from './cursor.js';
import { expectKind, parseElementName } from './kinds.js';
import { parseEntityActions } from './parse-actions.js';
import { parseAssociationChanges } from './parse-association.js';
import { parseFlowName } from './parse-grant.js';
import { parseAmendment, parseSettings } from './parse-kept.js';
import { skipped } from './parse-query.js';
import { parseSecurityChange, parseUserRoleChange } from './parse-security.js';
import { parseEnumerationActions } from './parse-values.js';
import { spelling } from './passage.js';
import type { Alter, Destination, StatementBody } from './statements.js';

function parseStyling(cursor: Cursor): Alter {
  const target = cursor.expectOneOf({ page: 'page', snippet: 'snippet' } as const);
  return { kind: 'alter-page', target, name: cursor.qualifiedName(target), operations: parseStylingOperations(cursor) };
}

function parseReplacement(cursor: Cursor): Replacement | undefined {
  cursor.expect('run');
  const kind = cursor.expectOneOf({
    microflow: 'microflow',
    nanoflow: 'nanoflow',
    flow: 'flow',
    none: 'none',
  } as const);
  if (kind === 'none') return undefined;
  return { kind, name: kind === 'flow' ? parseFlowName(cursor) : cursor.qualifiedName(kind) };
}

const OTHER_ALTERS: Record<string, (cursor: Cursor) => StatementBody> = {
  'user role': parseUserRoleChange,
  'project security': parseSecurityChange,
  'app security': parseSecurityChange,
  settings: parseSettings,
  'styling on': parseStyling,
  pages: (cursor) => skipped(cursor, 'alter pages'),
};

export function parseAlter(cursor: Cursor): StatementBody {
  const parse = cursor.acceptOneOf(OTHER_ALTERS);
  if (parse) return parse(cursor);
  const { at } = cursor.peek();
  const target = expectKind(cursor, 'alter', Object.keys(OTHER_ALTERS));
  const name = parseElementName(cursor, target);
  if (
    target === 'entity' &&
    (cursor.sees('set allow_create_change_locally') || cursor.sees('set ( allowcreatechangelocally'))
  ) {
    return { kind: 'amend', target: 'external entity', name, amendment: parseAmendment(cursor) };
  }
  if (cursor.sees('set anchor') || (cursor.sees('set export level') && target !== 'workflow' && !isKeptKind(target))) {
    return skipped(cursor, `set ${cursor.peek(1).key}`);
  }
  if (target === 'entity') return { kind: 'alter-entity', name, actions: parseEntityActions(cursor) };
  if (target === 'association') return { kind: 'alter-association', name, properties: parseAssociationChanges(cursor) };
  if (target === 'enumeration') return { kind: 'alter-enumeration', name, actions: parseEnumerationActions(cursor) };
  if (target === 'java action' || target === 'javascript action')
    return { kind: 'replace-action', target, name, replacement: parseReplacement(cursor) };
  cursor.hasBody = true;
  if (target === 'workflow') return { kind: 'alter-workflow', name, operations: parseWorkflowOperations(cursor) };
  if (target === 'page' || target === 'snippet') {
    return { kind: 'alter-page', target, name, operations: parsePageOperations(cursor) };
  }
  if (target === 'module' || isKeptKind(target))
    return { kind: 'amend', target, name, amendment: parseAmendment(cursor) };
  throw new Problem(
    'unsupported',
    at,
    `There is no "alter ${target}". State it anew with "create or modify ${target}".`,
  );
}

function parseDropIndex(cursor: Cursor): Alter {
  const ifExists = cursor.accept('if exists');
  const index = cursor.dottedName("the index's name");
  cursor.expect('on');
  const actions = [{ kind: 'drop-index', index, ifExists, at: index.at }] as const;
  return { kind: 'alter-entity', name: cursor.qualifiedName('entity'), actions };
}

export function parseDrop(cursor: Cursor): StatementBody {
  if (cursor.accept('index')) return parseDropIndex(cursor);
  if (cursor.accept('annotation')) return skipped(cursor, 'drop annotation');
  if (cursor.accept('folder')) {
    cursor.accept('if exists');
    const path = cursor.string("the folder's path");
    cursor.expect('in');
    return { kind: 'drop-folder', path, module: cursor.name("a module's name") };
  }
  const target = expectKind(cursor, 'drop', ['folder', 'index']);
  return { kind: 'drop', target, ifExists: cursor.accept('if exists'), name: parseElementName(cursor, target) };
}

export function parseRename(cursor: Cursor): StatementBody {
  const { at } = cursor.peek();
  const target = expectKind(cursor, 'rename');
  if (target === 'demo user' || target === 'configuration') {
    throw new Problem('unsupported', at, `A ${target} cannot be renamed. Drop it, and create another.`);
  }
  const name = parseElementName(cursor, target);
  cursor.expect('to');
  const to = cursor.dottedName('the new name');
  if (to.text.split('.').length > (livesInModule(target) ? 2 : 1)) {
    throw new Problem('syntax', to.at, `${to.text} is no name for a ${target}.`);
  }
  const rename = { target, name, to };
  return cursor.accept('dry run') ? { kind: 'preview-rename', ...rename } : { kind: 'rename', ...rename };
}

function parseDestination(cursor: Cursor): Destination {
  cursor.expect('to');
  if (!cursor.sees('folder') || cursor.peek(1).kind !== 'string') return { module: cursor.name("a module's name") };
  cursor.next();
  return { folder: cursor.string(), module: cursor.accept('in') ? cursor.name("a module's name") : undefined };
}

/** `Module.Folder`, or `Module."Outer/Inner"`. */
function parseFolderName(cursor: Cursor): { module: LocatedText; path: string } {
  const module = cursor.name("a module's name");
  const path: string[] = [];
  do {
    cursor.expect('.');
    const isQuoted = /^".*"$/.test(spelling(cursor.peek()));
    path.push(isQuoted ? spelling(cursor.next()).slice(1, -1) : cursor.name("the folder's name").text);
  } while (cursor.sees('.'));
  return { module, path: path.join('/') };
}

export function parseMove(cursor: Cursor): StatementBody {
  if (cursor.accept('folder')) return { kind: 'move-folder', ...parseFolderName(cursor), to: parseDestination(cursor) };
  const { at } = cursor.peek();
  const target = expectKind(cursor, 'move', ['folder']);
  if (target !== 'entity' && !hasFolder(target)) {
    const advice = target === 'association' ? ' It goes with its "from" entity.' : '';
    throw new Problem('unsupported', at, `There is no "move ${target}".${advice}`);
  }
  const name = parseElementName(cursor, target);
  const to = parseDestination(cursor);
  if (target === 'entity' && to.folder !== undefined)
    throw new Problem('syntax', at, 'Entities are not kept in folders.');
  return { kind: 'move', target, name, to };
}

export function parseUpdateWidgets(cursor: Cursor): StatementBody {
  const { properties, filter } = parseWidgetUpdate(cursor);
  return cursor.accept('dry run') ? { kind: 'show-widgets', filter } : { kind: 'update-widgets', properties, filter };
}
