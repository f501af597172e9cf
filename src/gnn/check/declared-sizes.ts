import { shapeText, withoutOnes } from '../tensor.js';
import { type GnnFindings, isAboutSizes } from './findings.js';
import type { Roles } from './roles.js';
import type { GnnScope } from './scope.js';

/** Compares the declarations of A, B, C, D and s, for a model that does not give all their values yet. */
export function checkDeclaredSizes(scope: GnnScope, roles: Roles, findings: GnnFindings): void {
  const sizesOf = (name: string): number[] => withoutOnes(scope.declaredShape(name) ?? []);
  const [outcomes, states, ...more] = sizesOf('A');
  // Skip a model whose C is a matrix, which is control theory, and one whose values already gave a size error.
  const isPlain = roles.A[0]?.name === 'A' && states !== undefined && more.length === 0 && sizesOf('C').length < 2;
  if (!isPlain || findings.diagnostics.some(isAboutSizes)) return;
  const disagree = (name: string, fact: string): void => {
    const message = `${name} is declared as ${shapeText(sizesOf(name))}, but A has ${fact}.`;
    findings.error('sizesDisagree', scope.variables.get(name)?.line, message);
  };
  const isOtherVector = (name: string, length?: number): boolean =>
    sizesOf(name).length === 1 && sizesOf(name)[0] !== length;
  const transition = sizesOf('B');
  if (transition.length > 1 && transition.filter((size) => size === states).length < 2)
    disagree('B', `${states} states`);
  for (const name of ['s', 'D']) if (isOtherVector(name, states)) disagree(name, `${states} states`);
  if (isOtherVector('C', outcomes)) disagree('C', `${outcomes} outcomes`);
}
