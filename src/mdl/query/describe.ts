import type { Answer } from '../../common/results.js';
import { isBuiltIn } from '../built-ins.js';
import type { Domain } from '../model/domain.js';
import { type Element, moduleOf } from '../model/elements.js';
import { MODULE_CONTENT } from '../model/kinds.js';
import { plainValue, requireWidget } from '../pages/find-widgets.js';
import { printView } from '../pages/print-page.js';
import { propertyOf, widgetsIn } from '../pages/tree.js';
import { HEADER, printDefinition, printRest } from '../print/print-element.js';
import type { QueryStatement } from '../syntax/statements.js';

export const asScript = (statements: readonly string[]): Answer => ({ mdl: `${HEADER}\n${statements.join('\n\n')}\n` });

/** Prints a module with each name defined before its use, which Mendix's own tools require. */
export function printModule(domain: Domain, module: Element): string[] {
  const depth = (element: Element): number =>
    element.kind === 'entity' ? domain.lineage(element).length + (element.oql ? 100 : 0) : 0;
  const contents = MODULE_CONTENT.flatMap((kind): Element[] =>
    domain.model
      .all(kind)
      .filter((element) => moduleOf(element) === module.name.text)
      .sort((a, b) => depth(a) - depth(b)),
  );
  // Built-in entities are not printed, so the module's text must carry its roles' rules on them.
  const builtIns = domain.model
    .all('entity')
    .filter((entity) => isBuiltIn(entity) && !contents.includes(entity))
    .map((entity) => ({
      ...entity,
      rules: entity.rules.filter(({ role }) => role.text.startsWith(`${module.name.text}.`)),
    }));
  const rest = [module, ...contents, ...builtIns].map((one) => printRest(one).join('\n'));
  return [...[module, ...contents].map(printDefinition), ...rest.filter(Boolean)];
}

export function describeWidgets(
  { model }: Domain,
  query: Extract<QueryStatement, { kind: 'describe-widgets' }>,
): Answer {
  const view = model.require(query.target, query.name);
  const widget = query.widget && requireWidget(view, query.widget);
  if (!query.stylingOnly) {
    const name = { text: (widget?.name ?? view.name).text.replace(/\W/g, '_'), at: query.name.at };
    const children = widget ? [widget] : view.children;
    return asScript([`${printView({ kind: 'fragment', name, properties: [], children, roles: [] })};`]);
  }
  const keys = ['Class', 'Style', 'DynamicClasses', 'DesignProperties'];
  const styled = widget ? [widget] : widgetsIn(view).filter((one) => keys.some((key) => propertyOf(one, key)));
  return {
    rows: styled.map((one) => ({
      Widget: one.name?.text ?? null,
      Kind: one.kind,
      ...Object.fromEntries(keys.map((key) => [key, plainValue(propertyOf(one, key)) ?? null])),
    })),
  };
}
