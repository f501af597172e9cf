import { cached } from '../../common/collections.js';
import { isObject } from '../../common/text.js';
import { cannotRun } from '../../core/index.js';
import { type Definition, type FlowNode, type Helper, propertiesOf, slotsOf } from '../definition.js';
import { canonicalKey, propertyOf, readingFor } from '../descriptor.js';
import { FlowError } from '../errors.js';
import type { Context } from '../expressions/compile.js';
import { compilePath, type Place } from '../expressions/paths.js';
import { compileProperty } from '../expressions/properties.js';
import type { Evaluate } from '../expressions/scopes.js';
import { onlyHole, parseTemplate } from '../syntax/template.js';
import { attempt, fixedPath, type parseExpression, partsOf } from '../syntax/tree.js';
import { type Bag, copy } from '../values.js';
import type { Block } from './block.js';

/** A node, ready to run. */
export interface Step {
  readonly node: FlowNode;
  readonly block: Block;
  readonly values: ReadonlyMap<string, Evaluate>;
  readonly places: ReadonlyMap<string, Place>;
  readonly slots: ReadonlyMap<string, readonly Step[]>;
  readonly out: Place | undefined;
  /** Whether a JavaScript block made this step. Its values may then come from a caller, not from the flow's author. */
  readonly isFromScript?: boolean;
}

/** What a flow can use from its module: settings, blocks, other flows and files. */
export interface Surround {
  readonly module: string;
  readonly config: Bag;
  readonly bindings: Bag;
  block(name: string): Block | undefined;
  /** The error for a name that `block` does not know. */
  unknownBlock(name: string, others: readonly string[]): FlowError;
  flow(name: string): Program;
  fragment(name: string): Program;
  /** The text of a library or a resource. */
  file(kind: 'library' | 'resource', name: string): string;
}

/** Receives the errors of a node or property, which are then not thrown. */
export type Report = (error: FlowError, node: FlowNode, key?: string) => void;

export interface ProgramSource {
  readonly name: string;
  readonly definition: Definition;
  readonly surround: Surround;
  readonly lineOf?: (node: FlowNode) => number | undefined;
  /** The names of the locals, to suggest for a misspelt name. */
  readonly locals?: readonly string[];
  /** Makes the block that runs one of the flow's own functions. */
  helper(helper: Helper, program: Program): Block;
}

/** Whether a property evaluates to a part of `input` or `config` itself, and not to a new value. */
function isBorrowed(stored: unknown): boolean {
  const only =
    typeof stored === 'string' && /input|config/.test(stored) && onlyHole(attempt(() => parseTemplate(stored)) ?? []);
  const test = (node: ReturnType<typeof parseExpression>): boolean =>
    /^(Logical|Conditional|Parenthesized)/.test(node.type)
      ? partsOf(node).some((part) => test(part as typeof node))
      : ['input', 'config'].includes(fixedPath(node)?.[0] ?? '');
  return only ? test(only.expression) : false;
}

/** A flow, a fragment or the body of a block. Each list of nodes is compiled when it is first needed. */
export class Program {
  readonly context: Context;
  readonly #compiled = new Map<readonly FlowNode[], readonly Step[]>();
  readonly #helpers: ReadonlyMap<string, Block>;

  constructor(readonly source: ProgramSource) {
    const { definition, locals } = source;
    this.context = { strict: Number((definition.flow ?? definition.meta)?.sourceVersion) >= 3, locals };
    this.#helpers = new Map(definition.helpers?.map((helper) => [helper.name, source.helper(helper, this)]));
  }

  /** Returns the object under a key of `_flow`, or an empty one. */
  setting(key: string): Bag {
    const value = this.source.definition.flow?.[key];
    return isObject(value) ? value : {};
  }

  block(name: string): Block | undefined {
    return this.#helpers.get(name) ?? this.source.surround.block(name);
  }

  steps(nodes: readonly FlowNode[] = this.source.definition.nodes, report?: Report): readonly Step[] {
    return cached(this.#compiled, nodes, () => this.compile(nodes, report));
  }

  compile(nodes: readonly FlowNode[], report?: Report): Step[] {
    return nodes
      .map((node) => (node.disabled ? undefined : this.#compile(node, report)))
      .filter((step) => step !== undefined);
  }

  #compile(node: FlowNode, report: Report | undefined): Step | undefined {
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
      if (!found) throw this.source.surround.unknownBlock(node.block, [...this.#helpers.keys()]);
      return found;
    });
    const [values, places] = [new Map<string, Evaluate>(), new Map<string, Place>()];
    const add = (key: string, stored: unknown): void => {
      const reading = readingFor(propertyOf(block, key), stored);
      if (reading === 'path') places.set(key, compilePath(String(stored), this.context));
      const evaluate = compileProperty(reading, stored, this.context);
      // Copy it, so that changing the local later does not change the input.
      values.set(key, node.block === 'set' && isBorrowed(stored) ? (scopes) => copy(evaluate(scopes)) : evaluate);
    };
    for (const [key, stored] of propertiesOf(node)) trying(key, () => add(canonicalKey(block, key), stored));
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
