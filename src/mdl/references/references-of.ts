import type { Domain } from '../model/domain.js';
import { type Element, type Replacement, rolesOf } from '../model/elements.js';
import { isOfPages } from '../model/kinds.js';
import type { ModelReference } from '../model/references.js';
import { examinePage } from '../pages/bind.js';
import { bindService } from '../published/bind-service.js';
import { bindQueue } from '../queues/bind-queue.js';
import { bindSchedule } from '../schedules/bind.js';
import { examineTest } from '../tests/bind-test.js';
import { bindWorkflow } from '../workflows/bind-workflow.js';
import { logicReferences, named, ofType } from './logic-references.js';
import { scanDocument } from './scan-documents.js';

function ofReplacement(domain: Domain, { kind, name }: Replacement): ModelReference[] {
  return kind === 'flow' ? [{ kind, name: name.text, use: 'call', written: name }] : named(domain, kind, name, 'call');
}

function ofDefinition(element: Element, domain: Domain): readonly ModelReference[] {
  switch (element.kind) {
    case 'association':
      return [element.from, element.to].flatMap((end) => named(domain, 'entity', end, 'associate'));
    case 'constant':
      return ofType(domain, element);
    case 'user role':
      return [
        ...element.moduleRoles.flatMap((role) => named(domain, 'module role', role, 'role')),
        ...element.manageableRoles.flatMap((role) => named(domain, 'user role', role, 'role')),
      ];
    case 'demo user':
      return [
        ...named(domain, 'entity', element.entity, 'user'),
        ...element.userRoles.flatMap((role) => named(domain, 'user role', role, 'role')),
      ];
    case 'security':
      return named(domain, 'user role', element.guestRole, 'role');
    case 'entity':
    case 'microflow':
    case 'nanoflow':
      return logicReferences(element, domain);
    case 'java action':
    case 'javascript action':
      return [
        ...(element.replacement ? ofReplacement(domain, element.replacement) : []),
        ...scanDocument(domain, element).references,
      ];
    case 'scheduled event': {
      // An earlier format may have stored one that cannot be read.
      const { references } = bindSchedule(domain, element);
      return references.length > 0 ? references : scanDocument(domain, element).references;
    }
    case 'test':
      return [...examineTest(domain, element, { flows: () => true }).references.values()];
    case 'queue':
      return bindQueue(domain, element).references;
    case 'workflow':
      return bindWorkflow(domain, element).references;
    case 'published rest service':
      return bindService(domain, element).references;
    case 'settings':
      return [
        ...named(domain, 'microflow', element.afterStartup, 'after_startup'),
        ...scanDocument(domain, element).references,
      ];
    default:
      return (isOfPages(element) ? examinePage(domain, element) : scanDocument(domain, element)).references;
  }
}

/** Lists an element's references to things in the model. It never throws, even for an invalid model. */
export function referencesOf(element: Element, domain: Domain): ModelReference[] {
  return [
    ...ofDefinition(element, domain),
    ...rolesOf(element).flatMap((role) => named(domain, 'module role', role, 'grant')),
  ];
}
