import { getHeapStatistics } from 'node:v8';
import { ModelwrightError } from './errors.js';

/** The share of the heap that counts as full. The rest is a margin, because size estimates are rough. */
const FULL_HEAP = 0.75;

/** Whether the heap has room for this many more bytes. A small heap can fill up before a stated limit is reached. */
export function heapHasRoom(bytes = 0): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  return used + bytes <= FULL_HEAP * limit;
}

export const heapIsFull = (): ModelwrightError =>
  new ModelwrightError('LIMIT_EXCEEDED', "The call needs more of the server's memory than is free.", {
    hint: 'Work on fewer records at once, or try again when the server is less busy.',
  });

export function requireHeapRoom(bytes = 0): void {
  if (!heapHasRoom(bytes)) throw heapIsFull();
}
