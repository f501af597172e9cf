// What a process's children cost, which only Linux's /proc tells. Elsewhere they count as nothing.
import { existsSync, readdirSync, readFileSync } from 'node:fs';

const MS_PER_TICK = 10;

function readProcess(pid) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // The fields after the command's name, which may hold spaces.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [user, system, endedUser, endedSystem] = fields.slice(11, 15).map(Number);
    return [{ pid, parent: Number(fields[1]), own: user + system, ofEnded: endedUser + endedSystem }];
  } catch {
    // It has ended since it was listed.
    return [];
  }
}

/** The CPU time of all the process's descendants, ended ones included. */
export function childrenCpuMs(root) {
  const pids = existsSync('/proc/self/stat') ? readdirSync('/proc').map(Number).filter(Boolean) : [];
  const all = pids.flatMap(readProcess);
  const below = ({ pid, ofEnded }) =>
    all.filter(({ parent }) => parent === pid).reduce((sum, child) => sum + child.own + below(child), ofEnded);
  const top = all.find(({ pid }) => pid === root);
  return top ? below(top) * MS_PER_TICK : 0;
}
