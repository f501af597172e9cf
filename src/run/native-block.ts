import type { Session } from '../records/index.js';

export interface NativeProperty {
  /** A JSON type, or `unknown`. */
  readonly type: string;
  readonly description: string;
  readonly required?: boolean;
  readonly default?: unknown;
}

/** A flow block that another part of the product supplies. `app.ts` hands these to the flow language. */
export interface NativeBlock {
  readonly name: string;
  readonly description: string;
  readonly properties: Readonly<Record<string, NativeProperty>>;
  /** The shape of its answer: `{type, properties?, items?}`. */
  readonly output?: object;
  /** Takes evaluated properties with their defaults, and answers with JSON. */
  run(properties: Record<string, unknown>, session: Session): unknown;
}
