import { groupBy } from '../../common/collections.js';
import { sameName } from '../../common/text.js';
import { isInSystem } from '../../mdl/built-ins.js';
import { type Element, type ElementKind, isCodeAction, rolesOf } from '../../mdl/model/elements.js';
import { planChanges } from '../../mdl/plan/plan.js';
import type { Script } from '../../mdl/script/script.js';
import type { Span } from '../../mdl/source.js';
import { isWrite } from '../../mdl/syntax/statements.js';
import type { Feature } from '../capabilities.js';
import { DOCUMENT_TYPES, DOMAIN_MODEL, type Module, moduleName } from '../project.js';
import { losesAccess } from '../write/access-rules.js';
import { associationTasks } from '../write/associations.js';
import { entityTasks } from '../write/entities.js';
import { microflowTasks } from '../write/microflows.js';
import { navigationTask } from '../write/navigation.js';
import { pageTask } from '../write/pages.js';
import type { ChangeOf, PlanContext, StudioChange, Task } from '../write/task.js';
import { constantTasks, enumerationTasks, jsonStructureTask } from '../write/values.js';
import { workflowTasks } from '../write/workflows.js';
import { documentOf, statementTargets } from './script-scope.js';

const WRITTEN: readonly ElementKind[] = [
  'module',
  'entity',
  'association',
  'enumeration',
  'constant',
  'microflow',
  'page',
  'workflow',
  'navigation',
  'json structure',
];
/** The server is known to refuse these. */
const REFUSED: readonly ElementKind[] = [
  'nanoflow',
  'java action',
  'business event service',
  'import mapping',
  'export mapping',
];
const OURS: readonly ElementKind[] = ['flow access', 'stylesheet', 'test'];
const SECURITY: readonly ElementKind[] = ['module role', 'user role', 'demo user', 'security', 'settings'];

interface Sides {
  readonly before: Element | undefined;
  readonly after: Element | undefined;
  readonly element: Element;
}

const keyOf = (kind: string, name: string): string => `${kind} ${name.toLowerCase()}`;
const folderOf = (element: Element | undefined): string => (element && 'folder' in element && element.folder) || '';

/** Pairs each element's old and new state. A drop and a create of one name are one change, because we never rebuild. */
function sidesOfPlan({ before, after, need }: PlanContext, at: Span): Sides[] {
  const planned = planChanges(before.model, after.model).map(({ action, element }) => ({
    before: before.model.byId(element.id),
    after: action === 'Dropped' ? undefined : element,
    element,
  }));
  return [...groupBy(planned, ({ element }) => keyOf(element.kind, element.name.text)).values()].flatMap((same) => {
    const made = same.find((one) => one.after) ?? same[0];
    const namesake = made && before.model.find(made.element.kind, made.element.name.text);
    if (made?.before && namesake && namesake !== made.before) need('name-swaps', at, made.element.name.text);
    return made ? [{ ...made, before: made.before ?? same.find((one) => one.before)?.before }] : [];
  });
}

/** A page is read as an outline, which `alter page` may leave as it is: it can move a widget to the next column. */
function unseenChanges({ statements }: Script, { before, after }: PlanContext, planned: readonly Sides[]): Sides[] {
  const altered = statements.flatMap((one) =>
    one.kind === 'alter-page' ? (after.model.find(one.target, one.name.text) ?? []) : [],
  );
  return [...new Set(altered)]
    .filter((element) => !planned.some((one) => one.after === element))
    .map((element) => ({ before: before.model.byId(element.id), after: element, element }));
}

/** Returns the missing feature that prevents the whole change, if any. */
function obstacleTo(
  { before, after, element }: Sides,
  modules: readonly Module[],
  isStated: boolean,
): Feature | undefined {
  const { kind, name } = element;
  const module = moduleName(name.text);
  if (SECURITY.includes(kind)) return 'security';
  if (isInSystem(element) || modules.some((one) => one.fromMarketplace && sameName(one.name, module)))
    return 'marketplace';
  if (OURS.includes(kind) || (after && isCodeAction(after) && after.replacement)) return 'ours-only';
  const isInDomain = kind === 'entity' || kind === 'association';
  if (!after && Object.hasOwn(DOCUMENT_TYPES, kind)) return undefined;
  if (!after) return isInDomain ? undefined : 'other-drops';
  if (!WRITTEN.includes(kind)) return REFUSED.includes(kind) && !before ? 'refused-documents' : 'other-documents';
  // The folder of a page that is stated whole is left out, with a warning.
  const keepsFolder = kind !== 'page' || !isStated;
  if (
    before &&
    (isInDomain
      ? moduleName(before.name.text) !== module
      : before.name.text !== name.text || (keepsFolder && folderOf(before) !== folderOf(after)))
  ) {
    return 'move-documents';
  }
  const roles = (one: Element | undefined): string =>
    (one ? rolesOf(one) : [])
      .map(({ text }) => text)
      .sort()
      .join();
  if (roles(before) !== roles(after)) return 'document-access';
  return kind === 'module' && before ? 'other-documents' : undefined;
}

function changesOf(script: Script, planning: PlanContext, modules: readonly Module[]): StudioChange[] {
  const { need } = planning;
  const subjects = groupBy(statementTargets(script), ({ kind, name }) => keyOf(kind, name));
  const first = script.statements.find(isWrite);
  if (!first) return [];
  const renames = script.statements.some(
    (one) => one.kind === 'rename' || ('actions' in one && one.actions.some(({ kind }) => kind === 'rename-member')),
  );
  for (const one of script.statements) {
    if (one.kind === 'update-widgets') need('other-widgets', one.at, '"update widgets"');
    if (one.kind === 'move-folder' || one.kind === 'drop-folder')
      need('move-documents', one.at, `The folder ${one.path}`);
  }
  const planned = sidesOfPlan(planning, first.at);
  return [...planned, ...unseenChanges(script, planning, planned)].flatMap((sides) => {
    const { before, after, element } = sides;
    const { kind, name } = element;
    // A fragment is written where it is used.
    if (kind === 'fragment') return [];
    const own = [...new Set([before?.name.text ?? name.text, name.text])].flatMap(
      (one) => subjects.get(keyOf(kind, one)) ?? [],
    );
    // Studio Pro itself updates the users of a renamed element or a dropped member, and it already has all of System.
    if (before && after && own.length === 0 && (renames || kind === 'entity')) return [];
    const at = own[0]?.statement.at ?? (script.sources.includes(name.at.source) ? name.at : first.at);
    const obstacle = obstacleTo(
      sides,
      modules,
      own.some(({ statement }) => statement.kind === 'create'),
    );
    if (obstacle) need(obstacle, at, `The ${kind} ${name.text}`);
    const revoke = own.find(({ statement }) => statement.kind === 'revoke');
    if (revoke && before?.kind === 'entity' && after?.kind === 'entity' && losesAccess(planning.after, before, after))
      need('revoke', revoke.statement.at, name.text);
    const document = documentOf(kind, name.text);
    return document && !obstacle ? [{ ...sides, document, at, statements: own.map(({ statement }) => statement) }] : [];
  });
}

function moduleTask(change: StudioChange, { need }: PlanContext): Task {
  const { name } = change.document;
  need('modules', change.at, name);
  return { change, stage: 'modules', next: (live) => (live ? [] : [{ kind: 'module', what: `the module ${name}` }]) };
}

function dropTask(change: StudioChange, { need }: PlanContext): Task {
  const what = `the ${change.element.kind} ${change.document.name}`;
  need('drop-documents', change.at, change.document.name);
  return {
    change,
    stage: 'removed documents',
    next: (live) => (live ? [{ kind: 'delete', what: `the removal of ${what}` }] : []),
    erases: () => [what],
  };
}

/** Plans the tasks that take Studio Pro from the old model to the new one. What it cannot do is reported to `need`. */
export function planTasks(script: Script, planning: PlanContext, modules: readonly Module[]): Task[] {
  const all = changesOf(script, planning, modules);
  const dropped = all.filter(({ after, document }) => !after && document.type !== DOMAIN_MODEL);
  const changes = all.filter((one) => !dropped.includes(one));
  const ofKind = <Kind extends ElementKind>(kind: Kind): ChangeOf<Kind>[] =>
    changes.filter(({ element }) => element.kind === kind) as ChangeOf<Kind>[];
  const inModules = groupBy(ofKind('entity'), ({ before, document }) => `${!before} ${document.name}`);
  return [
    ...ofKind('module').map((change) => moduleTask(change, planning)),
    ...ofKind('enumeration').flatMap((change) => enumerationTasks(change, planning)),
    ...ofKind('constant').flatMap((change) => constantTasks(change, planning)),
    ...[...inModules.values()].flatMap((some) => some.flatMap((change, place) => entityTasks(change, planning, place))),
    ...ofKind('association').flatMap((change) => associationTasks(change, planning)),
    ...microflowTasks(ofKind('microflow'), planning),
    ...ofKind('json structure').map((change) => jsonStructureTask(change, planning)),
    ...ofKind('page').map((change) => pageTask(change, planning)),
    ...workflowTasks(ofKind('workflow'), planning),
    ...ofKind('navigation').map((change) => navigationTask(change, planning)),
    ...dropped.map((change) => dropTask(change, planning)),
  ];
}
