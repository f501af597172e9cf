import { sameName } from '../../common/text.js';
import { isUntouched } from '../built-ins.js';
import { withFolder } from '../model/edits.js';
import { amendmentsOf, type Definition, type Element, folderOf, moduleOf, rolesOf } from '../model/elements.js';
import { hasFolder, isGuardedKind, isOnlyStored } from '../model/kinds.js';
import { isValueRule } from '../model/value-rules.js';
import { withFragments } from '../pages/alter-page.js';
import { Problem } from '../problems.js';
import { renameElement, renameMember } from '../rename/rename.js';
import type { Span } from '../source.js';
import type { Create, Drop, Placed, Rename, Write } from '../syntax/statements.js';
import { alter } from './alter.js';
import type { Draft } from './draft.js';
import { refile } from './filing.js';
import { changeAccess, changeDocumentAccess } from './grants.js';

/** A definition replaces the whole element, except for what other statements set: grants, position and folder. */
function keepingTheRest(definition: Definition, held: Element | undefined): Definition {
  if (!held) return definition;
  if (definition.kind === 'entity' && held.kind === 'entity') {
    return { ...definition, rules: held.rules, position: definition.position ?? held.position };
  }
  if (definition.kind === 'module') return { ...definition, amendments: amendmentsOf(held) };
  const filed = hasFolder(held.kind) ? withFolder(definition, folderOf(definition) ?? folderOf(held)) : definition;
  return isGuardedKind(held.kind) && 'roles' in filed ? { ...filed, roles: rolesOf(held) } : filed;
}

/** Applies `@RenamedFrom`. It does nothing once the new name exists, so the script can be run again. */
function renameAnnotated(draft: Draft, definition: Definition, at: Span): void {
  for (const { name, renamedFrom } of definition.kind === 'entity' ? definition.attributes : []) {
    const held = renamedFrom && draft.model.find('entity', definition.name.text);
    const has = (wanted: string): boolean => held?.attributes.some((one) => sameName(one.name.text, wanted)) ?? false;
    if (held && renamedFrom && has(renamedFrom.text) && !has(name.text)) {
      renameMember(draft, held, { kind: 'rename-member', name: renamedFrom, to: name }, at);
    }
  }
}

function warnIfNotRun(draft: Draft, definition: Definition): void {
  const { kind, name } = definition;
  const warn = (message: string): void => draft.problems.warn(new Problem('not-run', name.at, message));
  if (kind === 'java action' || kind === 'javascript action') {
    warn(`The code of the ${kind} ${name.text} is stored, and not run.`);
  } else if (kind === 'page' || kind === 'snippet' || kind === 'fragment') {
    if (!draft.hasPages) warn('Pages, snippets and fragments are stored and checked, and not run: nothing shows them.');
    draft.hasPages = true;
  } else if (isOnlyStored(kind) && kind !== 'regular expression' && !isValueRule(definition)) {
    warn(`The ${kind} ${name.text} is stored, and not run.`);
  }
}

function create(draft: Draft, { definition: written, ifExists, password }: Create, at: Span): string {
  const { kind, name } = written;
  const held = draft.model.find(kind, name.text);
  // A script may bring its own Administration module in place of the built-in one.
  const replaceable = held && ((isUntouched(held) && moduleOf(held) === 'Administration') || kind === 'navigation');
  if (held && (ifExists === 'skip' || (ifExists === 'fail' && kind === 'module'))) {
    return `Unchanged ${kind}: ${held.name.text} (already exists)`;
  }
  if (held && ifExists === 'fail' && !replaceable) {
    const message = `The ${kind} ${held.name.text} already exists. Write "create or modify" or "if not exists".`;
    throw new Problem('already-exists', name.at, message);
  }
  if (password !== undefined) draft.passwords.set(name.text, password);
  warnIfNotRun(draft, written);
  renameAnnotated(draft, written, at);
  const definition = 'children' in written ? withFragments(written, draft.model, at) : written;
  const current = draft.model.find(kind, name.text);
  const outcome = draft.put(keepingTheRest(definition, current), at, 'left out');
  draft.runWaiting(definition);
  return `${current === held ? outcome : 'Modified'} ${kind}: ${draft.model.require(kind, name).name.text}`;
}

function drop(draft: Draft, { target, name, ifExists }: Drop): string {
  const { model } = draft;
  const element =
    model.find(target, name.text) ?? (target === 'entity' ? model.find('external entity', name.text) : undefined);
  if (!element) return ifExists ? `Unchanged ${target}: ${name.text} (does not exist)` : draft.passOver(target, name);
  draft.remove(element, name.at);
  const contents =
    target === 'module' ? [...model.elements()].filter((one) => moduleOf(one) === element.name.text) : [];
  for (const content of contents) draft.remove(content, name.at);
  // The associations from an entity are its members.
  for (const { kind, name: holder } of [element, ...contents]) {
    if (kind === 'entity') for (const held of model.associations('from', holder.text)) draft.remove(held, name.at);
  }
  return `Dropped ${target}: ${element.name.text}`;
}

function rename(draft: Draft, { target, name, to }: Rename): string {
  const element = draft.model.find(target, name.text);
  if (!element) return draft.passOver(target, name);
  return `Renamed ${target}: ${element.name.text} to ${renameElement(draft, element, to)}`;
}

/** Runs one statement on the pending model, and returns a line that says what it did. */
export function execute(draft: Draft, statement: Placed<Write>): string {
  switch (statement.kind) {
    case 'create':
      return create(draft, statement, statement.at);
    case 'drop':
      return drop(draft, statement);
    case 'rename':
      return rename(draft, statement);
    case 'move':
    case 'move-folder':
    case 'drop-folder':
      return refile(draft, statement);
    case 'grant':
    case 'revoke':
      return changeAccess(draft, statement);
    case 'document-access':
      return changeDocumentAccess(draft, statement);
    case 'update-security':
      return 'Security is up to date';
    default:
      return alter(draft, statement);
  }
}
