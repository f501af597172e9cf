/** How far conflicts must be ahead of commits before writers take turns. */
const TOO_MANY_CONFLICTS = 4;
const TURNS = 100;

/** Writers who all want the same rows get through sooner one at a time than by undoing each other's work. */
export class Contention {
  #excess = 0;
  #turnsLeft = 0;

  /** Each writer asks once. After a number of turns alone, writers run side by side again, in case the conflicts have ended. */
  shouldWriteAlone(): boolean {
    if (this.#turnsLeft === 0) return false;
    this.#turnsLeft--;
    return true;
  }

  noteCommit(): void {
    this.#excess = Math.max(0, this.#excess - 1);
  }

  noteConflict(): void {
    if (++this.#excess < TOO_MANY_CONFLICTS) return;
    this.#excess = 0;
    this.#turnsLeft = TURNS;
  }
}
