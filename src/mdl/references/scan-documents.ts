import { bindIntegration } from '../mappings/bind.js';
import type { Domain } from '../model/domain.js';
import { amendmentsOf, type Element, type ElementKind, isKeptAsText } from '../model/elements.js';
import { isOfIntegration } from '../model/kinds.js';
import { Scanner, type ScanScope } from './scan.js';

const isQualifiedName = (text: string): boolean => /^[A-Za-z_]\w*\.[A-Za-z_]\w*$/.test(text);
const always = (): boolean => true;

/** For each kind of stored-only document, the positions at which a name is a member of the last named entity. */
const MEMBER_PLACES: Partial<Record<ElementKind, ScanScope['isMember']>> = {
  'import mapping': (_, after) => after?.key === '=',
  'export mapping': (before) => before?.key === '=',
  'database connection': (before) => before?.key === 'as',
  'odata service': (before) => before?.key === '(' || before?.key === ',',
  'validation rule': always,
};

/** The names in a document that is stored and not run. */
export function scanDocument(domain: Domain, element: Element): Pick<Scanner, 'references' | 'unresolved'> {
  const bound = isOfIntegration(element) ? bindIntegration(domain, element) : undefined;
  if (bound && bound.tree.kind !== 'unusable') return { references: [...bound.references], unresolved: [] };
  const scanner = new Scanner(domain);
  if (isKeptAsText(element)) {
    scanner.scan(element.body, {
      use: 'parameters' in element ? 'parameter' : 'uses',
      isMember: MEMBER_PLACES[element.kind],
    });
  }
  const isCode = element.kind === 'settings' ? isQualifiedName : undefined;
  for (const { text } of amendmentsOf(element)) scanner.scan(text, { use: 'uses', isCode });
  // Binding stops at a fault, and scanning misses some members, so a faulty document needs both.
  const scanned = new Set(scanner.references.map(({ written }) => written.at.offset));
  scanner.references.push(...(bound?.references ?? []).filter(({ written }) => !scanned.has(written.at.offset)));
  return scanner;
}
