import type { Diagnostic } from '../../common/diagnostic.js';
import { plural, sameName } from '../../common/text.js';
import type { Schema } from '../../core/index.js';
import type { Element } from '../../mdl/model/elements.js';
import type { Connection } from '../../storage/database.js';
import { raw, sql } from '../../storage/sql.js';
import type { Edit } from '../../workspace/documents.js';

const FAILS = 'will fail. Let them run first, or afterwards revert this change and retry them.';

/** A parameter with a new name in the place of one that has gone gets that one's value. */
function effectOfParameters(before: Element<'microflow'>, after: Element<'microflow'>): string | undefined {
  const lacks = ({ parameters }: Element<'microflow'>, name: string): boolean =>
    !parameters.some((one) => sameName(one.name.text, name));
  const renames: string[] = [];
  for (const [index, { name }] of after.parameters.entries()) {
    if (!lacks(before, name.text)) continue;
    const former = before.parameters[index]?.name.text;
    if (former === undefined || !lacks(after, former)) return `lack the new parameter $${name.text}, and ${FAILS}`;
    renames.push(`$${former} as $${name.text}`);
  }
  return renames.length > 0 ? `will pass ${renames.join(', ')}.` : undefined;
}

function effectOf({ document: { id, kind }, removed }: Edit, previous: Schema, next: Schema): string | undefined {
  if (!['microflow', 'java action', 'flow'].includes(kind)) return undefined;
  if (removed) return FAILS;
  const [before, after] = [previous, next].map(({ domain }) => domain.model.byId(id));
  if (before?.kind !== 'microflow' || after?.kind !== 'microflow') return undefined;
  return after.excluded && !before.excluded ? FAILS : effectOfParameters(before, after);
}

/** Warns of queued calls whose microflow or flow the edits drop, exclude or give other parameters. */
export async function warnOfWaitingJobs(
  tx: Connection,
  previous: Schema,
  next: Schema,
  edits: readonly Edit[],
): Promise<Diagnostic[]> {
  const effects = edits.flatMap((edit) => {
    const effect = effectOf(edit, previous, next);
    return effect ? { ...edit.document, effect } : [];
  });
  if (effects.length === 0) return [];
  const rows = await tx.query(sql`SELECT ${tx.dialect.fromJson(raw('payload'), ['id'], 'text')}, count(*) FROM sys_jobs
    WHERE state IN ('waiting', 'running', 'held') AND kind = 'call' GROUP BY 1`);
  const counts = new Map(rows.map(([id, count]) => [id, Number(count)]));
  return effects.flatMap(({ id, name, effect }) => {
    const count = counts.get(id);
    return count
      ? { severity: 'warning', code: 'waiting-jobs', message: `${plural(count, 'waiting job')} of ${name} ${effect}` }
      : [];
  });
}
