import { HEAP_BYTES, OutOfMemory, requireHeapRoom } from '../common/heap.js';
import { LIMITS } from '../common/limits.js';
import type { Cell } from './sql.js';

const MIB = 2 ** 20;

/** The most that one statement may return. */
const RESULT_BYTES = Math.min(LIMITS.resultMib, Math.floor(HEAP_BYTES / 8 / MIB)) * MIB;

/**
 * Counts the bytes of one statement's result as they arrive. Past the first MiB the heap must have room for a second
 * copy too, which bounds what a call keeps of many statements, and what many calls keep together.
 */
export class ResultMeter {
  #bytes = 0;
  #nextCheck = MIB;

  add(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes <= this.#nextCheck) return;
    if (this.#bytes > RESULT_BYTES)
      throw new OutOfMemory(`The call reads too many MiB at once: the limit is ${RESULT_BYTES / MIB}.`);
    requireHeapRoom(this.#bytes);
    this.#nextCheck = Math.min(this.#bytes + MIB, RESULT_BYTES);
  }
}

/** Gathers the rows, and throws as soon as they are too many bytes. */
export function meteredRows(source: Iterable<Cell[]>): Cell[][] {
  const meter = new ResultMeter();
  const rows: Cell[][] = [];
  for (const cells of source) {
    let bytes = 8 * cells.length;
    for (const cell of cells)
      if (typeof cell === 'string' || (typeof cell === 'object' && cell instanceof Buffer)) bytes += cell.length;
    meter.add(bytes);
    rows.push(cells);
  }
  return rows;
}
