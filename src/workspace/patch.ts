import { ModelwrightError } from '../common/errors.js';
import { LIMITS, overLimit } from '../common/limits.js';
import { listSome, quote } from '../common/text.js';

interface Hunk {
  readonly number: number;
  /** The start line from the hunk's header. It is used only to place a hunk that has no old lines. */
  readonly statedLine: number | undefined;
  readonly lines: { readonly mark: string; readonly text: string }[];
}

const HUNK_HEADER = /^@@(?:\s*-(\d+))?/;
const WRAPPER = /^(```|\*\*\* (Begin|End) Patch|\*\*\* End of File|\\ No newline)/;

function refuse(message: string, hint = 'Read the text again, then repeat the patch.'): never {
  throw new ModelwrightError('PATCH_REFUSED', message, { hint: `Nothing was changed. ${hint}` });
}

function parseHunks(patch: string): Hunk[] {
  const lines = patch.split(/\r?\n/, LIMITS.linesPerPatch + 1);
  if (lines.length > LIMITS.linesPerPatch) throw overLimit('The patch has too many lines', LIMITS.linesPerPatch);
  while (lines.at(-1) === '') lines.pop();
  const hunks: Hunk[] = [];
  for (const [index, line] of lines.entries()) {
    const [header, hunk] = [HUNK_HEADER.exec(line), hunks.at(-1)];
    if (header) {
      hunks.push({ number: hunks.length + 1, statedLine: header[1] ? Number(header[1]) : undefined, lines: [] });
    } else if (!hunk || WRAPPER.test(line)) {
      // Skip file headers, and the fences that agents put around a diff.
    } else if (line.startsWith('--- ') && lines[index + 1]?.startsWith('+++ ') && lines[index + 2]?.startsWith('@@')) {
      refuse('The patch is for more than one file.', 'Send one patch for each.');
    } else if (/^[ +-]|^$/.test(line)) {
      // Editors strip the space that marks an empty line of context.
      hunk.lines.push({ mark: line[0] ?? ' ', text: line.slice(1) });
    } else {
      refuse(`Line ${index + 1} of the patch starts with neither a space, + nor -: ${quote(line)}.`, 'Mark each line.');
    }
  }
  if (hunks.length > LIMITS.hunksPerPatch) throw overLimit('The patch has too many hunks', LIMITS.hunksPerPatch);
  if (!hunks.some((hunk) => hunk.lines.some(({ mark }) => mark !== ' '))) {
    refuse('The patch changes no line.', 'Send a unified diff: an @@ line, then lines marked with a space, - or +.');
  }
  return hunks;
}

/** A text's lines, searched as one string so that finding a run of lines takes linear time. */
class Lines {
  readonly #joined: string;
  readonly #lineAt = new Map<number, number>();

  constructor(
    lines: readonly string[],
    readonly normalize: (line: string) => string,
  ) {
    const normal = lines.map(normalize);
    this.#joined = `\n${normal.join('\n')}\n`;
    let offset = 0;
    for (const [index, line] of normal.entries()) {
      this.#lineAt.set(offset, index);
      offset += line.length + 1;
    }
  }

  /** Returns the starting line index of each match, up to six. */
  find(run: readonly string[]): number[] {
    const wanted = `\n${run.map(this.normalize).join('\n')}\n`;
    const found: number[] = [];
    let at = this.#joined.indexOf(wanted);
    for (; at >= 0 && found.length < 6; at = this.#joined.indexOf(wanted, at + 1))
      found.push(this.#lineAt.get(at) ?? 0);
    return found;
  }
}

function locate({ number, statedLine, lines }: Hunk, searches: readonly Lines[], lineCount: number): number {
  const old = lines.filter(({ mark }) => mark !== '+').map(({ text }) => text);
  if (old.length === 0) {
    // Line numbers are often wrong, so they are trusted only where no other place is possible.
    if (lineCount === 0 || statedLine === 0) return 0;
    refuse(`Hunk ${number} has no line of context, so its place is unknown.`, 'Add the lines around it.');
  }
  const found = searches.map((search) => search.find(old)).find((matches) => matches.length > 0) ?? [];
  const [only, ...others] = found;
  if (only === undefined) {
    const absent = old.find((line) => searches.every((search) => search.find([line]).length === 0));
    const cause =
      absent === undefined ? 'its lines do not stand together in that order' : `no line is ${quote(absent)}`;
    refuse(`Hunk ${number} matches nowhere: ${cause}.`);
  }
  if (others.length > 0) {
    const places = listSome(
      found.map((index) => String(index + 1)),
      5,
    );
    refuse(`Hunk ${number} matches in more than one place, at lines ${places}.`, 'Add lines of context.');
  }
  return only;
}

/**
 * Applies a unified diff whose line numbers and counts may be wrong. Each hunk must match in exactly one place: as
 * written or, failing that, apart from the blanks around its lines. Untouched lines stay byte for byte.
 */
export function applyPatch(text: string, patch: string): string {
  const lineEnd = /\r?\n/.exec(text)?.[0] ?? '\n';
  const isOpenEnded = text !== '' && !text.endsWith('\n');
  const lines = (isOpenEnded ? text + lineEnd : text).match(/[^\n]*\n/g) ?? [];
  const searches = [new Lines(lines, (line) => line.replace(/\r?\n$/, '')), new Lines(lines, (line) => line.trim())];

  const removed = new Set<number>();
  const addedBefore = new Map<number, { hunk: Hunk; text: string }>();
  for (const hunk of parseHunks(patch)) {
    let at = locate(hunk, searches, lines.length);
    for (const { mark, text: line } of hunk.lines) {
      const earlier = addedBefore.get(at);
      if ((mark === '-' && removed.has(at)) || (mark === '+' && earlier && earlier.hunk !== hunk)) {
        refuse(`Hunk ${hunk.number} changes line ${at + 1}, which another hunk changes too.`, 'Merge the two.');
      }
      if (mark === '+') addedBefore.set(at, { hunk, text: (earlier?.text ?? '') + line + lineEnd });
      else if (mark === '-') removed.add(at++);
      else at++;
    }
  }
  const patched = [...lines, '']
    .map((line, index) => (addedBefore.get(index)?.text ?? '') + (removed.has(index) ? '' : line))
    .join('');
  return isOpenEnded ? patched.replace(/\r?\n$/, '') : patched;
}
