import { type OqlSource, type Term, termsOf } from './bound.js';
import { invalid } from './terms.js';

/**
 * Returns the keys of a grouped SELECT, and throws unless each output has one value per group. Grouping by a record's
 * id also groups by those of its members that the query uses.
 */
export function groupKeys(written: readonly Term[], outputs: readonly Term[], sources: readonly OqlSource[]): Term[] {
  const keys = new Map(written.map((key) => [key.shape, key]));
  const isKeyed = (source: OqlSource): boolean =>
    written.some((key) => key.kind === 'field' && key.source === source && key.field === 'id');
  const visit = (term: Term, inSubquery: boolean): void => {
    if (keys.has(term.shape) || (term.kind === 'aggregate' && !inSubquery)) return;
    if (term.kind === 'field' && sources.includes(term.source)) {
      if (!isKeyed(term.source)) throw invalid(term.at, 'This is neither in "group by" nor inside an aggregate.');
      keys.set(term.shape, term);
    }
    for (const arg of term.args) visit(arg, inSubquery);
    for (const inner of term.kind === 'subquery' ? termsOf(term.query) : []) visit(inner, true);
  };
  for (const output of outputs) visit(output, false);
  return [...keys.values()];
}
