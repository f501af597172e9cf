import type { Domain } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import type { IntegrationKind } from '../model/kinds.js';
import { bindExportMapping, bindImportMapping } from './bind-mapping.js';
import { bindRestClient } from './bind-rest-client.js';
import type { BoundDocument } from './bound.js';
import { bindJsonStructure } from './json-structure.js';

export function bindIntegration(
  domain: Domain,
  element: Element<IntegrationKind>,
): BoundDocument<{ readonly kind: string }> {
  switch (element.kind) {
    case 'json structure':
      return bindJsonStructure(domain, element);
    case 'import mapping':
      return bindImportMapping(domain, element);
    case 'export mapping':
      return bindExportMapping(domain, element);
    case 'rest client':
      return bindRestClient(domain, element);
  }
}
