import type { Assets } from '../../common/assets.js';
import type { Diagnostic } from '../../common/diagnostic.js';
import { assertDefined, ModelwrightError } from '../../common/errors.js';
import { compareText, isObject, listSome } from '../../common/text.js';
import { withEdits } from '../../core/index.js';
import { builtInModel } from '../../mdl/built-ins.js';
import { refuseDataSteps } from '../../mdl/data-steps/check.js';
import { MDL_LANGUAGE } from '../../mdl/documents.js';
import { type Domain, domainOf } from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import { MODULE_CONTENT } from '../../mdl/model/kinds.js';
import { Model } from '../../mdl/model/model.js';
import { runtimeSettingsOf } from '../../mdl/model/settings.js';
import { adviceOn } from '../../mdl/plan/advice.js';
import { planChanges } from '../../mdl/plan/plan.js';
import { Script } from '../../mdl/script/script.js';
import { Source } from '../../mdl/source.js';
import { carryStepIds } from '../../mdl/workflows/step-ids.js';
import type { Session } from '../../records/index.js';
import { newDocumentId, storeWorkspaceZone } from '../../workspace/documents.js';
import type { Proposal } from '../../workspace/write-path.js';
import { carryOut, type ModelOutcome } from '../changes/carry-out.js';
import { editOf } from '../changes/edits.js';
import { otherLanguagesOf } from '../changes/languages.js';
import type { ChangeSession } from '../changes/model-writer.js';
import { storeAssets } from '../changes/store-assets.js';
import { type DocumentWrite, moverFor, toEdits } from '../changes/write-documents.js';
import type { Parts } from '../parts.js';
import { type MigratedValues, unmigratedValues } from '../promotion/migrated-values.js';
import { fromFileName } from './file-names.js';
import { ABOUT_EXTENSION, type Files, MDL_EXTENSION } from './to-files.js';

type Put = Extract<DocumentWrite, { put: unknown }>['put'];

/** Kinds that are not listed come last. */
const CREATION_ORDER: readonly string[] = ['module', 'module role', 'user role', 'fragment', ...MODULE_CONTENT];

const isMdl = (path: string): boolean => path.startsWith(`${MDL_LANGUAGE}/`) && path.endsWith(MDL_EXTENSION);

function scriptOf(files: Files): Script {
  const rank = (path: string): number => {
    const index = CREATION_ORDER.indexOf(fromFileName(path.split('/').at(-2) ?? ''));
    return index < 0 ? CREATION_ORDER.length : index;
  };
  const paths = [...files.keys()].filter(isMdl).sort((a, b) => rank(a) - rank(b) || compareText(a, b));
  return new Script(paths.map((file) => new Source(assertDefined(files.get(file), file), { file, lenient: true })));
}

/** Gives an element the ids, and so the data, of the workspace's element with the same name. */
function withIdsOf(current: Model, element: Element): Element {
  const namesake = current.find(element.kind, element.name.text);
  if (!namesake) return element;
  if (element.kind === 'workflow' && namesake.kind === 'workflow')
    return { ...element, id: namesake.id, memberIds: carryStepIds(element, [namesake], newDocumentId) };
  const memberIds = new Map([...element.memberIds].map(([key, id]) => [key, namesake.memberIds.get(key) ?? id]));
  return { ...element, id: namesake.id, memberIds };
}

function readAbout(path: string, text: string | undefined): Partial<Pick<Put, 'name' | 'memberIds'>> {
  try {
    const { name, memberIds = {} } = JSON.parse(text ?? '{}') as Record<string, unknown>;
    const isFit =
      (name === undefined || typeof name === 'string') &&
      isObject(memberIds) &&
      Object.values(memberIds).every((id) => typeof id === 'string');
    if (isFit) return { ...(name !== undefined && { name }), memberIds: memberIds as Record<string, string> };
  } catch {
    // Reported below, like any other wrong content.
  }
  throw new ModelwrightError('INVALID_FILE', `${path} must be JSON with at most a name and an object of memberIds.`);
}

async function otherDocumentsIn(parts: Parts, files: Files): Promise<{ puts: Put[]; strays: string[] }> {
  const candidates = [...files].flatMap(([path, text]) => {
    const [language = '', kind = '', ...rest] = path.split('/');
    const isOurs = Object.hasOwn(parts.languages, language) && rest.length === 1;
    return isMdl(path) || path.endsWith(ABOUT_EXTENSION)
      ? []
      : [{ path, text, language, kind: fromFileName(kind), isOurs }];
  });
  const languages = await otherLanguagesOf(
    parts,
    candidates.filter(({ isOurs }) => isOurs),
  );
  const [puts, strays]: [Put[], string[]] = [[], []];
  for (const { path, text, language, kind, isOurs } of candidates) {
    const extension = isOurs ? languages.get(language)?.extensionOf(kind) : undefined;
    if (extension === undefined || !path.endsWith(extension)) {
      strays.push(path);
      continue;
    }
    const stem = path.slice(0, path.length - extension.length);
    const name = fromFileName(stem.slice(stem.lastIndexOf('/') + 1));
    puts.push({ language, kind, name, text, ...readAbout(stem + ABOUT_EXTENSION, files.get(stem + ABOUT_EXTENSION)) });
  }
  return { puts, strays };
}

/** A workspace without a model takes the zone that the folder's model counted in. Any other keeps its own, and warns. */
async function followZone({ tx, schema }: Session, timeZone: string): Promise<Diagnostic[]> {
  if (timeZone === schema.workspaceZone) return [];
  if (schema.version === 0) {
    await storeWorkspaceZone(tx, timeZone);
    return [];
  }
  return [
    {
      severity: 'warning',
      code: 'misleading',
      message: `This model counted days in ${timeZone} where it was exported, and here it counts them in ${schema.workspaceZone}.`,
      hint: `To count alike everywhere, add to the model: alter settings runtime ( DefaultTimeZoneCode: '${timeZone}' );`,
    },
  ];
}

async function refuseUnmigrated(session: Session, next: Domain, migrated: readonly MigratedValues[]): Promise<void> {
  const missed = await unmigratedValues(session, next, migrated);
  if (missed.length === 0) return;
  const message = `The folder's workspace moved values before it dropped them, and a folder cannot do that here: ${listSome(missed)}.`;
  throw new ModelwrightError('MIGRATION_REFUSED', message, {
    hint: 'Nothing was changed. "modelwright promote CLONE" replays the changes with their data steps. Or first apply a script here that drops them, after a data step if they must move.',
  });
}

/**
 * Makes the workspace's documents those of an exported folder. Unlike a script, a file states a whole document: a grant
 * that it lacks is revoked, and a document that has no file is dropped. `timeZone` is the one that was stored with
 * the workspace that it came from, and `migrated` is what that one had moved before it dropped it.
 */
export async function proposeFiles(
  parts: Parts,
  session: ChangeSession,
  files: Files,
  timeZone = 'UTC',
  assets: Assets = new Map(),
  migrated: readonly MigratedValues[] = [],
): Promise<Proposal<ModelOutcome>> {
  const { domain, documents } = session.schema;
  const { puts, strays } = await otherDocumentsIn(parts, files);
  const flows = puts.flatMap(({ language, kind, name }) => (language === 'flow' && kind === 'flow' ? [name] : []));
  const script = scriptOf(files);
  const built = script.run(builtInModel(), { newId: newDocumentId, flows });
  refuseDataSteps(script, 'An exported folder holds documents, and no data steps. Apply this one as a script.');
  const asWritten = new Model();
  for (const element of built.model.elements()) asWritten.put(withIdsOf(domain.model, element));
  const mover = await moverFor(parts, session, puts);
  const model = mover.fromModel(domain.model, asWritten);
  const changes = planChanges(domain.model, model);
  await refuseUnmigrated(session, domainOf(model), migrated);

  const kept = new Set(puts.map((put) => documents.find(put)));
  const gone = documents.all().filter((document) => document.language !== MDL_LANGUAGE && !kept.has(document));
  const otherEdits = toEdits(
    documents,
    [...puts.map((put) => ({ put })), ...gone.map((remove) => ({ remove }))],
    mover,
  );
  const edits = [...changes.map(editOf), ...otherEdits];
  const dropped = edits.flatMap(({ document, removed }) => (removed ? [`${document.kind} ${document.name}`] : []));
  const skipped = strays.map(
    (file): Diagnostic => ({
      severity: 'warning',
      code: 'no-effect',
      file,
      message: 'This file is no document, and was passed over.',
    }),
  );
  return {
    edits,
    async carryOut(stored, change) {
      const { passwords, warnings } = built;
      const outcome = await carryOut(parts, session, {
        change,
        edits: stored,
        model: withEdits(domain.model, documents, stored),
        passwords,
        mover,
      });
      const ofZone = runtimeSettingsOf(model).timeZone ? [] : await followZone(session, timeZone);
      const ofAssets = await storeAssets(session.tx, stored, new Map([...assets, ...script.assets]));
      const risks = dropped.length > 0 ? [`drops what the folder does not hold: ${listSome(dropped)}`] : [];
      return {
        ...outcome,
        risks: [...(outcome.risks ?? []), ...risks],
        warnings: [...skipped, ...ofZone, ...warnings, ...ofAssets, ...adviceOn(changes), ...outcome.warnings],
      };
    },
  };
}
