import { asExpression, type Evaluation } from './expressions/properties.js';
import type { Shape } from './shape.js';

export interface BlockProperty {
  readonly kind?: string;
  readonly type?: string;
  readonly description?: string;
  /** The default value, in the form in which a node stores it. */
  readonly default?: unknown;
  readonly required?: boolean;
  /** For a path property, whether the block reads or writes the path. */
  readonly mode?: string;
  /** It is evaluated for each of the node's `items`, with the item as `current`. */
  readonly perItem?: boolean;
  /** The value is read as an expression if it is one, and otherwise as text. */
  readonly orText?: boolean;
  /** The values that are put into its text are escaped. */
  readonly isHtml?: boolean;
}

/** Describes a block to authors and to the checks. */
export interface Descriptor {
  readonly name: string;
  readonly description: string;
  readonly origin: 'core' | 'project' | 'helper';
  readonly properties: Readonly<Record<string, BlockProperty>>;
  /** Alternative names for properties. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** The names of the slots. A trailing `{ }` goes into the first. */
  readonly slots?: readonly string[];
  /** Whether the block accepts properties of any name. */
  readonly open?: boolean;
  readonly output?: Shape;
}

export type FindDescriptor = (name: string) => Descriptor | undefined;

const own = <T>(table: Readonly<Record<string, T>> | undefined, key: string): T | undefined =>
  table && Object.hasOwn(table, key) ? table[key] : undefined;

export const canonicalKey = (descriptor: Descriptor | undefined, key: string): string =>
  own(descriptor?.aliases, key) ?? key;

export const blockProperty = (descriptor: Descriptor | undefined, key: string): BlockProperty | undefined =>
  own(descriptor?.properties, canonicalKey(descriptor, key));

const COMPUTED_TYPES = ['array', 'object', 'boolean', 'number', 'integer'];

export function evaluationOf(property: BlockProperty | undefined): Evaluation {
  const kind = property?.kind ?? (COMPUTED_TYPES.includes(property?.type ?? '') ? 'expression' : 'template');
  if (kind === 'expression' || kind === 'path' || kind === 'arguments') return kind;
  return kind === 'schema' || kind === 'secret' ? 'verbatim' : 'template';
}

/** Like `evaluationOf`, but also looks at the stored value. */
export function evaluationFor(property: BlockProperty | undefined, stored: unknown): Evaluation {
  const isText =
    property?.orText &&
    typeof stored === 'string' &&
    !/^["'`(]|\b(local|input|config|result|current)\b[.[]|^current$/.test(stored) &&
    !asExpression(stored);
  return isText ? 'template' : evaluationOf(property);
}

/** Prints a block's signature, such as `list.take({ items, count?, offset? })`. */
export function signatureOf({ name, properties, slots = [] }: Descriptor): string {
  const keys = Object.entries(properties).map(([key, { required }]) => (required ? key : `${key}?`));
  return `${name}({${keys.length > 0 ? ` ${keys.join(', ')} ` : ''}})${slots.length > 0 ? ' { … }' : ''}`;
}

export const helperDescriptor = (name: string, params: readonly string[]): Descriptor => ({
  name,
  description: 'A function of this flow.',
  origin: 'helper',
  properties: Object.fromEntries(params.map((param) => [param, { kind: 'expression' }])),
});

/** A flow's own functions hide the blocks of the same name. */
export function withHelpers(
  find: FindDescriptor,
  helpers: readonly { name: string; params: string[] }[] = [],
): FindDescriptor {
  const byName = new Map(helpers.map(({ name, params }) => [name, helperDescriptor(name, params)]));
  return (name) => byName.get(name) ?? find(name);
}
