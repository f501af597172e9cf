import { isUntouched } from '../built-ins.js';
import { type Definition, type Element, moduleOf } from '../model/elements.js';
import { Problem } from '../problems.js';
import type { Span } from '../source.js';
import type { Create, Drop, Query, Statement } from '../syntax/statements.js';
import { alter } from './alter.js';
import type { Draft } from './draft.js';
import { changeAccess, runWaitingAccess } from './grants.js';

/** A definition states the whole element, apart from what other statements set: rules, place and folder. */
function keepingTheRest(definition: Definition, held: Element | undefined): Definition {
  if (definition.kind === 'entity' && held?.kind === 'entity') {
    return { ...definition, rules: held.rules, position: definition.position ?? held.position };
  }
  if ((definition.kind === 'enumeration' || definition.kind === 'constant') && held?.kind === definition.kind) {
    return { ...definition, folder: definition.folder ?? held.folder };
  }
  return definition;
}

function create(draft: Draft, { definition, ifExists, password }: Create, at: Span): string {
  const { kind, name } = definition;
  const held = draft.model.find(kind, name.text);
  // A script may bring its own Administration module in place of the built-in one.
  const replaceable = held && isUntouched(held) && moduleOf(held) === 'Administration';
  if (held && (ifExists === 'skip' || (ifExists === 'fail' && kind === 'module'))) {
    return `Unchanged ${kind}: ${held.name.text} (already exists)`;
  }
  if (held && ifExists === 'fail' && !replaceable) {
    const message = `The ${kind} ${held.name.text} already exists. Write "create or modify" or "if not exists".`;
    throw new Problem('already-exists', name.at, message);
  }
  if (password !== undefined) draft.passwords.set(name.text, password);
  const outcome = draft.put(keepingTheRest(definition, held), at, 'left out');
  if (kind === 'entity') runWaitingAccess(draft, name.text);
  return `${outcome} ${kind}: ${draft.model.require(kind, name).name.text}`;
}

function drop(draft: Draft, { target, name, ifExists }: Drop): string {
  if (ifExists && !draft.model.find(target, name.text)) return `Unchanged ${target}: ${name.text} (does not exist)`;
  const element = draft.model.require(target, name);
  draft.remove(element, name.at);
  if (target === 'module') {
    const contents = [...draft.model.elements()].filter((one) => moduleOf(one) === element.name.text);
    for (const content of contents) draft.remove(content, name.at);
  }
  return `Dropped ${target}: ${element.name.text}`;
}

/** Runs one statement on the draft, and says in a line what it did. */
export function execute(draft: Draft, statement: Exclude<Statement, Query>): string {
  switch (statement.kind) {
    case 'create':
      return create(draft, statement, statement.at);
    case 'drop':
      return drop(draft, statement);
    case 'grant':
    case 'revoke':
      return changeAccess(draft, statement);
    case 'update-security':
      return 'Security is up to date';
    default:
      return alter(draft, statement);
  }
}
