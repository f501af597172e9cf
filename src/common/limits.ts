import { ModelwrightError } from './errors.js';
import { formatCount } from './text.js';

const MIB = 1024 * 1024;

/** Every limit of size and nesting. `docs/limits.md` gives the same figures to users. */
export const LIMITS = {
  scriptCharacters: 8 * MIB,
  requestBytes: 16 * MIB,
  requestValues: 500_000,
  requestDepth: 256,
  messagesPerRequest: 100,
  callsUnderWay: 2048,
  /** Requests to the routes of `--web` whose body has yet to arrive. */
  slowBodies: 768,
  slowBodiesPerClient: 256,
  callsPerUser: 1024,
  bytesUnderWay: 48 * MIB,
  smallBodyBytes: 32 * 1024,
  keysPerUser: 1000,
  keyChain: 16,
  nameLength: 200,
  diagnostics: 100,
  statementsPerScript: 20_000,
  entitiesPerScript: 5000,
  tokensPerScript: 400_000,
  queriesPerScript: 1000,
  membersPerEntity: 1000,
  generalizationDepth: 16,
  indexColumns: 32,
  xpathDepth: 24,
  xpathTerms: 1000,
  filterDepth: 32,
  filterConditions: 2000,
  filterAssociations: 16,
  listValues: 10_000,
  patternLength: 1000,
  /** In all the patterns of a filter, or in one of an XPath. */
  patternCharacters: 32_000,
  defaultPageSize: 50,
  pageSize: 1000,
  sortFields: 16,
  /** A sort key is made of the first so many characters, so that it fits in an index. Stored indexes depend on it. */
  sortKeyCharacters: 200,
  /** How many characters of a sort key a cursor holds. */
  cursorText: 100,
  aggregations: 50,
  expandPaths: 20,
  expandDepth: 4,
  expandPerRecord: 50,
  expandRecords: 10_000,
  idsPerSet: 1000,
  /** A page of the audit trail, or a dry run's list of changes, ends early rather than read more than this. */
  auditListBytes: 32 * MIB,
  changesPerDryRun: 1000,
  batchOperations: 1000,
  hashesPerCall: 50,
  documentCharacters: 64 * MIB,
  draftsPerAuthor: 1000,
  hunksPerPatch: 1000,
  linesPerPatch: 200_000,
  /** Of one statement, and less in a small heap. */
  resultMib: 256,
  regexMs: 500,
  obstacleSearchMs: 5000,
  referenceDepth: 20,
  /** About 25,000 tokens of compact JSON. */
  replyCharacters: 72_000,
  /** Clients refuse a reply of more than 25,000. The rest is for what stands around a reply's list or text. */
  replyTokens: 24_000,
  lockWaitMs: 30_000,
  upgradeWaitMs: 600_000,
  readWaitMs: 30_000,
  /** The default of `--statement-timeout`. */
  statementMs: 30_000,
  migrationStatementMs: 3_600_000,
} as const;

export function overLimit(what: string, limit: number, hint?: string): ModelwrightError {
  return new ModelwrightError('LIMIT_EXCEEDED', `${what}: the limit is ${formatCount(limit)}.`, { hint });
}
