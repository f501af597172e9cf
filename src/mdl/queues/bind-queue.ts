import { quote } from '../../common/text.js';
import type { Domain } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import { type ModelReference, toElement } from '../model/references.js';
import { catchProblem, Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { cursorOver } from '../syntax/passage.js';

export interface BoundQueue {
  readonly parallelism: number | Element<'constant'>;
  readonly isClusterWide: boolean;
  /** A queue that an earlier format stored may have some. It then runs one call at a time. */
  readonly errors: readonly Problem[];
  readonly warnings: readonly Problem[];
  readonly references: readonly ModelReference[];
}

interface Written {
  readonly parallelism: LocatedText;
  readonly isClusterWide: boolean;
}

function parseParallelism(cursor: Cursor): LocatedText {
  if (cursor.peek().kind === 'string') return cursor.take('string', 'a number');
  if (!cursor.accept('@')) return cursor.number();
  const { text, at } = cursor.qualifiedName('constant');
  return { text: `@${text}`, at };
}

function parseQueue(cursor: Cursor): Partial<Written> {
  const skipValue = (): Partial<Written> => {
    cursor.next();
    return {};
  };
  if (cursor.accept('folder')) cursor.string();
  if (cursor.peek().kind === 'end') return {};
  const written = cursor.properties<Written>({
    parallelism: () => ({ parallelism: parseParallelism(cursor) }),
    clusterwide: () => ({ isClusterWide: cursor.boolean() }),
    ...{ folder: skipValue, documentation: skipValue, exportlevel: skipValue, excluded: skipValue },
  });
  cursor.take('end', '";"');
  return written;
}

function bindParallelism({ model }: Domain, { text, at }: LocatedText, warnings: Problem[]): BoundQueue['parallelism'] {
  const written = text.trim();
  if (/^@\w+\.\w+$/.test(written)) {
    const constant = model.require('constant', { text: written.slice(1), at });
    if (constant.type.name === 'Integer' || constant.type.name === 'Long') return constant;
    throw new Problem('invalid-definition', at, `Parallelism must be a whole number, which ${written} is not.`);
  }
  if (/^0*[1-9]\d*$/.test(written)) return Number(written);
  if (!/[(@]/.test(written))
    throw new Problem('invalid-definition', at, `Parallelism must be a whole number from 1, not ${quote(text)}.`);
  warnings.push(
    new Problem('not-run', at, 'Parallelism can only be a number or a constant here, so this counts as 1.'),
  );
  return 1;
}

export function bindQueue(domain: Domain, { body }: Element<'queue'>): BoundQueue {
  const [errors, warnings]: [Problem[], Problem[]] = [[], []];
  let bound: BoundQueue = { parallelism: 1, isClusterWide: false, errors, warnings, references: [] };
  catchProblem(
    () => {
      const { parallelism: written, isClusterWide = false } = parseQueue(cursorOver(body));
      const parallelism = written ? bindParallelism(domain, written, warnings) : 1;
      const references = written && typeof parallelism !== 'number' ? [toElement(parallelism, written, 'uses')] : [];
      bound = { ...bound, isClusterWide, parallelism, references };
    },
    (problem) => errors.push(problem),
  );
  return bound;
}
