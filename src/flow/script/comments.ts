import type { Comment } from 'acorn';
import { applySplices, firstIndex, type TextSpan } from './script.js';

/** The comments `// @id name` and `// @flow-disabled` hold attributes that a statement has no syntax for. */
const DIRECTIVE = /^ @(?:id (.+?)|(?:flow-)?disabled) ?$/;
export const DISABLED = '// @flow-disabled';

export const isDirective = ({ value }: Comment): boolean => DIRECTIVE.test(value);

export function commentsWithin(comments: readonly Comment[], { start, end }: TextSpan): Comment[] {
  const from = (offset: number): number => firstIndex(comments, (comment) => comment.start >= offset);
  return comments.slice(from(start), from(end));
}

export function readDirectives(comments: readonly Comment[]): { id?: string; disabled: boolean } {
  const found = comments.map(({ value }) => DIRECTIVE.exec(value)).filter((match) => match !== null);
  return { id: found.findLast(([, id]) => id)?.[1], disabled: found.some(([, id]) => !id) };
}

export function commentText(comments: readonly Comment[]): string | undefined {
  const lines = comments.flatMap(({ type, value }) =>
    type === 'Line'
      ? [value]
      : value
          .replace(/^[ \t]*\*+/gm, '')
          .trim()
          .split('\n'),
  );
  return lines.length > 0 ? lines.map((line) => line.trim()).join('\n') : undefined;
}

export const joinComments = (...texts: (string | undefined)[]): string | undefined =>
  texts.some((text) => text !== undefined) ? texts.filter((text) => text !== undefined).join('\n') : undefined;

/** A second blank keeps a comment that starts with `@` from being read as a directive. */
export const commentLines = (text: unknown): string[] =>
  typeof text === 'string'
    ? text
        .split(/\r\n|[\n\r\u2028\u2029]/)
        .map((line) => `//${DIRECTIVE.test(` ${line}`) ? '  ' : ' '}${line}`.trimEnd())
    : [];

/** Replaces comments with spaces, so that all offsets stay the same. */
export const withoutComments = (source: string, comments: readonly Comment[]): string =>
  applySplices(
    source,
    { start: 0, end: source.length },
    comments.map(({ start, end }) => ({ start, end, text: source.slice(start, end).replace(/[^\n]/g, ' ') })),
  );

/** Returns the offset after any comments that follow `offset` directly on the same line. */
export function pastLineComments(source: string, comments: readonly Comment[], offset: number): number {
  let end = offset;
  for (let index = firstIndex(comments, ({ start }) => start >= offset); index < comments.length; index++) {
    const comment = comments[index] as Comment;
    if (isDirective(comment) || !/^[ \t]*$/.test(source.slice(end, comment.start))) break;
    end = comment.end;
  }
  return end;
}
