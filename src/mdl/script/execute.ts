import { holdsAssets } from '../../common/assets.js';
import { sameName } from '../../common/text.js';
import { isUntouched } from '../built-ins.js';
import { withFolder } from '../model/edits.js';
import {
  amendmentsOf,
  type Definition,
  type Element,
  folderOf,
  isCodeAction,
  moduleOf,
  rolesOf,
} from '../model/elements.js';
import { hasFolder, isGuardedKind, isOfIntegration, isOfPages, isOnlyStored } from '../model/kinds.js';
import { checkPattern, isValueRule } from '../model/value-rules.js';
import { withFragments } from '../pages/alter-page.js';
import { Problem } from '../problems.js';
import { renameElement, renameMember } from '../rename/rename.js';
import type { Span } from '../source.js';
import type { Create, Drop, Placed, RenameStatement, WriteStatement } from '../syntax/statements.js';
import { alter } from './alter.js';
import { moveToFolder } from './folders.js';
import { changeAccess, changeDocumentAccess } from './grants.js';
import type { PendingModel } from './pending-model.js';

/** A definition replaces the whole element, except for what other statements set: grants, position, folder and the like. */
function mergeWithExisting(definition: Definition, held: Element | undefined): Definition {
  if (!held) return definition;
  if (definition.kind === 'entity' && held.kind === 'entity') {
    return { ...definition, rules: held.rules, position: definition.position ?? held.position };
  }
  if (definition.kind === 'module') return { ...definition, amendments: amendmentsOf(held) };
  const filed = hasFolder(held.kind) ? withFolder(definition, folderOf(definition) ?? folderOf(held)) : definition;
  if (isCodeAction(filed) && isCodeAction(held)) return { ...filed, replacement: held.replacement };
  return isGuardedKind(held.kind) && 'roles' in filed ? { ...filed, roles: rolesOf(held) } : filed;
}

/** Applies `@RenamedFrom`. It does nothing once the new name exists, so the script can be run again. */
function renameAnnotated(pending: PendingModel, definition: Definition, at: Span): void {
  for (const { name, renamedFrom } of definition.kind === 'entity' ? definition.attributes : []) {
    const held = renamedFrom && pending.model.find('entity', definition.name.text);
    const has = (wanted: string): boolean => held?.attributes.some((one) => sameName(one.name.text, wanted)) ?? false;
    if (held && renamedFrom && has(renamedFrom.text) && !has(name.text)) {
      renameMember(pending, held, { kind: 'rename-member', name: renamedFrom, to: name }, at);
    }
  }
}

function warnIfNotRun(pending: PendingModel, definition: Definition): void {
  const { kind, name } = definition;
  const warn = (message: string): void => pending.problems.warn(new Problem('not-run', name.at, message));
  if (isCodeAction(definition)) {
    // A signature alone holds nothing that could fail to run.
    if (definition.body.text.includes('$$')) warn(`The code of the ${kind} ${name.text} is stored, and not run.`);
  } else if (
    isOnlyStored(kind) &&
    !isOfPages(definition) &&
    !isOfIntegration(definition) &&
    kind !== 'regular expression' &&
    kind !== 'workflow' &&
    kind !== 'scheduled event' &&
    kind !== 'queue' &&
    kind !== 'published rest service' &&
    kind !== 'test' &&
    !isValueRule(definition) &&
    !holdsAssets(kind)
  ) {
    warn(`The ${kind} ${name.text} is stored, and not run.`);
  }
}

function create(pending: PendingModel, { definition: written, ifExists, password }: Create, at: Span): string {
  const { kind, name } = written;
  const held = pending.model.find(kind, name.text);
  // A script may bring its own Administration module in place of the built-in one.
  const replaceable = held && ((isUntouched(held) && moduleOf(held) === 'Administration') || kind === 'navigation');
  if (held && (ifExists === 'skip' || (ifExists === 'fail' && kind === 'module'))) {
    return `Unchanged ${kind}: ${held.name.text} (already exists)`;
  }
  if (held && ifExists === 'fail' && !replaceable) {
    const message = `The ${kind} ${held.name.text} already exists. Write "create or modify" or "if not exists".`;
    throw new Problem('already-exists', name.at, message);
  }
  if (password !== undefined) pending.passwords.set(name.text, password);
  warnIfNotRun(pending, written);
  if (written.kind === 'regular expression') checkPattern(pending.problems, written);
  renameAnnotated(pending, written, at);
  const definition = 'children' in written ? withFragments(written, pending.model, at) : written;
  const current = pending.model.find(kind, name.text);
  const outcome = pending.put(mergeWithExisting(definition, current), at, 'left out');
  pending.runWaiting(definition);
  return `${current === held ? outcome : 'Modified'} ${kind}: ${pending.model.require(kind, name).name.text}`;
}

function drop(pending: PendingModel, { target, name, ifExists }: Drop): string {
  const { model } = pending;
  const element =
    model.find(target, name.text) ?? (target === 'entity' ? model.find('external entity', name.text) : undefined);
  if (!element)
    return ifExists ? `Unchanged ${target}: ${name.text} (does not exist)` : pending.skipMissing(target, name);
  pending.remove(element, name.at);
  const contents =
    target === 'module' ? [...model.elements()].filter((one) => moduleOf(one) === element.name.text) : [];
  for (const content of contents) pending.remove(content, name.at);
  // The associations from an entity are its members.
  for (const { kind, name: holder } of [element, ...contents]) {
    if (kind === 'entity') for (const held of model.associations('from', holder.text)) pending.remove(held, name.at);
  }
  return `Dropped ${target}: ${element.name.text}`;
}

function rename(pending: PendingModel, { target, name, to }: RenameStatement): string {
  // A module that holds only flows is no element yet.
  const hasFlows = target === 'module' && pending.flows.some((flow) => sameName(flow.split('.')[0] ?? '', name.text));
  if (hasFlows && !pending.model.find('module', name.text)) pending.put({ kind: 'module', name }, name.at);
  const element = pending.model.find(target, name.text);
  if (!element) return pending.skipMissing(target, name);
  return `Renamed ${target}: ${element.name.text} to ${renameElement(pending, element, to)}`;
}

/** Runs one statement on the pending model, and returns a line that says what it did. */
export function execute(pending: PendingModel, statement: Placed<WriteStatement>): string {
  switch (statement.kind) {
    case 'create':
      return create(pending, statement, statement.at);
    case 'drop':
      return drop(pending, statement);
    case 'rename':
      return rename(pending, statement);
    case 'move':
    case 'move-folder':
    case 'drop-folder':
      return moveToFolder(pending, statement);
    case 'grant':
    case 'revoke':
      return changeAccess(pending, statement);
    case 'document-access':
      return changeDocumentAccess(pending, statement);
    case 'data-step':
      return `Data step: ${statement.action.kind === 'update' ? `update ${statement.action.entity.text}` : `call microflow ${statement.action.name.text}`}`;
    case 'update-security':
      return 'Security is up to date';
    default:
      return alter(pending, statement);
  }
}
