import type { Diagnostic } from '../../common/diagnostic.js';
import { ModelwrightError } from '../../common/errors.js';

/** Codes below 100 are the notation's own. `docs/gnn.md` lists them all. */
const CODES = {
  missingSection: 'GNN-E001',
  misfitLiteral: 'GNN-E002',
  declaredTwice: 'GNN-E004',
  unreadableConnection: 'GNN-E005',
  notNormalized: 'GNN-E101',
  negative: 'GNN-E102',
  noAxisOrder: 'GNN-E103',
  sizesDisagree: 'GNN-E104',
  notCovariance: 'GNN-E105',
  badSetting: 'GNN-E106',
  unconnected: 'GNN-W001',
  undeclaredEnd: 'GNN-W002',
  undeclaredValue: 'GNN-W003',
  ambiguousAxisOrder: 'GNN-W101',
  statedSize: 'GNN-W102',
  ontology: 'GNN-W103',
  unreadableLine: 'GNN-W104',
  givenTwice: 'GNN-W105',
  unknownWord: 'GNN-W106',
  notNumbers: 'GNN-W107',
} as const;

type Kind = keyof typeof CODES;

/** Collects a model's diagnostics, and the reasons why it cannot be run. */
export class GnnFindings {
  readonly diagnostics: Diagnostic[] = [];
  readonly obstacles: string[] = [];

  error(kind: Kind, line: number | undefined, message: string): void {
    this.diagnostics.push({ severity: 'error', code: CODES[kind], line, message });
  }

  warn(kind: Kind, line: number | undefined, message: string): void {
    this.diagnostics.push({ severity: 'warning', code: CODES[kind], line, message });
  }

  /** Reports an error that normalising cannot fix. */
  fatal(kind: Kind, line: number | undefined, message: string): undefined {
    this.error(kind, line, message);
    return this.cannotRun(message);
  }

  /** Records why the model cannot run. That is not an error, because a model may be written only to be read. */
  cannotRun(reason: string): undefined {
    this.obstacles.push(reason);
    return undefined;
  }

  /** A model that is too large to fill in cannot run, but can still be read and drawn. */
  withinLimits<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof ModelwrightError)) throw error;
      return this.cannotRun(error.message);
    }
  }
}

export const isError = ({ severity }: Diagnostic): boolean => severity === 'error';

export const isAboutSums = ({ code }: Diagnostic): boolean =>
  code === CODES.notNormalized || code === CODES.noAxisOrder;

export const isAboutSizes = ({ code }: Diagnostic): boolean =>
  code === CODES.misfitLiteral || code === CODES.sizesDisagree;
