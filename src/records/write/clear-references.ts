import { chunks, groupBy } from '../../common/collections.js';
import { shareLoop } from '../../common/turns.js';
import { FROM_COLUMN, isAnyId, TO_COLUMN } from '../../core/index.js';
import type { AssociationMember } from '../../mdl/model/domain.js';
import { raw, type Sql, sql } from '../../storage/sql.js';
import { audit, type Entry } from '../audit/entries.js';
import type { Image } from '../audit/images.js';
import type { Records } from '../logic.js';
import type { Session } from '../session.js';
import { type Dependent, dependentsOf, type MemberTest } from './dependents.js';
import { raiseVersions } from './versions.js';

/** Up to this many links are audited together, with one entry for each record. */
const LINKS_PER_AUDIT = 1000;

function clearedEntries(dependents: readonly Dependent[]): Entry[] {
  return [...groupBy(dependents, ({ id }) => id)].map(([recordId, own]) => {
    const [before, after]: [Image, Image] = [{}, {}];
    for (const [{ id, kind }, links] of groupBy(own, ({ member }) => member)) {
      const targets = links.map(({ target }) => target);
      [before[id], after[id]] = kind === 'set' ? [targets, []] : [targets.join(), null];
    }
    return { op: 'update', entityId: own[0]?.type.id ?? '', recordId, before, after };
  });
}

async function unlink({ schema, tx }: Session, member: AssociationMember, links: readonly Dependent[]): Promise<void> {
  const isOneOf = (column: string, end: 'id' | 'target'): Sql =>
    isAnyId(tx.dialect, raw(column), [...new Set(links.map((link) => link[end]))]);
  await tx.execute(
    member.kind === 'set'
      ? sql`DELETE FROM ${schema.links(member)} WHERE ${isOneOf(FROM_COLUMN, 'id')} AND ${isOneOf(TO_COLUMN, 'target')}`
      : sql`UPDATE ${schema.table(member.declaredIn)} SET ${schema.column(member)} = NULL WHERE ${isOneOf('id', 'id')}`,
  );
}

/**
 * Clears what other records hold of these, which the audit trail shows as updates. The foreign keys would clear it too,
 * but all in one statement.
 */
export async function clearReferences(session: Session, targets: Records, isCleared?: MemberTest): Promise<void> {
  let cleared: Dependent[] = [];
  const record = async (): Promise<void> => {
    await raiseVersions(session, cleared);
    await audit(session, clearedEntries(cleared));
    cleared = [];
  };
  for await (const page of dependentsOf(session, targets, isCleared)) {
    for (const holders of chunks([...groupBy(page, ({ id }) => id).values()], LINKS_PER_AUDIT)) {
      await shareLoop();
      const links = holders.flat();
      await unlink(session, page[0].member, links);
      cleared = cleared.concat(links);
      if (cleared.length >= LINKS_PER_AUDIT) await record();
    }
  }
  if (cleared.length > 0) await record();
}
