import { ModelwrightError } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { type Connection, queryColumn, queryNumber } from '../../storage/database.js';
import { type Sql, sql } from '../../storage/sql.js';
import type { Schema } from '../schema/schema.js';

export const SAMPLE_IDS = 5;

/** What the steps of one migration share. The next schema's layout is filled in as they run. */
export class Migration {
  readonly losses: string[] = [];
  readonly #refusals: string[] = [];

  constructor(
    readonly tx: Connection,
    readonly previous: Schema,
    readonly next: Schema,
  ) {}

  get change(): number {
    return this.next.version;
  }

  get isRefused(): boolean {
    return this.#refusals.length > 0;
  }

  refuse(reason: string, count: number, sampleIds: readonly string[]): void {
    const more = count > sampleIds.length ? ', …' : '';
    this.#refusals.push(`${reason}: ${plural(count, 'record')} (id ${sampleIds.join(', ')}${more})`);
  }

  /** `ids` selects the `id` of each record that is in the way. */
  async refuseIfAny(reason: string, ids: Sql): Promise<void> {
    const count = await queryNumber(this.tx, sql`SELECT count(*) FROM (${ids}) found`);
    if (count === 0) return;
    this.refuse(
      reason,
      count,
      await queryColumn(this.tx, sql`SELECT id FROM (${ids}) found ORDER BY id LIMIT ${SAMPLE_IDS}`),
    );
  }

  throwIfRefused(): void {
    if (!this.isRefused) return;
    throw new ModelwrightError('MIGRATION_REFUSED', `Stored records are in the way. ${this.#refusals.join('. ')}.`, {
      hint: 'Nothing was changed. Correct or delete those records, then apply the script again.',
    });
  }
}
