import type { CheckedModel } from './check/check.js';
import { undeclaredEnds } from './check/structure.js';

export type NodeRole = 'state' | 'observation' | 'parameter' | 'action' | 'objective' | 'other' | 'undeclared';

/** A variable, or a name that only a connection has. */
export interface VariableNode {
  readonly name: string;
  readonly role: NodeRole;
  readonly dimensions: string;
  readonly type: string;
  readonly term: string;
  readonly comment: string;
}

/** A variable's role comes from its conventional letter, or else from the group of its ontology term. */
const ROLES: readonly (readonly [NodeRole, RegExp, RegExp])[] = [
  ['parameter', /^(?:[A-E]|p[A-E]|dirichlet)$/, /likelihood|dynamics|preferences|priors|precision|learning/],
  ['state', /^[sx]$/, /states/],
  ['observation', /^[oy]$/, /observations/],
  ['action', /^(?:u|π|pi)$/, /action/],
  ['objective', /^[FG]$/, /objectives/],
];

export function nodesOf({ model, scope, annotations }: CheckedModel): VariableNode[] {
  const annotated = new Map(annotations.map((annotation) => [annotation.variable, annotation]));
  const declared = [...scope.variables.values()].map(({ name, dimensions, type, comment = '' }) => {
    const { term = '', group = '' } = annotated.get(name) ?? {};
    const stem = name.replace(/[_\d'′].*/, '');
    const [role = 'other'] =
      ROLES.find(([, letter]) => letter.test(stem)) ?? ROLES.find(([, , groups]) => groups.test(group)) ?? [];
    return { name, role, dimensions: dimensions.join('×'), type: type ?? 'float', term, comment };
  });
  const blank = { role: 'undeclared', dimensions: '', type: '', term: '', comment: '' } as const;
  return [...declared, ...[...undeclaredEnds(model).keys()].map((name) => ({ name, ...blank }))];
}
