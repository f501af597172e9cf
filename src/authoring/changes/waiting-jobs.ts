import type { Diagnostic } from '../../common/diagnostic.js';
import { plural, sameName } from '../../common/text.js';
import type { Schema } from '../../core/index.js';
import type { ValueType } from '../../mdl/microflow/bound.js';
import { lookUpType } from '../../mdl/microflow/context.js';
import { describeType, fits } from '../../mdl/microflow/types.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import type { Connection } from '../../storage/database.js';
import { raw, sql } from '../../storage/sql.js';
import type { Edit } from '../../workspace/documents.js';

const FAILS = 'will fail. Let them run first, or afterwards revert this change and retry them.';

type Microflow = Element<'microflow'>;
type Parameter = Microflow['parameters'][number];

/** The type that a parameter had, with its entity as that is now. */
function formerType(previous: Domain, next: Domain, { type }: Parameter): ValueType {
  const former = lookUpType(previous, type);
  const entity = 'entity' in former && next.model.byId(former.entity.id);
  return entity && entity.kind === 'entity' ? { ...former, entity } : former;
}

/** A parameter with a new name in the place of one that has gone gets that one's value. */
function effectOfParameters(previous: Domain, before: Microflow, next: Domain, after: Microflow): string | undefined {
  const namesake = ({ parameters }: Microflow, { name }: Parameter): Parameter | undefined =>
    parameters.find((one) => sameName(one.name.text, name.text));
  const renames: string[] = [];
  for (const [index, parameter] of after.parameters.entries()) {
    const [name, kept] = [parameter.name.text, namesake(before, parameter)];
    const former = kept ?? before.parameters[index];
    if (!former || (!kept && namesake(after, former))) return `lack the new parameter $${name}, and ${FAILS}`;
    const [was, is] = [formerType(previous, next, former), lookUpType(next, parameter.type)];
    if (!fits(next, is, was))
      return `hold ${describeType(was)} for $${name}, which is now ${describeType(is)}. Those that do not fit ${FAILS}`;
    if (!kept) renames.push(`$${former.name.text} as $${name}`);
  }
  return renames.length > 0 ? `will pass ${renames.join(', ')}.` : undefined;
}

function effectOf({ document: { id, kind }, removed }: Edit, previous: Schema, next: Schema): string | undefined {
  if (!['microflow', 'java action', 'flow'].includes(kind)) return undefined;
  if (removed) return FAILS;
  const [before, after] = [previous, next].map(({ domain }) => domain.model.byId(id));
  if (before?.kind !== 'microflow' || after?.kind !== 'microflow') return undefined;
  return after.excluded && !before.excluded ? FAILS : effectOfParameters(previous.domain, before, next.domain, after);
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
