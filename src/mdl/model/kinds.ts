/** Documents that are kept as they were written. */
export const KEPT_IN_MODULES = [
  'agent',
  'building block',
  'business event service',
  'consumed mcp service',
  'consumed web service',
  'data transformer',
  'database connection',
  'export mapping',
  'external entities',
  'external entity',
  'icon collection',
  'image collection',
  'import mapping',
  'json structure',
  'knowledge base',
  'layout',
  'menu',
  'message definition collection',
  'message definition',
  'model',
  'notebook',
  'odata client',
  'odata service',
  'published mcp service',
  'published rest service',
  'published web service',
  'queue',
  'regular expression',
  'rest client',
  'rule',
  'scheduled event',
  'test',
  'validation rule',
  'xml schema',
] as const;

export const KEPT_KINDS = [...KEPT_IN_MODULES, 'navigation', 'stylesheet', 'configuration'] as const;
export type KeptKind = (typeof KEPT_KINDS)[number];

/** The kinds whose names are `Module.Name`, in an order in which they can be created. */
export const MODULE_CONTENT = [
  'module role',
  'enumeration',
  'constant',
  'entity',
  'association',
  'java action',
  'javascript action',
  ...KEPT_IN_MODULES,
  'microflow',
  'nanoflow',
  'snippet',
  'page',
  'workflow',
] as const;

/** The verb with which each kind is granted to roles. Entities have access rules instead. */
export const GRANT_VERBS = {
  microflow: 'execute',
  nanoflow: 'execute',
  workflow: 'execute',
  'flow access': 'execute',
  page: 'view',
  'odata service': 'access',
  'published rest service': 'access',
} as const;
export type GuardedKind = keyof typeof GRANT_VERBS;

/** The kinds that make up the application's pages. */
const PAGE_KINDS = ['page', 'snippet', 'fragment', 'layout', 'menu', 'navigation'] as const;
export type PageKind = (typeof PAGE_KINDS)[number];

export const isOfPages = <D extends { readonly kind: string }>(one: D): one is Extract<D, { kind: PageKind }> =>
  PAGE_KINDS.some((kind) => kind === one.kind);

/** The kinds that describe other systems' JSON and REST services. */
const INTEGRATION_KINDS = ['json structure', 'import mapping', 'export mapping', 'rest client'] as const;
export type IntegrationKind = (typeof INTEGRATION_KINDS)[number];

export const isOfIntegration = <D extends { readonly kind: string }>(
  one: D,
): one is Extract<D, { kind: IntegrationKind }> => INTEGRATION_KINDS.some((kind) => kind === one.kind);

const IN_MODULES = new Set<string>(MODULE_CONTENT);
const KEPT = new Set<string>(KEPT_KINDS);
const ONLY_STORED = new Set<string>([...KEPT_KINDS, 'page', 'snippet', 'fragment', 'workflow']);

export const livesInModule = (kind: string): boolean => IN_MODULES.has(kind);
export const isKeptKind = (kind: string): kind is KeptKind => KEPT.has(kind);
export const isGuardedKind = (kind: string): kind is GuardedKind => Object.hasOwn(GRANT_VERBS, kind);

/** Whether records and microflows work without this kind. A missing element of such a kind is only a warning. */
export const isOnlyStored = (kind: string): boolean => ONLY_STORED.has(kind);

export const hasFolder = (kind: string): boolean =>
  livesInModule(kind) && kind !== 'entity' && kind !== 'association' && kind !== 'module role';

export const pluralOf = (kind: string): string => (kind.endsWith('s') ? kind : `${kind.replace(/y$/, 'ie')}s`);
