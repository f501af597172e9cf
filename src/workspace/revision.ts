import { createHash } from 'node:crypto';
import { ModelwrightError } from '../common/errors.js';

/** Identifies one state of a text by the SHA-256 of its UTF-8 bytes, in lower-case hex. */
export const revisionOf = (text: string): string => createHash('sha256').update(text).digest('hex');

/** Throws if the text no longer has the revision that the caller expects. Passes if the caller expects none. */
export function requireRevision(name: string, text: string | undefined, expected: string | undefined): void {
  if (expected === undefined) return;
  const current = text === undefined ? undefined : revisionOf(text);
  if (current === expected.toLowerCase()) return;
  throw new ModelwrightError('CONFLICT', `${name} has changed since that revision.`, {
    hint: current ? `Its revision is now ${current}. Read it again, then repeat the write.` : 'It does not exist now.',
  });
}
