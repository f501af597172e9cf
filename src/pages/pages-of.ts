import { cached } from '../common/collections.js';
import type { Schema } from '../core/index.js';
import { bindPages, boundPages } from '../mdl/pages/bind.js';
import type { BoundPages } from '../mdl/pages/bound.js';
import type { Run } from '../run/index.js';

const withDefaults = new WeakMap<Schema, BoundPages>();

/** The application's pages. One that has no navigation gets the default pages besides, and any gets those for its workflows. */
export async function pagesOf(run: Run): Promise<BoundPages> {
  const { schema } = run.session;
  const { domain } = schema;
  const hasNavigation = domain.model.all('navigation').length > 0;
  if (hasNavigation && !domain.hasWorkflows) return boundPages(domain);
  const known = withDefaults.get(schema);
  if (known) return known;
  const { defaultDocuments, workflowDocuments } = await import('../mdl/pages/defaults/default-pages.js');
  if (hasNavigation) return cached(withDefaults, schema, () => bindPages(domain, workflowDocuments(domain)));
  const flows = await (await run.actions()).flowSignatures(run.session);
  return cached(withDefaults, schema, () => bindPages(domain, defaultDocuments(domain, flows)));
}
