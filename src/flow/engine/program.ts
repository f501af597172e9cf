import { cached } from '../../common/collections.js';
import { isObject } from '../../common/text.js';
import { cannotRun } from '../../core/index.js';
import { type FlowDefinition, type FlowTreeNode, type Helper, nodeProperties, slotsOf } from '../definition.js';
import { blockProperty, canonicalKey, evaluationFor } from '../descriptor.js';
import { FlowError } from '../errors.js';
import type { CompileContext } from '../expressions/compile.js';
import { compilePath, type PathAccessor } from '../expressions/paths.js';
import { compileProperty } from '../expressions/properties.js';
import type { FlowEvaluator } from '../expressions/scopes.js';
import { onlyHole, parseFlowTemplate } from '../syntax/template.js';
import { attempt, evaluatedChildren, fixedPath, type parseFlowExpression } from '../syntax/tree.js';
import { copy, type PlainObject } from '../values.js';
import type { FlowBlock } from './block.js';

/** A node, ready to run. */
export interface CompiledNode {
  readonly node: FlowTreeNode;
  readonly block: FlowBlock;
  readonly values: ReadonlyMap<string, FlowEvaluator>;
  readonly places: ReadonlyMap<string, PathAccessor>;
  readonly slots: ReadonlyMap<string, readonly CompiledNode[]>;
  readonly out: PathAccessor | undefined;
  /** Whether a JavaScript block made this step. Its values may then come from a caller, not from the flow's author. */
  readonly isFromScript?: boolean;
}

/** What a flow can use from its module: settings, blocks, other flows and files. */
export interface ModuleEnvironment {
  readonly module: string;
  readonly config: PlainObject;
  readonly bindings: PlainObject;
  block(name: string): FlowBlock | undefined;
  /** The error for a name that `block` does not know. */
  unknownBlock(name: string, others: readonly string[]): FlowError;
  flow(name: string): FlowProgram;
  fragment(name: string): FlowProgram;
  /** The text of a library or a resource. */
  file(kind: 'library' | 'resource', name: string): string;
}

/** Receives the errors of a node or property, which are then not thrown. */
export type ErrorReporter = (error: FlowError, node: FlowTreeNode, key?: string) => void;

export interface ProgramSource {
  readonly name: string;
  readonly definition: FlowDefinition;
  readonly environment: ModuleEnvironment;
  readonly lineOf?: (node: FlowTreeNode) => number | undefined;
  /** The names of the locals, to suggest for a misspelt name. */
  readonly locals?: readonly string[];
  /** Makes the block that runs one of the flow's own functions. */
  helper(helper: Helper, program: FlowProgram): FlowBlock;
}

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

/** A flow, a fragment or the body of a block. Each list of nodes is compiled when it is first needed. */
export class FlowProgram {
  readonly context: CompileContext;
  readonly #compiled = new Map<readonly FlowTreeNode[], readonly CompiledNode[]>();
  readonly #helpers: ReadonlyMap<string, FlowBlock>;

  constructor(readonly source: ProgramSource) {
    const { definition, locals } = source;
    this.context = { strict: Number((definition.flow ?? definition.meta)?.sourceVersion) >= 3, locals };
    this.#helpers = new Map(definition.helpers?.map((helper) => [helper.name, source.helper(helper, this)]));
  }

  /** Returns the object under a key of `_flow`, or an empty one. */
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
    return nodes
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
      const reading = evaluationFor(blockProperty(block, key), stored);
      if (reading === 'path') places.set(key, compilePath(String(stored), this.context));
      const evaluate = compileProperty(reading, stored, this.context);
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
