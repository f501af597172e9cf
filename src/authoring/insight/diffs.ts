import { groupBy } from '../../common/collections.js';
import { compareText, sameName } from '../../common/text.js';
import { builtInModel } from '../../mdl/built-ins.js';
import { MDL_LANGUAGE, toDocument } from '../../mdl/documents.js';
import type { Connection } from '../../storage/database.js';
import { unifiedDiff } from '../../workspace/diff.js';
import type { Document, DocumentKey } from '../../workspace/documents.js';
import { type Difference, differencesBetween } from '../../workspace/history.js';
import { listStages, type StoredStep } from '../../workspace/stages.js';
import { otherLanguagesOf } from '../changes/languages.js';
import type { Parts } from '../parts.js';

export interface DocumentDiff extends DocumentKey {
  readonly action: 'created' | 'modified' | 'dropped';
  readonly renamedFrom?: string;
  /** The hunks of a unified diff. */
  readonly diff: string;
}

const STEP_KIND = 'data step';
const isStep = ({ document }: { document: Document }): boolean => document.kind === STEP_KIND;

/** A built-in has no document until a script changes it. */
export function orBuiltIn(document: Document | undefined, { id, language }: Document): Document | undefined {
  const builtIn = !document && language === MDL_LANGUAGE ? builtInModel().byId(id) : undefined;
  return builtIn ? toDocument(builtIn) : document;
}

/** A diff shows a data step like a document that its change adds, or removes if it takes the step back. */
export function stepDifference({ text, isUndone }: StoredStep, change: number, index: number): Difference {
  const name = `(change ${change}, step ${index + 1})`;
  const document = { id: name, language: MDL_LANGUAGE, kind: STEP_KIND, name, text: `${text};`, memberIds: {} };
  return isUndone ? { before: document } : { after: document };
}

/** Each diff is worked out when it is asked for, because a reply holds only some of them. */
export async function diffsOf(
  parts: Parts,
  differences: readonly Difference[],
  name?: string,
): Promise<(() => DocumentDiff)[]> {
  const languages = await otherLanguagesOf(
    parts,
    differences.flatMap(({ before, after }) => after ?? before ?? []),
  );
  return differences
    .flatMap(({ before, after }) => {
      const document = after ?? before;
      return document ? [{ document, before: orBuiltIn(before, document), after: orBuiltIn(after, document) }] : [];
    })
    .filter(({ before, after }) => before?.text !== after?.text || before?.name !== after?.name)
    .filter(({ before, after }) => name === undefined || [before, after].some((one) => one && sameName(one.name, name)))
    .sort(
      (a, b) =>
        Number(isStep(a)) - Number(isStep(b)) || (isStep(a) ? 0 : compareText(a.document.name, b.document.name)),
    )
    .map(({ document: { language, kind, name }, before, after }) => () => ({
      language,
      kind,
      name,
      action: before && after ? 'modified' : after ? 'created' : 'dropped',
      ...(before && before.name !== name && { renamedFrom: before.name }),
      diff: languages.get(language)?.diff?.(before, after) ?? unifiedDiff(before?.text ?? '', after?.text ?? ''),
    }));
}

export async function diffsBetween(
  parts: Parts,
  tx: Connection,
  from: number,
  to: number,
  name?: string,
): Promise<(() => DocumentDiff)[]> {
  const steps = [...groupBy(await listStages(tx, from, to), ({ change }) => change)].flatMap(([change, stages]) =>
    stages.flatMap(({ step }) => step ?? []).map((step, index) => stepDifference(step, change, index)),
  );
  return diffsOf(parts, [...(await differencesBetween(tx, from, to)), ...steps], name);
}
