import type { LocatedText } from '../source.js';
import type { Member } from './domain.js';
import type { Element, ElementKind } from './elements.js';

/** A `flow` is a document of another language. */
export type TargetKind = ElementKind | 'attribute' | 'enumeration value' | 'flow';

/** One mention of an element, or of a member of one. */
export interface ModelReference {
  readonly kind: TargetKind;
  /** Qualified: `Module.Name`, `Module.Entity.Attribute` or `Module.Enumeration.Value`. */
  readonly name: string;
  /** What the mention does with it, such as `call`, `retrieve` or `parameter`. */
  readonly use: string;
  /** The name as it was written. Inside a string, its position may be that of the opening quote. */
  readonly written: LocatedText;
}

export const toElement = ({ kind, name }: Element, written: LocatedText, use: string): ModelReference => ({
  kind,
  name: name.text,
  use,
  written,
});

/** An association is an element of its own. A system member is an attribute of the entity that switches it on. */
export function toMember(
  { kind, system, name, declaredIn, definition }: Member,
  written: LocatedText,
  use: string,
): ModelReference {
  return kind === 'attribute' || system
    ? { kind: 'attribute', name: `${declaredIn.name.text}.${name}`, use, written }
    : { kind: 'association', name: definition.name.text, use, written };
}

export const toValue = (
  enumeration: Element<'enumeration'>,
  value: string,
  written: LocatedText,
  use: string,
): ModelReference => ({
  kind: 'enumeration value',
  name: `${enumeration.name.text}.${value}`,
  use,
  written,
});
