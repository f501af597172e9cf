import { basename, dirname } from 'node:path';
import type { ApplyOptions } from '../authoring/index.js';
import { proposeScript, type ScriptOutcome, type UnsupportedReport, unsupportedIn } from '../authoring/index.js';
import type { Diagnostic } from '../common/diagnostic.js';
import { WEEKDAYS } from '../common/locales.js';
import { listSome } from '../common/text.js';
import type { Caller, Schema } from '../core/index.js';
import { isBuiltIn, isInSystem } from '../mdl/built-ins.js';
import { type Element, moduleOf, rolesOf } from '../mdl/model/elements.js';
import { GRANT_VERBS, isGuardedKind } from '../mdl/model/kinds.js';
import type { Model } from '../mdl/model/model.js';
import { runtimeSettingsOf } from '../mdl/model/settings.js';
import { Script } from '../mdl/script/script.js';
import { Source } from '../mdl/source.js';
import { startSession } from '../records/index.js';
import type { Runtime } from '../runtime/index.js';
import type { Connection } from '../storage/database.js';
import { storeAsset } from '../workspace/assets.js';
import { readNotes, writeNote } from '../workspace/notes.js';
import type { ChangeResult } from '../workspace/write-path.js';
import { projectTexts } from './decode/project-texts.js';
import { impliedRules } from './implied-rules.js';
import { damageOf, ProjectFile, unreadDocuments, unreadSettings } from './project-file.js';
import { leftOutWarning, readModel } from './read-model.js';
import { readTheme } from './theme/read-theme.js';

const IMPORTED_NOTE = 'mendix imported';

const keyOf = ({ kind, name }: Element): string => `${kind} ${name.text.toLowerCase()}`;

/** Records and returns the keys of the elements that this or an earlier import brought. All others were made here. */
async function noteImported(tx: Connection, project: Model): Promise<Set<string>> {
  const earlier = (await readNotes(tx, IMPORTED_NOTE)).get(IMPORTED_NOTE)?.split('\n') ?? [];
  const keys = new Set([...earlier, ...[...project.elements()].map(keyOf)]);
  await writeNote(tx, IMPORTED_NOTE, [...keys].join('\n'));
  return keys;
}

/** The workspace's elements in the modules that the project has. */
function inModulesOf(project: Model, workspace: Model): Element[] {
  return [...workspace.elements()].filter((one) => !isInSystem(one) && project.find('module', moduleOf(one) ?? ''));
}

/** Revokes the earlier grants. Grants only add, so a right that the project has since removed would otherwise stay. */
function revokes(project: Model, imported: readonly Element[]): string[] {
  return imported.flatMap((element) => {
    const { kind, name } = element;
    const holders = element.kind === 'entity' ? element.rules.map(({ role }) => role) : rolesOf(element);
    const roles = new Set(holders.map(({ text }) => text).filter((role) => project.find('module role', role)));
    const right = isGuardedKind(kind) ? GRANT_VERBS[kind] : 'all';
    return roles.size > 0 ? `revoke ${right} on ${kind} ${name.text} from ${[...roles].join(', ')};` : [];
  });
}

/** Warns of elements that the project lacks. They are not dropped, because they may have been added here. */
function extraElements(project: Model, workspace: Model): Diagnostic[] {
  const extra = [...inModulesOf(project, workspace), ...workspace.all('user role'), ...workspace.all('demo user')]
    .filter((one) => !isBuiltIn(one) && !project.find(one.kind, one.name.text))
    .map(({ kind, name }) => `${kind} ${name.text}`);
  return extra.length > 0 ? [leftOutWarning(`Not in the project, and kept: ${listSome(extra)}.`)] : [];
}

/** Says which of the settings that change results now hold. */
function describeSettings(project: Model, { calendar, settings }: Schema): string {
  const { guestRole, level = 'production' } = project.find('security', 'app') ?? {};
  const isOwnZone = runtimeSettingsOf(project).timeZone !== undefined;
  const parts = [
    `time zone ${calendar.timeZone}${isOwnZone ? '' : " (this workspace's, as the project names none)"}`,
    settings.locale && `language ${settings.locale.replaceAll('-', '_')}`,
    `weeks from ${WEEKDAYS[calendar.firstDayOfWeek - 1]}`,
    `rounding ${settings.roundingMode}`,
    guestRole && `guest role ${guestRole.text}`,
    level !== 'production' && `security level ${level} (access rules hold all the same)`,
  ];
  return `Settings: ${parts.filter(Boolean).join(', ')}`;
}

/** Imports everything in a project that can run here, as one change. The warnings name the rest. */
export async function importProject(
  runtime: Runtime,
  caller: Caller,
  path: string,
  options: ApplyOptions,
): Promise<ChangeResult<ScriptOutcome> & { readonly unsupported?: UnsupportedReport }> {
  const project = new ProjectFile(path).read();
  const marketplace = project.modules.flatMap(({ name, fromMarketplace }) => (fromMarketplace ? name : []));
  const theme = await readTheme(dirname(path), marketplace);
  const assets = new Map(theme.assets);
  const { model, sources, notes } = readModel(projectTexts(project, { toRun: true, assets }), { checked: true });
  const message = options.message ?? `Import ${basename(path)}`;
  let kept: Diagnostic[] = [];
  let paused: Diagnostic[] = [];
  let settings = '';
  let unsupported: UnsupportedReport | undefined;
  const applied = await runtime.change(caller, { ...options, message }, async (session) => {
    const workspace = session.schema.domain.model;
    kept = extraElements(model, workspace);
    const keys = await noteImported(session.tx, model);
    const imported = inModulesOf(model, workspace).filter((one) => keys.has(keyOf(one)));
    const stored = (text: string): Source => new Source(text, { dialect: 1, stored: true });
    for (const [name, bytes] of assets) await storeAsset(session.tx, name, bytes);
    const after = [impliedRules(model), theme.mdl].map(stored);
    const script = new Script([stored(revokes(model, imported).join('\n')), ...sources, ...after]);
    return proposeScript(runtime.parts, session, script, async (next) => {
      const { pauseImported, scheduleNotices } = await import('../jobs/schedules/manage.js');
      const inNext = startSession(session.tx, next, caller, session.now);
      await pauseImported(inNext, session.schema);
      paused = (await scheduleNotices(inNext)).map(leftOutWarning);
      settings = describeSettings(model, next);
      unsupported = await unsupportedIn(runtime.parts, next);
    });
  });
  const output = applied.output.filter((line) => typeof line !== 'string' || !line.startsWith('Revoked '));
  const summary = applied.summary.length > 0 ? [...applied.summary, settings] : [];
  // The report of what does not run has these, in fewer lines.
  const warnings = applied.warnings.filter(({ code }) => code !== 'not-run');
  const lacking = [
    ...damageOf(project),
    ...notes,
    ...theme.notes,
    ...unreadDocuments(project),
    ...unreadSettings(project),
    ...kept,
    ...paused,
  ];
  return { ...applied, summary, output, unsupported, warnings: [...lacking, ...warnings] };
}
