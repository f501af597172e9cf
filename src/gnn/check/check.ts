import type { Diagnostic } from '../../common/diagnostic.js';
import { LIMITS } from '../../common/limits.js';
import type { GnnModel } from '../syntax/tree.js';
import { coupleAgents } from './agents.js';
import type { Coupling } from './coupling.js';
import { checkDeclaredSizes } from './declared-sizes.js';
import { type DiscreteReading, readDiscrete } from './discrete.js';
import { GnnFindings, isError } from './findings.js';
import { type GaussianReading, readGaussian } from './gaussian.js';
import { coupleLevels } from './levels.js';
import { checkOntology, type OntologyAnnotation } from './ontology.js';
import { hasGaussianPart, kindOf, type ModelKind, tensorRolesOf } from './roles.js';
import { GnnScope } from './scope.js';
import { checkStatedSizes, type RunDefaults, readDefaults } from './settings.js';
import { checkStructure } from './structure.js';

/** A model with all that is known about it. Runs, exports and pictures start from one. */
export interface CheckedModel {
  readonly model: GnnModel;
  readonly scope: GnnScope;
  readonly kind: ModelKind;
  /** Sorted with errors first, then by line, and cut at the limit. The counts include those that were cut. */
  readonly diagnostics: readonly Diagnostic[];
  readonly errorCount: number;
  readonly warningCount: number;
  readonly discrete: DiscreteReading;
  readonly coupling?: Coupling;
  readonly gaussian?: GaussianReading;
  /** Why a part cannot run. */
  readonly obstacles: readonly string[];
  readonly defaults: RunDefaults;
  readonly annotations: readonly OntologyAnnotation[];
}

export function checkGnnModel(model: GnnModel, file?: string): CheckedModel {
  const scope = new GnnScope(model);
  const findings = new GnnFindings();
  const roles = tensorRolesOf(scope);
  checkStructure(scope, findings);
  const gaussian = hasGaussianPart(scope) ? findings.withinLimits(() => readGaussian(scope, findings)) : undefined;
  const discrete = readDiscrete(scope, roles, findings);
  checkDeclaredSizes(scope, roles, findings);
  if (discrete.model) checkStatedSizes(scope, discrete.model, findings);
  const defaults = readDefaults(scope, discrete.model, findings);
  const kind = kindOf(scope, roles);
  const coupling =
    discrete.model &&
    (kind === 'multi-agent'
      ? coupleAgents(scope, discrete.model)
      : coupleLevels(scope, discrete.model, kind === 'hierarchical'));
  const annotations = checkOntology(scope, findings);

  const all = findings.diagnostics.toSorted(
    (a, b) => Number(isError(b)) - Number(isError(a)) || (a.line ?? 0) - (b.line ?? 0),
  );
  const errorCount = all.filter(isError).length;
  return {
    model,
    scope,
    kind,
    diagnostics: all.slice(0, LIMITS.diagnostics).map((diagnostic) => ({ ...diagnostic, ...(file && { file }) })),
    errorCount,
    warningCount: all.length - errorCount,
    discrete,
    coupling,
    gaussian,
    obstacles: findings.obstacles,
    defaults,
    annotations,
  };
}
