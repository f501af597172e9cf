import type { ElementKind } from '../../mdl/model/elements.js';
import type { Script } from '../../mdl/script/script.js';
import { isWrite, type Statement } from '../../mdl/syntax/statements.js';
import { DOCUMENT_TYPES, DOMAIN_MODEL, moduleName, NAVIGATION, type UnitName } from '../project.js';

/** The element that a writing statement changes. */
export interface StatementTarget {
  readonly kind: ElementKind;
  readonly name: string;
  readonly statement: Statement;
}

/** What must be read from Studio Pro to run a script. */
export interface ReadScope {
  /** The documents that the script may write. */
  readonly documents: readonly UnitName[];
  /** Everything else in the script that looks like `Module.Name`. */
  readonly names: readonly string[];
  /** The document types that it lists, in one module or in all. */
  readonly listings: readonly { readonly type: string; readonly module?: string }[];
  /** Module roles that it grants to. */
  readonly roles: readonly string[];
}

const ALL_TYPES = [DOMAIN_MODEL, NAVIGATION.type, ...Object.values(DOCUMENT_TYPES)];

export const WHOLE_PROJECT: ReadScope = {
  documents: [],
  names: [],
  listings: ALL_TYPES.map((type) => ({ type })),
  roles: [],
};

const documentTypeOf = (kind: string): string | undefined =>
  ['module', 'entity', 'association'].includes(kind)
    ? DOMAIN_MODEL
    : Object.entries(DOCUMENT_TYPES).find(([one]) => one === kind)?.[1];

/** Returns the document that holds an element, or undefined if the server does not show it. */
export function documentOf(kind: ElementKind, name: string): UnitName | undefined {
  if (kind === 'navigation') return NAVIGATION;
  const type = documentTypeOf(kind);
  return type === undefined ? undefined : { type, name: type === DOMAIN_MODEL ? moduleName(name) : name };
}

function statementTarget(statement: Statement): [ElementKind, string] | undefined {
  switch (statement.kind) {
    case 'create':
      return [statement.definition.kind, statement.definition.name.text];
    case 'grant':
    case 'revoke':
      return ['entity', statement.entity.text];
    case 'alter-entity':
      return ['entity', statement.name.text];
    case 'alter-enumeration':
      return ['enumeration', statement.name.text];
    case 'alter-association':
      return ['association', statement.name.text];
    case 'alter-workflow':
      return ['workflow', statement.name.text];
    default:
      return isWrite(statement) && 'target' in statement ? [statement.target, statement.name.text] : undefined;
  }
}

export const statementTargets = ({ statements }: Script): StatementTarget[] =>
  statements.flatMap((statement) => {
    const [kind, name] = statementTarget(statement) ?? [];
    return kind && name ? [{ kind, name, statement }] : [];
  });

export const namesIn = (text: string): string[] => [
  ...new Set(text.replace(/["`]/g, '').match(/\b[A-Za-z_]\w*\.[A-Za-z_]\w*/g)),
];

function listingsOf(statement: Statement): ReadScope['listings'] {
  if (isWrite(statement) || statement.kind === 'session' || statement.kind === 'show-access') return [];
  if (statement.kind === 'describe') {
    const module = statement.name.text;
    if (statement.target === 'navigation') return [NAVIGATION];
    return module.includes('.') ? [] : ALL_TYPES.map((type) => ({ type, module }));
  }
  const module = 'module' in statement ? statement.module?.text : undefined;
  const listed =
    statement.kind === 'show' && statement.listing !== 'module' ? documentTypeOf(statement.listing) : undefined;
  return (listed ? [listed] : ALL_TYPES).map((type) => ({ type, module }));
}

export function scopeOf(script: Script): ReadScope {
  const { statements, sources } = script;
  const subjects = statementTargets(script);
  const roles = statements.flatMap((one) => (one.kind === 'grant' ? one.roles.map(({ text }) => text) : []));
  const placed = new Set([...roles, ...subjects.map(({ name }) => name)]);
  return {
    documents: subjects.flatMap(({ kind, name }) => documentOf(kind, name) ?? []),
    names: sources.flatMap(({ text }) => namesIn(text)).filter((name) => !placed.has(name)),
    listings: statements.flatMap(listingsOf),
    roles,
  };
}
