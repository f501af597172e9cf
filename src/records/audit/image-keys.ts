import type { Schema } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Connection } from '../../storage/database.js';
import { raw, type Sql, sql } from '../../storage/sql.js';
import { literalPattern } from '../../storage/text-pattern.js';
import { entityNumber, imageKey } from './numbering.js';

interface Context {
  readonly tx: Connection;
  readonly schema: Schema;
}

/** A key as it is written in an image's JSON. Quotes inside values are escaped, so no value can match it. */
const asKey = (key: string): string => `"${key}":`;

/** The condition on an entry that the image in that column holds the member. */
export const imageHolds = ({ tx, schema }: Context, image: string, { id }: Member): Sql =>
  tx.dialect.matches(raw(image), literalPattern('contains', asKey(imageKey(schema, id)), false));

/** A member that moves within its hierarchy gets another id, so its key changes in the stored images. */
export async function followMove(context: Context, types: readonly Entity[], from: Member, to: Member): Promise<void> {
  const { tx, schema } = context;
  const text = (key: string): Sql => tx.dialect.param('text', asKey(key));
  const [oldKey, newKey] = [text(imageKey(schema, from.id)), text(imageKey(schema, to.id))];
  // What was parked under the new id is older than what moves.
  const moved = (image: string): Sql =>
    sql`${raw(image)} = replace(replace(${raw(image)}, ${newKey}, ${text(`earlier ${to.id}`)}), ${oldKey}, ${newKey})`;
  const holds = (image: string): Sql => imageHolds(context, image, from);
  const ofTypes = tx.dialect.isIn(
    raw('entity'),
    'long',
    types.map(({ id }) => entityNumber(schema, id)),
  );
  await tx.execute(sql`UPDATE sys_audit SET ${moved('before_image')}, ${moved('after_image')}
    WHERE ${ofTypes} AND (${holds('before_image')} OR ${holds('after_image')})`);
}
