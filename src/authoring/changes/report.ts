import type { ApplyReport } from '../../common/results.js';
import type { ScriptResult } from '../../mdl/script/script.js';
import type { ChangeResult } from '../../workspace/write-path.js';
import type { ModelOutcome } from './carry-out.js';

export interface ScriptOutcome extends ModelOutcome {
  readonly output: ScriptResult['output'];
}

export function reportOf(written: ChangeResult<ModelOutcome & Partial<ScriptOutcome>>, dryRun = false): ApplyReport {
  const {
    change,
    summary,
    details = [],
    values = [],
    access = [],
    losses,
    risks = [],
    warnings,
    output = [],
  } = written;
  const results = output.filter((item) => typeof item !== 'string');
  return { change, dryRun, plan: summary, details, values, access, losses, risks, warnings, results };
}
