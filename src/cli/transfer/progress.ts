const [WIDTH, REDRAW_MS] = [30, 100];
const CLEAR_LINE = '\r\u001b[K';

/** A progress line on standard error. It shows only on a terminal, and not for work that ends at once. */
export class ProgressBar {
  readonly #isShown: boolean;
  #nextDrawing = performance.now() + REDRAW_MS;
  #isDrawn = false;

  constructor(isWanted = true) {
    this.#isShown = isWanted && process.stderr.isTTY && process.env.TERM !== 'dumb';
  }

  show(label: string, share: number): void {
    if (!this.#isShown || performance.now() < this.#nextDrawing) return;
    const bar = '#'.repeat(Math.floor(Math.min(share, 1) * WIDTH)).padEnd(WIDTH, '-');
    process.stderr.write(`${CLEAR_LINE}${label} [${bar}] ${Math.floor(Math.min(share, 1) * 100)}%`);
    this.#nextDrawing = performance.now() + REDRAW_MS;
    this.#isDrawn = true;
  }

  clear(): void {
    if (this.#isDrawn) process.stderr.write(CLEAR_LINE);
    this.#isDrawn = false;
  }
}
