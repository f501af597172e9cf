import { expect, onTestFinished, test, vi } from 'vitest';
import { Semaphore } from '../../src/storage/semaphore.ts';

test('a user gets more than a few permits only while its work is short', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const semaphore = new Semaphore(8, { heldPerFree: 1, mostLong: 2 });
  const held = [];
  for (let n = 0; n < 12; n++) Promise.resolve(semaphore.acquire({ user: 'ann' })).then((one) => held.push(one));
  async function heldAfterRelease(ms) {
    await vi.advanceTimersByTimeAsync(ms);
    held.shift()();
    await vi.advanceTimersByTimeAsync(0);
    return held.length;
  }
  const counts = [];
  for (const ms of [1000, 0, 0, 1000, 0, 0]) counts.push(await heldAfterRelease(ms));
  expect(counts).toEqual([2, 2, 4, 3, 2, 2]);
});
