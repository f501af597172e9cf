import { ModelwrightError } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import type { TableRow } from '../../common/results.js';
import { runInTurns } from '../../common/turns.js';
import type { Schema } from '../../core/index.js';
import { isUntouched } from '../../mdl/built-ins.js';
import { MDL_LANGUAGE, toDocument } from '../../mdl/documents.js';
import { MDL_LIMITS } from '../../mdl/limits.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { FlowSignature } from '../../mdl/pages/defaults/site.js';
import { mayNameDefaultPage } from '../../mdl/query/answer.js';
import type { Script, ScriptOptions, ScriptResult } from '../../mdl/script/script.js';
import { newDocumentId } from '../../workspace/documents.js';
import { search } from '../../workspace/search.js';
import { prepareSelect } from './select.js';

/** Searches the documents of every language, with the MDL elements as the script has left them so far. */
function searchRows(schema: Schema, { model }: Domain, words: string): TableRow[] {
  const pending = [...model.elements()].flatMap((element) => {
    const stored = schema.domain.model.byId(element.id) === element ? schema.documents.get(element.id) : undefined;
    return isUntouched(element) ? [] : (stored ?? toDocument(element));
  });
  const others = schema.documents.all().filter(({ language }) => language !== MDL_LANGUAGE);
  return search([...pending, ...others], { query: words })
    .slice(0, MDL_LIMITS.searchHits)
    .map(({ item, snippets }) => {
      const [best] = snippets();
      return { Kind: item.kind, Name: item.name, Line: best?.line ?? null, Match: best?.text ?? null };
    });
}

export interface RunScriptOptions
  extends Pick<ScriptOptions, 'queriesOnly' | 'forMendix' | 'flows' | 'withoutCredentials'> {
  flowSignatures?(): Promise<readonly FlowSignature[]>;
}

/** Runs a script on a workspace's model, with answers to its `search` and `select`. It stores nothing. */
export async function runScript(
  schema: Schema,
  script: Script,
  { flowSignatures, ...options }: RunScriptOptions = {},
): Promise<ScriptResult> {
  const wantsPages = script.statements.some(({ kind }) => kind === 'describe-default-pages');
  if (wantsPages && script.writes)
    throw new ModelwrightError('INVALID_ARGUMENT', '"describe default pages" stands in a script that changes nothing.');
  const wantsPage =
    !script.writes &&
    script.statements.some((one) => one.kind === 'describe' && mayNameDefaultPage(schema.domain, one));
  const pages = wantsPages || wantsPage ? await import('../../mdl/pages/defaults/default-pages.js') : undefined;
  const signatures = (pages && (await flowSignatures?.())) || [];
  // Running a script does no I/O, so each select's rows are filled in afterwards.
  const selects: { rows: TableRow[]; run: () => Promise<TableRow[]> }[] = [];
  const steps = script.steps(schema.domain.model, {
    newId: newDocumentId,
    ...options,
    workspaceZone: schema.workspaceZone,
    defaultPages: pages && ((domain) => pages.printDefaultPages(domain, signatures)),
    defaultPage: pages && ((domain, name) => pages.printDefaultPage(domain, signatures, name)),
    search: (domain, words) => searchRows(schema, domain, words),
    select: (domain, query) => {
      if (selects.length === MDL_LIMITS.selectsPerScript)
        throw overLimit('The script has too many selects', selects.length);
      const rows: TableRow[] = [];
      selects.push({ rows, run: prepareSelect(domain, query) });
      return rows;
    },
  });
  const result = await runInTurns(steps);
  for (const { rows, run } of selects) rows.push(...(await run()));
  return result;
}
