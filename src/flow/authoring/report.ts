import { plural } from '../../common/text.js';
import { type FlowDiagnostic, hasErrors } from '../analysis/findings.js';
import { inputDefinitions } from '../engine/inputs.js';
import { FlowError } from '../errors.js';
import type { CheckedFlow, LoadedFlow } from '../project/load.js';

export interface ReportOptions {
  readonly maxDiagnostics?: number;
}

export function checkReport(all: readonly FlowDiagnostic[], { maxDiagnostics = 8 }: ReportOptions = {}) {
  const diagnostics = all.slice(0, maxDiagnostics);
  const warnings = all.filter(({ severity }) => severity === 'warning').slice(0, maxDiagnostics);
  return {
    ok: !hasErrors(all),
    diagnosticCount: all.length,
    diagnosticsShown: diagnostics.length,
    hasMore: all.length > diagnostics.length,
    diagnostics,
    warnings,
  };
}

/** Describes a flow's inputs and tests. */
export function contractOf({ program, analysis }: CheckedFlow): object {
  if (!program) return {};
  const definitions = inputDefinitions(program.setting('inputs'));
  const read =
    analysis?.reads.flatMap(({ path: [root, name], isMain }) => (isMain && root === 'input' && name ? name : [])) ?? [];
  return {
    inputDefinitions: definitions,
    inputVariables: [...new Set([...Object.keys(definitions), ...read])],
    testCases: program.setting('tests'),
  };
}

export function refuseErrors(all: readonly FlowDiagnostic[], outcome: string, code?: string): void {
  const errors = all.filter(({ severity }) => severity === 'error');
  const [first] = errors;
  if (!first) return;
  const isSyntax =
    errors.length === 1 && !first.block && /^(FLOWSCRIPT_|DUPLICATE_|INVALID_(DEF|ARG)|LIMIT_)/.test(first.code);
  const message = `${plural(errors.length, 'error')}, so ${outcome}. ${first.line ? `Line ${first.line}: ` : ''}${first.message}`;
  const { ok: _, warnings: __, ...details } = checkReport(all);
  throw new FlowError(code ?? (isSyntax ? first.code : 'FLOWSCRIPT_VALIDATION_FAILED'), message, {
    hint: first.hint,
    diagnostics: details.diagnostics,
    details,
  });
}

/** Throws if the flow could not be parsed. Other errors are allowed. */
export function requireTree(checked: CheckedFlow): CheckedFlow & LoadedFlow {
  if (!checked.program) refuseErrors(checked.diagnostics, 'it has no tree');
  return checked as CheckedFlow & LoadedFlow;
}
