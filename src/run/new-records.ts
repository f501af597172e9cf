import type { RecordWrite, Session } from '../records/index.js';
import { newRecordIds, writeRecords } from '../records/index.js';
import type { RunTransaction } from './transaction.js';

const MAX_SPARE_IDS = 256;

/**
 * Batches the ids and inserts of new records, so that committing them one by one costs about as much as all at once.
 */
export class NewRecords {
  readonly #session: Session;
  readonly #tx: RunTransaction;
  readonly #waiting: RecordWrite[] = [];
  #spareIds: string[] = [];
  #taken = 0;

  constructor(session: Session, tx: RunTransaction) {
    this.#session = session;
    this.#tx = tx;
  }

  /** Reserves more spare ids the more the run has taken. A short run reserves none, and so leaves no gap. */
  async takeIds(count: number): Promise<string[]> {
    if (this.#spareIds.length < count) {
      const drawn = await newRecordIds(this.#session, count + Math.min(this.#taken >> 2, MAX_SPARE_IDS));
      this.#spareIds = this.#spareIds.concat(drawn);
      // A rollback makes SQLite give the same ids out again.
      this.#tx.remember(this, () => () => {
        this.#spareIds = [];
      });
    }
    this.#taken += count;
    return this.#spareIds.splice(0, count);
  }

  /**
   * Defers the inserts until the next statement or savepoint. They must be validated, so that the database cannot
   * refuse them.
   */
  deferInsert(writes: readonly RecordWrite[]): void {
    for (const write of writes) this.#waiting.push(write);
    this.#tx.deferWrite(() => writeRecords(this.#session, this.#waiting.splice(0)));
  }
}
