import { ModelwrightError } from '../../common/errors.js';
import { LIMITS, overLimit } from '../../common/limits.js';
import type { Connection } from '../../storage/database.js';
import { Semaphore } from '../../storage/semaphore.js';
import { sql } from '../../storage/sql.js';
import { IDEMPOTENCY_LIMITS } from './limits.js';

/** Between two counts a process adds up its own calls, so replicas together can pass a limit for this long. */
const RECOUNT_MS = 60_000;
const FULL_HINT = 'This call did nothing. Each key is freed after a day, and a batch needs only one.';

/** Node has four threads for such work. A writer needs one for a password, and holds the write lock while it waits. */
const slowHashes = new Semaphore(2);

/** What one user's calls with a key may take: room in the workspace, and time for slow hashes. */
export class Quota {
  readonly #database: Connection;
  readonly #holder: string;
  readonly #ownHashes = new Semaphore(1);
  #keys = 0;
  #characters = 0;
  #nextCount = 0;

  constructor(database: Connection, holder: string) {
    this.#database = database;
    this.#holder = holder;
  }

  async assertRoom(): Promise<void> {
    if (Date.now() >= this.#nextCount) await this.#count();
    const { keysPerUser, charactersPerUser } = IDEMPOTENCY_LIMITS;
    if (this.#keys >= keysPerUser) throw overLimit('You have too many idempotency keys in use', keysPerUser, FULL_HINT);
    if (this.#characters >= charactersPerUser)
      throw overLimit(
        'The replies kept for your idempotency keys have too many characters',
        charactersPerUser,
        FULL_HINT,
      );
  }

  add(characters: number): void {
    this.#keys++;
    this.#characters += characters;
  }

  /** One at a time, so that a user with many calls delays only itself. Never call it with the write lock held. */
  hashSlowly<T>(hash: () => Promise<T>): Promise<T> {
    const patienceEnds = Date.now() + LIMITS.lockWaitMs;
    return this.#ownHashes.use(() => {
      if (Date.now() <= patienceEnds) return slowHashes.use(hash);
      throw new ModelwrightError('BUSY', 'Too many of your calls with an idempotencyKey and a secret are waiting.', {
        hint: 'This call did nothing. Send fewer at once, and try again with the same key.',
      });
    });
  }

  async #count(): Promise<void> {
    this.#nextCount = Date.now() + RECOUNT_MS;
    const [[keys, characters] = []] = await this.#database.query(
      sql`SELECT count(*), sum(size) FROM sys_idempotency WHERE holder = ${this.#holder}`,
    );
    this.#keys = Number(keys);
    this.#characters = Number(characters);
  }
}
