import type { RecordWrite, Session } from '../records/index.js';
import { newRecordIds, writeRecords } from '../records/index.js';
import type { RunTransaction } from './transaction.js';

const MAX_SPARE_IDS = 256;

/** Makes a loop that commits new objects one by one cost about what one commit of them all does. */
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

  /** The more a run has taken, the more it draws ahead, so that a short one leaves no gap. */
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

  /** Inserts them before the next statement or savepoint. Nothing in them may be left that the database could refuse. */
  deferInsert(writes: readonly RecordWrite[]): void {
    for (const write of writes) this.#waiting.push(write);
    this.#tx.deferWrite(() => writeRecords(this.#session, this.#waiting.splice(0)));
  }
}
