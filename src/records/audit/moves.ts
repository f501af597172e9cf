import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Connection } from '../../storage/database.js';
import { raw, type Sql, sql } from '../../storage/sql.js';

/** As an image's JSON has it. Inside a value a quote is escaped, so only a key can match. */
const asKey = (key: string): string => `${JSON.stringify(key)}:`;

/** The condition on an entry that the image in that column holds the member. */
export const imageHolds = ({ dialect }: Connection, image: string, memberId: string): Sql =>
  sql`replace(${raw(image)}, ${dialect.param('text', asKey(memberId))}, '') <> ${raw(image)}`;

/** A member that moves within its hierarchy gets another id, and what the trail holds of it must move along. */
export async function followMove(tx: Connection, types: readonly Entity[], from: Member, to: Member): Promise<void> {
  const text = (key: string): Sql => tx.dialect.param('text', asKey(key));
  // What was parked under the new id is older than what moves.
  const moved = (image: string): Sql =>
    sql`${raw(image)} = replace(replace(${raw(image)}, ${text(to.id)}, ${text(`earlier ${to.id}`)}), ${text(from.id)}, ${text(to.id)})`;
  const holds = (image: string): Sql => imageHolds(tx, image, from.id);
  const ofTypes = tx.dialect.isIn(
    raw('entity_id'),
    'text',
    types.map(({ id }) => id),
  );
  await tx.execute(sql`UPDATE sys_audit SET ${moved('before_image')}, ${moved('after_image')}
    WHERE ${ofTypes} AND (${holds('before_image')} OR ${holds('after_image')})`);
}
