/** How far conflicts must be ahead of commits before writers take turns. */
const TOO_MANY_CONFLICTS = 4;
const TURNS = 100;

/** Writers who all want the same rows get through sooner one at a time than by undoing each other's work. */
export class Contention {
  #excess = 0;
  #turnsLeft = 0;

  /** Asked once by each writer. After a number of turns they compete again, to see whether the rush is over. */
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
