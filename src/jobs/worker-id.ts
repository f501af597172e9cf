// A worker's id says where it runs, so that others on its machine need not wait for its lease to know that it has died.

import { createHash, randomUUID } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';

/** The same for processes that see each other's ids. On Linux, containers may share a host's name and still not do so. */
function findPlace(): string {
  const parts = [hostname()];
  try {
    if (process.platform === 'linux')
      parts.push(readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'), readlinkSync('/proc/self/ns/pid'));
  } catch {
    parts.push(randomUUID());
  }
  return createHash('sha256').update(parts.join('\n')).digest('hex').slice(0, 12);
}

export const newWorkerId = (): string => `${findPlace()}.${process.pid}.${randomUUID().slice(-8)}`;

/** Whether the worker `other` ran beside the worker `own`, in a process that has ended. */
export function isKnownDead(other: string, own: string): boolean {
  const [place, pid] = other.split('.');
  if (!own.startsWith(`${place}.`)) return false;
  try {
    // The signal 0 only asks whether the process exists.
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
