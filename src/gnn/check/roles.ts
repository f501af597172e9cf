import { withoutOnes } from '../tensor.js';
import { type GnnScope, scalarOf } from './scope.js';

export type Letter = 'A' | 'B' | 'C' | 'D' | 'E';

/** One of the tensors A to E, such as `B_f0`, whose suffix is `f0`. */
export interface TensorName {
  readonly name: string;
  readonly suffix: string;
}

export type Roles = Readonly<Record<Letter, readonly TensorName[]>>;

export type ModelKind = 'multi-agent' | 'hierarchical' | 'continuous' | 'learning' | 'factored' | 'flat';

const MEMBER = /^([A-E])(?:_(.+)|(\d+))?$/;
/**
 * Names such as `A_prior` describe a tensor, and are not another modality or factor. `D_prior`, however, is D itself.
 */
const VARIANT = /(?:^|_)(?:prior|posterior|true|conc|counts|alpha|init|bar|hat|gp)$/;

/** Control theory has an A, B and C too: x' = Ax + Bu and y = Cx. They hold no probabilities. */
export function isControlSystem(scope: GnnScope): boolean {
  const shapeOf = (name: string): readonly number[] =>
    scope.values.has(name) ? (scope.values.get(name)?.tensor?.shape ?? scope.declaredShape(name) ?? []) : [];
  const [a, b, c] = ['A', 'B', 'C'].map((name) => withoutOnes(shapeOf(name)));
  const hasInputs = b?.length === 2 && (b[0] !== b[1] || (scope.values.has('Q') && scope.values.has('R')));
  return a?.length === 2 && a[0] === a[1] && hasInputs && c?.length === 2;
}

/** Finds the tensors A to E by their names. If a bare `A` has a value, `A_x` is not one of them. */
export function tensorRolesOf(scope: GnnScope): Roles {
  const names = isControlSystem(scope) ? [] : scope.names;
  const membersOf = (letter: Letter): TensorName[] => {
    const members = names.flatMap((name) => {
      const [, first, word, digits] = MEMBER.exec(name) ?? [];
      const suffix = word ?? digits ?? '';
      const isVariant = VARIANT.test(suffix) && !/^[CDE]_(?:prior|init)$/.test(name);
      const isStray = !scope.variables.has(name) && suffix.includes('_');
      return first === letter && !isVariant && !isStray ? [{ name, suffix }] : [];
    });
    const suffixed = members.filter(({ suffix }) => suffix !== '');
    const isBare = scope.values.has(letter) || suffixed.length === 0;
    return isBare ? members.filter(({ suffix }) => suffix === '') : inNumberOrder(suffixed);
  };
  return { A: membersOf('A'), B: membersOf('B'), C: membersOf('C'), D: membersOf('D'), E: membersOf('E') };
}

/** `f0` and `f1` have the same stem. */
export const suffixStem = (suffix: string): string => suffix.replace(/\d+$/, '#');

/** `A_m1` is modality 1 wherever it is declared. Named suffixes keep the file's order. */
export function inNumberOrder<T extends Pick<TensorName, 'suffix'>>(members: readonly T[]): T[] {
  const numberOf = ({ suffix }: T): number => Number(/\d+$/.exec(suffix)?.[0]);
  const stems = new Set(members.map(({ suffix }) => suffixStem(suffix)));
  return stems.size === 1 ? members.toSorted((a, b) => numberOf(a) - numberOf(b)) : [...members];
}

/** The name of the Dirichlet counts for a tensor, if the model gives any. */
export const countsNameOf = (scope: GnnScope, name: string): string | undefined =>
  [`dirichlet_${name}`, `p${name}`, `p${name}_conc`].find(
    (candidate) => scope.values.has(candidate) && scope.tensor(candidate),
  );

export const hasGaussianPart = (scope: GnnScope): boolean =>
  (isControlSystem(scope) ? ['Q', 'R'] : ['F', 'H', 'Q', 'R']).every((name) => scope.values.has(name));

export function kindOf(scope: GnnScope, roles: Roles): ModelKind {
  const section = scope.model.section?.toLowerCase() ?? '';
  const hasKey = (pattern: RegExp): boolean => scope.names.some((name) => pattern.test(name));
  const exceedsOne = (key: string): boolean => (scalarOf(scope.settings.get(key) ?? scope.values.get(key)) ?? 0) > 1;
  if (
    exceedsOne('nr_agents') ||
    exceedsOne('num_agents') ||
    hasKey(/^[A-D]_(?:\w+_)?agent_?(?:\d|[A-Z]\b)/) ||
    /multi.?agent/.test(section)
  )
    return 'multi-agent';
  if (section.includes('hierarch') || hasKey(/^[A-D]_level\d/)) return 'hierarchical';
  const hasGaussianPrior = scope.has('prior_mean') && scope.has('prior_cov');
  if (section.includes('continuous') || hasGaussianPart(scope) || hasGaussianPrior) return 'continuous';
  if (section.includes('learning') || hasKey(/^dirichlet_[A-E]/)) return 'learning';
  return exceedsOne('num_factors') || roles.B.length > 1 || roles.D.length > 1 ? 'factored' : 'flat';
}
