import { createHash } from 'node:crypto';
import type { Position } from './position.js';

/**
 * A digest of all that a change of the model is judged by. Instances with the same one fare alike, so one of them can
 * stand for all. PostgreSQL may reorder the keys of a position, which only parts a group in two.
 */
export function standingOf({ paths, done, armed, before, reason }: Position): string {
  const places = paths.map(({ activity: { step, type, caption, task }, block, phase, armed, votes = [], needed }) =>
    JSON.stringify([
      [step, type, caption, block, phase, armed],
      [task !== undefined, needed !== undefined, [...new Set(votes.map(({ outcome }) => outcome))].sort()],
    ]),
  );
  const facts = [places.sort(), Object.entries(done).sort(), armed, before, reason];
  return createHash('sha256').update(JSON.stringify(facts)).digest('base64url').slice(0, 22);
}
