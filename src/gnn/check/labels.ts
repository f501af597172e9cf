import type { GnnScope } from './scope.js';

const INDEX_FIRST = /(?<![\w.])(\d+) ?[:=] ?([^,;()=:]+)/g;
const LABEL_FIRST = /(?<![\p{L}\p{N}_])([\p{L}][\p{L}\p{N}_]*)=(\d+)/gu;

function labelsIn(comment: string, size: number): string[] | undefined {
  const pairings = [
    [...comment.matchAll(INDEX_FIRST)].map(([, index, label]) => ({ index, label })),
    [...comment.matchAll(LABEL_FIRST)].map(([, label, index]) => ({ index, label })),
  ];
  const numbered = pairings.find(
    (pairs) => pairs.length === size && pairs.every(({ index }, at) => Number(index) === at),
  );
  const listed = /(?:^|: ?)\(([^()]+)\)$/.exec(comment)?.[1]?.split(',');
  return numbered?.map(({ label = '' }) => label) ?? (listed?.length === size && size > 1 ? listed : undefined);
}

/**
 * Names for the values of a variable: from a key such as `action_labels: up,down`, or from the comment on one of
 * `variables`, such as `(0:dry, 1:wet)`. Without either they are the indices.
 */
export function labelsOf(scope: GnnScope, size: number, key: string, variables: readonly string[]): string[] {
  const listed = scope.settings
    .get(key)
    ?.text.replace(/["'[\]]/g, '')
    .split(',');
  const commented = variables.map((name) => labelsIn(scope.variables.get(name)?.comment ?? '', size));
  const labels = [listed, ...commented].find((candidate) => candidate?.length === size);
  return labels?.map((label) => label.trim()) ?? Array.from({ length: size }, (_, index) => String(index));
}
