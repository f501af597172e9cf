/** `docs/views.md` gives the same figures to users. */
export const OQL_LIMITS = {
  /** The nesting depth of parentheses, functions, subqueries and chained arithmetic. */
  depth: 100,
  /** Terms of one view, with those of the views that it uses. */
  terms: 20_000,
  /** Entities and subqueries in one FROM. SQLite joins 64 tables at most. */
  sources: 40,
  unionParts: 200,
  viewDepth: 16,
} as const;
