import { LIMITS } from '../../common/limits.js';

const LETTER = String.raw`[\p{L}\p{N}\p{M}_'′]`;

/** Letters of any script, with a time suffix such as `s_t+1`, `s_t-1` or `s_{t+1}`. For patterns with the `u` flag. */
export const GNN_NAME = String.raw`${LETTER}{1,${LIMITS.nameLength}}(?:\+\d+|(?<=t)-\d+(?!${LETTER})|(?<=_)\{[^{}\s]*\})?`;

/** The part of a line before its comment, and the comment without its marks. */
export function splitComment(line: string): { code: string; comment: string } {
  const start = line.indexOf('#');
  if (start < 0) return { code: line.trim(), comment: '' };
  return { code: line.slice(0, start).trim(), comment: line.slice(start).replace(/^#+/, '').trim() };
}
