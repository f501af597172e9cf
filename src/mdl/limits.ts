/** `docs/mdl.md` gives the same figures to users. */
export const MDL_LIMITS = {
  /** How deeply widgets, menus and a workflow's branches may nest. */
  nesting: 64,
  nestingWithSnippets: 128,
  /** Counted after fragments are expanded. */
  widgetsPerPage: 20_000,
  includeDepth: 16,
  includedScripts: 1000,
  searchHits: 50,
  selectsPerScript: 50,
  dataStepsPerScript: 100,
  catalogRows: 10_000,
  catalogBytes: 256 * 1024 * 1024,
  catalogMs: 5000,
} as const;
