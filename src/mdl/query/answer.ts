import type { Answer } from '../../common/results.js';
import { isBuiltIn } from '../built-ins.js';
import type { Domain } from '../model/domain.js';
import { type Element, MODULE_CONTENT, moduleOf } from '../model/elements.js';
import { HEADER, printDefinition, printElement } from '../print/print-element.js';
import { printRules } from '../print/print-rules.js';
import { unknownName } from '../problems.js';
import type { Written } from '../source.js';
import type { Query } from '../syntax/statements.js';
import { accessRows, showRows } from './show.js';

const DESCRIBABLE = ['entity', 'association', 'enumeration', 'constant', 'module role', 'module', 'user role'] as const;

function findByName({ model }: Domain, name: Written): Element {
  const element = DESCRIBABLE.map((kind) => model.find(kind, name.text)).find(Boolean);
  if (element) return element;
  throw unknownName('name', name, () => [...model.elements()].map((one) => one.name.text));
}

/** In an order that Mendix's own tools can run too, where a name must exist before its use. */
function printModule(domain: Domain, module: Element): string[] {
  const depth = (element: Element): number => (element.kind === 'entity' ? domain.lineage(element).length : 0);
  const contents = MODULE_CONTENT.flatMap((kind) =>
    domain.model
      .all(kind)
      .filter((element) => moduleOf(element) === module.name.text)
      .sort((a, b) => depth(a) - depth(b)),
  );
  // Built-in entities are in every workspace, so what the module's roles may do with them travels with the module.
  const builtIns = domain.model
    .all('entity')
    .filter((entity) => isBuiltIn(entity) && !contents.includes(entity))
    .map((entity) => ({
      ...entity,
      rules: entity.rules.filter(({ role }) => role.text.startsWith(`${module.name.text}.`)),
    }));
  const rules = [...contents, ...builtIns].map((one) => (one.kind === 'entity' ? printRules(one).join('\n') : ''));
  return [...[module, ...contents].map(printDefinition), ...rules.filter(Boolean)];
}

export function answer(domain: Domain, query: Query): Answer {
  const { model } = domain;
  if (query.kind === 'show-access') return { rows: accessRows(model.require('entity', query.entity)) };
  if (query.kind === 'show') {
    return { rows: showRows(domain, query.listing, query.module && model.require('module', query.module)) };
  }
  const element = query.target ? model.require(query.target, query.name) : findByName(domain, query.name);
  const statements =
    query.withAll && element.kind === 'module' ? printModule(domain, element) : [printElement(element)];
  return { mdl: `${HEADER}\n${statements.join('\n\n')}\n` };
}
