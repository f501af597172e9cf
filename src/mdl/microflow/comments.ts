import { replaceCredentials } from '../../common/secrets/find-credentials.js';
import { Problem } from '../problems.js';
import type { Span } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import type { Comment } from '../syntax/lexer.js';

function takeWhile({ lexer: { comments } }: Cursor, test: (comment: Comment) => boolean): Comment[] {
  const end = comments.findIndex((comment) => !test(comment));
  return comments.splice(0, end < 0 ? comments.length : end);
}

/** Splits a comment into lines, each as it will be printed after `--`. */
function linesOf({ text }: Comment): string[] {
  if (text.startsWith('--')) return [text.slice(2).trimEnd()];
  const lines = text.slice(2, -2).split(/\r\n?|\n/);
  return lines.map((line) => line.replace(/^\s*\*?\s*/, ' ').trimEnd()).filter(Boolean);
}

/** Discards the comments before a microflow's name, which belong to the script. */
export function forgetComments(cursor: Cursor, name: Span): void {
  takeWhile(cursor, ({ offset }) => offset < name.offset);
}

/** Takes the comments `before` the next token, or those inside and `beside` what was just parsed, as lines. */
export function takeComments(cursor: Cursor, place: 'before' | 'beside'): string[] {
  const [{ source, offset: next }, end] = [cursor.peek().at, cursor.previous?.end ?? 0];
  const isTaken = ({ offset, startsLine }: Comment): boolean =>
    offset < next && (place === 'before' || offset < end || !startsLine);
  return takeWhile(cursor, isTaken).flatMap((comment) => {
    // A commented-out statement may hold a credential. Comments cannot use secrets, so mask it.
    const written = linesOf(comment);
    const kept = written.map((line) => replaceCredentials(line, { syntax: 'mdl' }, () => '***'));
    if (kept.join() !== written.join()) {
      const at = { source, offset: comment.offset };
      cursor.problems.warn(
        new Problem('no-effect', at, 'A credential in this comment is not kept: *** stands for it.'),
      );
    }
    return kept;
  });
}
