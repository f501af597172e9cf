import { bindIntegration } from '../mappings/bind.js';
import { type Domain, USER_ENTITY } from '../model/domain.js';
import { amendmentsOf, type Element, type ElementKind, type Entity, isKeptAsText } from '../model/elements.js';
import { isOfIntegration } from '../model/kinds.js';
import type { Passage } from '../source.js';
import { cursorOver, passageSince, takePassage } from '../syntax/passage.js';
import { clauseOf, stepsIn, type WorkflowDefinition } from '../workflows/tree.js';
import { Scanner, type ScanScope } from './scan.js';

type Variables = Map<string, Entity | undefined>;

const isExpression = (text: string): boolean => /\$\w+\/|^\s*(if |\[[^%])/.test(text);
const isQualifiedName = (text: string): boolean => /^[A-Za-z_]\w*\.[A-Za-z_]\w*$/.test(text);
const always = (): boolean => true;

/** `$Name: Type`. Returns the entity, if the type is one. */
function declare(scanner: Scanner, declaration: Passage, variables: Variables): Entity | undefined {
  const cursor = cursorOver(declaration);
  const name = cursor.next().text.replace('$', '').toLowerCase();
  const first = cursor.peek();
  takePassage(cursor, () => false);
  const entity = scanner.scan(passageSince(cursor, first), { use: 'parameter', variables, isCode: isExpression });
  variables.set(`$${name}`, entity);
  return entity;
}

function scanWorkflow(scanner: Scanner, domain: Domain, workflow: WorkflowDefinition): void {
  const variables: Variables = new Map();
  const parameter = clauseOf(workflow, 'parameter');
  variables.set('$workflowcontext', parameter && declare(scanner, parameter, variables));
  const scan = (words: Passage, use: string, kind?: ElementKind): void => {
    const entity = use === 'targeting' ? domain.builtIn(USER_ENTITY) : undefined;
    const isText = /^(display|description|comment|caption|annotation)$|task$/.test(use);
    scanner.scan(words, {
      use: use.replace(' ', '_'),
      kind,
      entity,
      variables,
      isCode: isText ? undefined : isExpression,
    });
  };
  const steps = stepsIn(workflow);
  for (const { key, value } of [workflow, ...steps].flatMap(({ clauses }) => clauses)) {
    // The names before the values of `with` are the parameters of what is called.
    if (key !== 'parameter') scan(value, key, key.endsWith('page') ? 'page' : undefined);
  }
  for (const { kind, subject, branches } of steps) {
    const called = kind === 'call microflow' ? 'microflow' : kind === 'call workflow' ? 'workflow' : undefined;
    scan(subject, called ? 'call' : kind, called);
    for (const { label } of branches) scan(label, 'outcome');
  }
}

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
  if (element.kind === 'workflow') scanWorkflow(scanner, domain, element);
  else if (isKeptAsText(element)) {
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
