import type { WallClock } from '../../common/scalar.js';
import type { Element, Entity } from '../model/elements.js';
import type { Primitive } from './tree.js';

/** `empty` is the type of the `empty` literal. `unknown` fits every type, and marks what is broken or cannot be run. */
export type ValueType =
  | { readonly kind: Primitive | 'empty' | 'unknown'; readonly wallClock?: WallClock }
  | { readonly kind: 'enumeration'; readonly enumeration: Element<'enumeration'> }
  | { readonly kind: 'object' | 'list'; readonly entity: Entity };
