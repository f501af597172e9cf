import { sameName } from '../../common/text.js';
import { type Domain, USER_ENTITY } from '../model/domain.js';
import { amendmentsOf, type Element, type ElementKind, type Entity, isKeptAsText } from '../model/elements.js';
import { type Holder, type Property, propertyOf, type ViewDefinition, type Widget } from '../pages/tree.js';
import type { Passage } from '../source.js';
import { cursorOver, itemsOf, passageSince, takePassage, tokensOf } from '../syntax/passage.js';
import { clauseOf, stepsIn, type WorkflowDefinition } from '../workflows/tree.js';
import { Scanner, type ScanScope } from './scan.js';

type Variables = Map<string, Entity | undefined>;

const isExpression = (text: string): boolean => /\$\w+\/|^\s*(if |\[[^%])/.test(text);
const isQualifiedName = (text: string): boolean => /^[A-Za-z_]\w*\.[A-Za-z_]\w*$/.test(text);
const always = (): boolean => true;

const TEXT_KEYS = /^(caption|content|label|title|tooltip|url|class|style|placeholder)$/;
const MEMBER_KEYS = /(attributes?|association|.params)$|^(attr|binds|visible|editable|content|caption)$/;
/** These properties refer to the enclosing record. A widget's other properties refer to its own data source. */
const OUTER_KEYS = /^(attribute|association|attributeassociation|visible|editable|dynamicclasses|onchange)$/;
const KIND_BY_KEY = new Map<string, ElementKind>([
  ['layout', 'layout'],
  ['snippet', 'snippet'],
]);
const USE_BY_KEY = new Map([
  ['params', 'parameter'],
  ['onclick', 'action'],
  ['onchange', 'action'],
]);

function scopeOf({ key }: Property, entity: Entity | undefined, variables: Variables): ScanScope {
  const name = key.text.toLowerCase();
  return {
    use: USE_BY_KEY.get(name) ?? name,
    entity,
    variables,
    kind: KIND_BY_KEY.get(name),
    isMember: MEMBER_KEYS.test(name)
      ? always
      : name === 'datasource'
        ? (before) => before?.key === 'association'
        : undefined,
    certain: name === 'attribute',
    isCode: TEXT_KEYS.test(name) ? undefined : isExpression,
  };
}

function scanWidget(scanner: Scanner, widget: Widget, around: Entity | undefined, variables: Variables): void {
  const source = widget.properties.find(({ key }) => /datasource$/i.test(key.text));
  let inside = around;
  if (source) {
    const [word, name] = tokensOf(source.value);
    const found = scanner.scan(source.value, scopeOf(source, around, variables));
    inside = word?.key === 'selection' ? variables.get(`$${name?.text.toLowerCase()}`) : found;
    if (widget.name) variables.set(`$${widget.name.text.toLowerCase()}`, inside);
  }
  if (widget.subject) inside = scanner.scan(widget.subject, { use: widget.kind }) ?? inside;
  for (const property of widget.properties.filter((one) => one !== source)) {
    const entity = OUTER_KEYS.test(property.key.text.toLowerCase()) ? around : inside;
    scanner.scan(property.value, scopeOf(property, entity, variables));
  }
  for (const child of widget.children) scanWidget(scanner, child, inside, variables);
}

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

function scanView(scanner: Scanner, view: ViewDefinition & Holder): void {
  const variables: Variables = new Map();
  const lists = ['Params', 'Variables'];
  for (const item of lists.flatMap((list) => itemsOf(propertyOf(view, list)))) declare(scanner, item, variables);
  for (const property of view.properties) {
    if (!lists.some((list) => sameName(list, property.key.text))) {
      scanner.scan(property.value, scopeOf(property, undefined, variables));
    }
  }
  for (const child of view.children) scanWidget(scanner, child, undefined, variables);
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

const NAVIGATION_USES = /\b(home|login|not\s+found|menu)\b/gi;

/** In a navigation profile, a reference's `use` is the clause that it is in. */
function scanNavigation(scanner: Scanner, body: Passage): void {
  const clauses = [...body.text.matchAll(NAVIGATION_USES)];
  scanner.scan(body, { use: 'navigation' });
  let clause = -1;
  for (const [index, reference] of scanner.references.entries()) {
    while ((clauses[clause + 1]?.index ?? Infinity) < reference.written.at.offset - body.at.offset) clause++;
    const word = clauses[clause]?.[0].toLowerCase().replace(/\s+/, '_') ?? 'menu';
    scanner.references[index] = { ...reference, use: word === 'menu' ? 'menu_item' : `${word}_page` };
  }
}

/** The names in a document that is stored and not run. */
export function scanDocument(domain: Domain, element: Element): Pick<Scanner, 'references' | 'unresolved'> {
  const scanner = new Scanner(domain);
  if ('children' in element) scanView(scanner, element);
  else if (element.kind === 'workflow') scanWorkflow(scanner, domain, element);
  else if (element.kind === 'navigation') scanNavigation(scanner, element.body);
  else if (isKeptAsText(element)) {
    scanner.scan(element.body, {
      use: 'parameters' in element ? 'parameter' : 'uses',
      isMember: MEMBER_PLACES[element.kind],
    });
  }
  const isCode = element.kind === 'settings' ? isQualifiedName : undefined;
  for (const { text } of amendmentsOf(element)) scanner.scan(text, { use: 'uses', isCode });
  return scanner;
}
