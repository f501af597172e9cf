import type { Span } from '../../mdl/source.js';
import type { Feature } from '../capabilities.js';
import type { Json } from '../part.js';

/** What tells an element from the others in its list. */
export interface PartIdentity {
  /** Such as `JumpToActivity`. */
  readonly kind: string;
  /** Two elements of a kind are the same one if they share a key. */
  readonly keys: readonly string[];
  /** Whether it was there before the script, which has not moved it. */
  readonly stays?: boolean;
}

/** Something that cannot be written. It is refused only where a script adds, changes or removes it. */
export type Gap = readonly [feature: Feature, subject: string, value: unknown];

/** An element of a document as a script wants it, with enough to create it or to change one that is there. */
export interface WantedPart extends PartIdentity {
  /** Such as "the step Review". */
  readonly what: string;
  readonly at: Span;
  /** Its constructor. What that leaves out is set or added afterwards. */
  readonly made: Json;
  /** As they read back. */
  readonly fields?: Json;
  /** By path: the key of the outcome that a field points to. */
  readonly pointers?: Readonly<Record<string, string>>;
  /** By path. */
  readonly lists?: Readonly<Record<string, readonly WantedPart[]>>;
  readonly gaps?: readonly Gap[];
  /** These count only for a new element. */
  readonly constructorGaps?: readonly Gap[];
}
