import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { propertyOf } from '../../mdl/pages/tree.js';
import { Problem } from '../../mdl/problems.js';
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

/** Warns where a change means something different in Mendix than in a workspace. */
export function warningsOn(change: StudioChange): Problem[] {
  const { after, at } = change;
  const gone = droppedData(change).join(', ');
  const hasNotes = after?.kind === 'enumeration' && after.values.some(({ documentation }) => documentation);
  const hasUrl = after?.kind === 'page' && propertyOf(after, 'Url');
  return [
    gone && `Mendix deletes the stored values of ${gone} when the app next runs.`,
    hasNotes && `Mendix keeps no documentation for the values of ${after.name.text}.`,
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
