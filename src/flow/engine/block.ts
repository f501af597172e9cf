import type { FlowTreeNode } from '../definition.js';
import type { BlockProperty, Descriptor } from '../descriptor.js';
import type { Shape } from '../shape.js';
import type { BlockCall } from './call.js';

/** What a block's `infer` can ask and record while shapes are inferred. */
export interface InferenceContext {
  readonly node: FlowTreeNode;
  /** Returns the shape of a property's value. `item` is the shape of `current` inside it. */
  of(key: string, item?: Shape): Shape;
  /** Returns a property's value if it is a literal. */
  literal(key: string): unknown;
  /** Walks a slot, and gives the shape of its last node. */
  slot(name: string, item?: Shape): Shape;
  /** Records the shape that is written to the path in a property. */
  write(key: string, shape: Shape): void;
  returns(shape?: Shape): void;
  /** Walks a slot whose `json.field` nodes build an object. */
  object(slot: string): Shape;
  field(key: string, shape: Shape): void;
  /** Walks a slot with extra keys in `config`. */
  configured(more: Shape, slot: string): Shape;
  fragment(name: string): Shape;
  /** Returns the shape of a record of the node's entity. */
  record(): Shape;
}

export interface FlowBlock extends Descriptor {
  /** Returns the block's result. It returns a promise only if it has to wait, which keeps loops fast. */
  run(call: BlockCall): unknown;
  /** Infers the result's shape where `output` is not precise enough. It must also walk the block's slots. */
  infer?(inference: InferenceContext): Shape;
}

export type CoreBlocks = Readonly<Record<string, Omit<FlowBlock, 'name' | 'origin'>>>;

const kind =
  (name: string) =>
  (type: string, description: string, more: Partial<BlockProperty> = {}): BlockProperty => ({
    kind: name,
    type,
    description,
    ...more,
  });

export const expression = kind('expression');
export const template = kind('template');
export const value = kind('value');
export const text = kind('text');
export const required = { required: true } as const;
export const writtenPath = (description: string, more: Partial<BlockProperty> = {}): BlockProperty =>
  kind('path')('string', description, { mode: 'write', ...more });
export const ITEMS = { items: expression('array', 'The list. Null counts as empty.', required) };
export const typed = (type: string): Shape => ({ type });
