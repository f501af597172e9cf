import type { BlockProperty } from '../descriptor.js';
import type { Shape } from '../shape.js';
import type { FlowBlock } from './types.js';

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
