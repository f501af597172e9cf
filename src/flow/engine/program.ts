import { cached } from '../../common/collections.js';
import { isObject } from '../../common/text.js';
import { cannotRun } from '../../core/index.js';
import { type FlowTreeNode, isHoisted, nodeProperties, slotsOf } from '../definition.js';
import { blockProperty, canonicalKey, evaluationFor } from '../descriptor.js';
import { FlowError } from '../errors.js';
import type { CompileContext } from '../expressions/compile-context.js';
import { compilePath, type PathAccessor } from '../expressions/paths.js';
import { compileHtmlProperty, compileProperty } from '../expressions/properties.js';
import type { FlowEvaluator } from '../expressions/scopes.js';
import { nodeIds } from '../node-ids.js';
import { onlyHole, parseFlowTemplate } from '../syntax/template.js';
import { attempt, evaluatedChildren, fixedPath, type parseFlowExpression } from '../syntax/tree.js';
import { copy, type PlainObject } from '../values.js';
import type { CompiledNode, ErrorReporter, FlowBlock, FlowProgram, ProgramSource } from './types.js';

/** Whether a property evaluates to a part of `input` or `config` itself, and not to a new value. */
function aliasesInput(stored: unknown): boolean {
  const only =
    typeof stored === 'string' &&
    /input|config/.test(stored) &&
    onlyHole(attempt(() => parseFlowTemplate(stored)) ?? []);
  const test = (node: ReturnType<typeof parseFlowExpression>): boolean =>
    /^(Logical|Conditional|Parenthesized)/.test(node.type)
      ? evaluatedChildren(node).some((part) => test(part as typeof node))
      : ['input', 'config'].includes(fixedPath(node)?.[0] ?? '');
  return only ? test(only.expression) : false;
}

export class LazyProgram implements FlowProgram {
  readonly context: CompileContext;
  readonly #compiled = new Map<readonly FlowTreeNode[], readonly CompiledNode[]>();
  readonly #helpers: ReadonlyMap<string, FlowBlock>;
  #ids: ReadonlyMap<FlowTreeNode, string> | undefined;

  constructor(readonly source: ProgramSource) {
    const { definition, locals } = source;
    this.context = { strict: Number((definition.flow ?? definition.meta)?.sourceVersion) >= 3, locals };
    this.#helpers = new Map(definition.helpers?.map((helper) => [helper.name, source.helper(helper, this)]));
  }

  idOf(node: FlowTreeNode): string | undefined {
    this.#ids ??= nodeIds(this.source.definition);
    return this.#ids.get(node) ?? node.id;
  }

  setting(key: string): PlainObject {
    const value = this.source.definition.flow?.[key];
    return isObject(value) ? value : {};
  }

  block(name: string): FlowBlock | undefined {
    return this.#helpers.get(name) ?? this.source.environment.block(name);
  }

  steps(
    nodes: readonly FlowTreeNode[] = this.source.definition.nodes,
    report?: ErrorReporter,
  ): readonly CompiledNode[] {
    return cached(this.#compiled, nodes, () => this.compile(nodes, report));
  }

  compile(nodes: readonly FlowTreeNode[], report?: ErrorReporter): CompiledNode[] {
    return [...nodes.filter(isHoisted), ...nodes.filter((node) => !isHoisted(node))]
      .map((node) => (node.disabled ? undefined : this.#compile(node, report)))
      .filter((step) => step !== undefined);
  }

  #compile(node: FlowTreeNode, report: ErrorReporter | undefined): CompiledNode | undefined {
    const trying = <T>(key: string | undefined, make: () => T): T | undefined => {
      try {
        return make();
      } catch (error) {
        if (!(error instanceof FlowError)) throw error;
        if (!report) throw cannotRun(error);
        report(error, node, key);
        return undefined;
      }
    };
    const block = trying(undefined, () => {
      const found = this.block(node.block);
      if (!found) throw this.source.environment.unknownBlock(node.block, [...this.#helpers.keys()]);
      return found;
    });
    const [values, places] = [new Map<string, FlowEvaluator>(), new Map<string, PathAccessor>()];
    const add = (key: string, stored: unknown): void => {
      const property = blockProperty(block, key);
      const reading = evaluationFor(property, stored);
      if (reading === 'path') places.set(key, compilePath(String(stored), this.context));
      const evaluate =
        property?.isHtml && typeof stored === 'string'
          ? compileHtmlProperty(stored, this.context)
          : compileProperty(reading, stored, this.context);
      // Copy it, so that changing the local later does not change the input.
      values.set(key, node.block === 'set' && aliasesInput(stored) ? (scopes) => copy(evaluate(scopes)) : evaluate);
    };
    for (const [key, stored] of nodeProperties(node)) trying(key, () => add(canonicalKey(block, key), stored));
    for (const key in block?.properties) {
      const property = block.properties[key];
      if (property?.default === undefined || values.has(key) || key === 'out') continue;
      // Authors often give plain text as the default of an expression, so use the text if it does not compile.
      if (!attempt(() => [add(key, property.default)])) values.set(key, () => property.default);
    }
    const slots = new Map(
      slotsOf(node).map(([name, children]) => [name === 'do' ? 'nodes' : name, this.compile(children, report)]),
    );
    const { out } = node;
    const place = out ? trying('out', () => compilePath(out, this.context)) : undefined;
    return block && { node, block, values, places, slots, out: place };
  }
}
