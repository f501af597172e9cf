import { sameName } from '../../common/text.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Element, ElementKind } from '../../mdl/model/elements.js';
import type { Span } from '../../mdl/source.js';
import type { Statement } from '../../mdl/syntax/statements.js';
import type { RequireFeature } from '../capabilities.js';
import type { WidgetKeys } from '../encode/page.js';
import type { WorkflowForms } from '../encode/workflow.js';
import type { Json, Part } from '../part.js';
import type { UnitName } from '../project.js';

/** What a script does to one element. */
export interface StudioChange<Of extends Element = Element> {
  readonly before: Of | undefined;
  readonly after: Of | undefined;
  /** The element after the change or, if it is dropped, before it. */
  readonly element: Of;
  readonly document: UnitName;
  /** The script's statements about it. */
  readonly statements: readonly Statement[];
  /** The first of them. */
  readonly at: Span;
}

export type ChangeOf<Kind extends ElementKind> = StudioChange<Extract<Element, { kind: Kind }>>;

export type UpdateOperation =
  | { readonly type: 'set'; readonly value: unknown }
  | { readonly type: 'add'; readonly value: unknown; readonly index?: number }
  | { readonly type: 'remove'; readonly index: number };

export type StudioEdit = {
  /** Such as "the length of Shop.Order.Code". The same edit always has the same words. */
  readonly what: string;
  /** Where in it the difference lies. */
  readonly detail?: string;
  readonly at?: Span;
} & (
  | {
      readonly kind: 'update';
      readonly path: string;
      readonly operation: UpdateOperation;
      /** The value is the id of the element at this path. */
      readonly idOf?: string;
      /** The index of an element that is removed in the same call. */
      readonly replaces?: number;
    }
  | { readonly kind: 'create'; readonly content: Json; readonly folder: string | undefined }
  | { readonly kind: 'page'; readonly content: Json }
  | { readonly kind: 'module' | 'delete' }
  /** Studio Pro differs from the script, and no operation can fix that. */
  | { readonly kind: 'stuck' }
);

export type Update = StudioEdit & { readonly kind: 'update' };

/** Dependencies come first and removals last, so that a run which fails has lost nothing. */
export const STAGES = [
  'modules',
  'values',
  'entities',
  'attributes',
  'associations',
  'rules',
  'signatures',
  'microflows',
  'pages',
  'workflows',
  'notifying microflows',
  'navigation',
  'removed documents',
  'removed members',
  'removed entities',
] as const;

/**
 * One part of a change. It stores no positions: `next` looks at the current document, and returns the edits that are
 * still missing, or the first of them. So the same function plans, resumes an earlier run, and verifies.
 */
export interface Task {
  readonly change: StudioChange;
  readonly stage: (typeof STAGES)[number];
  /** The order within the stage. Tasks of one rank in one document are sent together. */
  readonly rank?: number;
  /** The entities of a domain model that it must see in full. */
  readonly entities?: readonly string[];
  next(live: Part | undefined): StudioEdit[];
  /** Lists what a person has made in the document that the edits would erase and the script does not recreate. */
  erases?(live: Part): string[];
  /** The statement that a path into the document belongs to. */
  locate?(live: Part, path: string): Span | undefined;
}

export interface PlanContext {
  readonly before: Domain;
  readonly after: Domain;
  readonly need: RequireFeature;
  /** Whether `before` is, in part, what an earlier run of the script found. */
  readonly isRepeat: boolean;
  /** The project's default language, which is that of a script's texts. */
  readonly language: string;
  /** True from Studio Pro 11.14 on. */
  readonly replacesElements: boolean;
  readonly workflowForms: WorkflowForms;
  readonly widgetKeys: WidgetKeys;
  /** A document as Studio Pro has it before the run. */
  live(document: UnitName): Part | undefined;
}

export const set = (what: string, path: string, value: unknown, at?: Span): Update => ({
  kind: 'update',
  what,
  at,
  path,
  operation: { type: 'set', value },
});

export const add = (what: string, path: string, value: unknown, at?: Span): Update => ({
  kind: 'update',
  what,
  at,
  path,
  operation: { type: 'add', value },
});

export const remove = (what: string, path: string, index: number): Update => ({
  kind: 'update',
  what: `the removal of ${what}`,
  path,
  operation: { type: 'remove', index },
});

export const unfixable = (what: string, at?: Span): StudioEdit => ({ kind: 'stuck', what, at });

/** An element of a document, with its current position. */
export interface LocatedPart {
  readonly part: Part;
  readonly path: string;
  readonly index: number;
}

export function findNamed(
  holder: Pick<LocatedPart, 'part' | 'path'> | undefined,
  list: string,
  name: string,
): LocatedPart | undefined {
  const parts = holder?.part.parts(list) ?? [];
  const index = parts.findIndex((one) => sameName(one.name, name));
  const part = parts[index];
  return part && { part, index, path: `${holder?.path}/${list}/${index}` };
}

export const rootOf = (live: Part | undefined): Pick<LocatedPart, 'part' | 'path'> | undefined =>
  live && { part: live, path: '' };

/**
 * Sets a field only if the script changed it and Studio Pro does not have the value yet. That keeps the changes that
 * others have made meanwhile.
 */
export function setChanged(
  what: string,
  { part, path }: Pick<LocatedPart, 'part' | 'path'>,
  key: string,
  [before, after]: readonly [unknown, string | number | boolean],
  at?: Span,
): Update[] {
  const held = typeof after === 'boolean' ? String(part.flag(key)) : part.text(key);
  return before === after || held === String(after) ? [] : [set(what, `${path}/${key}`, after, at)];
}

/** Returns the path of a translatable text, in the language that `Part.translated` reads. */
function textPath({ part, path }: Pick<LocatedPart, 'part' | 'path'>, key: string): string {
  const index = part
    .part(key)
    .parts('translations')
    .findIndex((one) => one.text('text') === part.translated(key));
  if (index >= 0) return `${path}/${key}/translations/${index}/text`;
  return typeof part.json[key] === 'string' ? `${path}/${key}` : `${path}/${key}/text`;
}

export function setText(
  what: string,
  found: Pick<LocatedPart, 'part' | 'path'>,
  key: string,
  [before, after]: readonly [string | undefined, string],
  at?: Span,
): Update[] {
  return before === after || found.part.translated(key) === after ? [] : [set(what, textPath(found, key), after, at)];
}

/** Returns the edits of the first round that has any. Later rounds may assume that earlier ones are done. */
export function firstOf(...rounds: readonly (() => StudioEdit[])[]): StudioEdit[] {
  for (const round of rounds) {
    const edits = round();
    if (edits.length > 0) return edits;
  }
  return [];
}
