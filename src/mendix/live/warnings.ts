import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { type Element, folderOf } from '../../mdl/model/elements.js';
import { readNavigation } from '../../mdl/pages/navigation.js';
import { propertyOf } from '../../mdl/pages/tree.js';
import { Problem } from '../../mdl/problems.js';
import { clauseOf, NOTE_KEY, stepsIn } from '../../mdl/workflows/tree.js';
import type { MendixProject } from '../project.js';
import type { StudioChange } from '../write/task.js';
import { namesIn } from './script-scope.js';

/** Lists the entities, attributes and associations whose stored values the change deletes. */
export function droppedData({ before, after }: StudioChange): string[] {
  if (before?.kind !== 'entity' && before?.kind !== 'association') return [];
  if (!after) return [before.name.text];
  const keptIds = new Set(after.memberIds.values());
  const isGone = (key: string): boolean => !after.memberIds.has(key) && !keptIds.has(before.memberIds.get(key) ?? '');
  const attributes = before.kind === 'entity' ? before.attributes : [];
  return attributes
    .filter(({ name }) => isGone(name.text.toLowerCase()))
    .map(({ name }) => `${before.name.text}.${name.text}`);
}

function keptInProfile(before: Element<'navigation'>, after: Element<'navigation'>): string[] {
  const [was, now] = [before, after].map(({ body }) => {
    const { title, homes } = readNavigation(body);
    const pages = homes.map(
      ({ kind, role }) => `the ${kind.replace(/^home.*/, 'home')}${role ? ` for ${role.text}` : ''}`,
    );
    return [...(title ? ['the title'] : []), ...pages];
  });
  const keepsMenu = readNavigation(before.body).menu.length > 0 && !readNavigation(after.body).hasMenu;
  return [...new Set(was), ...(keepsMenu ? ['the menu'] : [])].filter((one) => !now?.includes(one));
}

function notesOf(workflow: Element<'workflow'>): number {
  const notes = stepsIn(workflow).filter(
    (step) =>
      step.kind === 'annotation' ||
      clauseOf(step, NOTE_KEY) ||
      (clauseOf(step, 'description') && !step.kind.endsWith('user task')),
  );
  return notes.length + Number(clauseOf(workflow, 'annotation') !== undefined);
}

/** Warns where a change means something different in Mendix than in a workspace, even if nothing of it is written. */
export function warningsOn(change: StudioChange, isPending: boolean): Problem[] {
  const { before, after, at } = change;
  const gone = droppedData(change).join(', ');
  const hasNotes = after?.kind === 'enumeration' && after.values.some(({ documentation }) => documentation);
  const hasFolder = after?.kind === 'page' && after.folder && after.folder !== (before && folderOf(before));
  const hasUrl = after?.kind === 'page' && propertyOf(after, 'Url');
  const wasPage = before?.kind === 'page' ? before : undefined;
  const isAnnotated =
    after?.kind === 'page' &&
    ((after.documentation && after.documentation !== wasPage?.documentation) || (after.excluded && !wasPage?.excluded));
  const kept = after?.kind === 'navigation' && before?.kind === 'navigation' ? keptInProfile(before, after) : [];
  return [
    kept.length > 0 && `Studio Pro keeps what the script leaves out of the navigation: ${kept.join(', ')}.`,
    after?.kind === 'workflow' &&
      notesOf(after) > (before?.kind === 'workflow' ? notesOf(before) : 0) &&
      `The annotations of ${after.name.text}, and the descriptions of steps that are no tasks, are left out.`,
    isPending && gone && `Mendix deletes the stored values of ${gone} when the app next runs.`,
    hasNotes && `Mendix keeps no documentation for the values of ${after.name.text}.`,
    hasFolder && `Studio Pro's server takes no folder for a page. Move ${after.name.text} there by hand.`,
    isAnnotated && `Studio Pro's server cannot document or exclude a page. Do that for ${after.name.text} by hand.`,
    hasUrl && `Studio Pro's server takes no URL for a page. Set that of ${after.name.text} by hand.`,
  ].flatMap((message) => (message ? new Problem('misleading', at, message) : []));
}

/** Whether a warning applies to Mendix. "Not run" does not, nor does an unknown name of a document that we skip. */
export function concernsMendix({ code, message }: Diagnostic, { units }: MendixProject): boolean {
  const [name] = code === 'unknown-name' ? namesIn(message) : [];
  return code !== 'not-run' && !(name && units.some((unit) => unit.name === name));
}

/**
 * Turns unknown names into errors. A workspace only warns of them in what it does not run, but Mendix runs everything.
 */
export function requireKnownNames(warnings: readonly Diagnostic[]): void {
  const unknown = warnings.filter(({ message }) =>
    /^Unknown (entity|microflow|page|workflow) (?!System\.)/.test(message),
  );
  if (unknown.length === 0) return;
  throw new ModelwrightError(
    'INVALID_SCRIPT',
    `The script has ${plural(unknown.length, 'error')}. Nothing was changed.`,
    {
      diagnostics: unknown.map((one) => ({ ...one, severity: 'error' })),
    },
  );
}
