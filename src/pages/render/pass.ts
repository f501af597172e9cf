import type { Appearance, BoundAction, BoundWidget } from '../../mdl/pages/bound.js';
import type { LiveObject } from '../../objects/index.js';
import type { EditValue } from '../protocol.js';
import type { InputWidget, Scope, WidgetEvent } from '../scope.js';
import type { OpenTab, ShownPage } from '../tab/open-tab.js';
import type { KeptFeedback } from '../tab/state.js';
import type { Look, NodeKey } from '../view.js';

/** A `disabled` action lacks an object, such as a selected row. A `hidden` one is not the user's to carry out. */
export type Availability = 'offered' | 'disabled' | 'hidden';

/** An action with the objects of its place. */
export interface PlacedAction {
  readonly action: BoundAction;
  readonly scope: Scope;
  /** `click` asks for the action. `change` follows an edit or a selection, and validates nothing. */
  readonly trigger: 'click' | 'menu' | 'change';
  /** The user has done nothing to start it, so its failure must not stop their work. */
  readonly isUnasked?: boolean;
}

export interface EditableInput {
  readonly key: NodeKey;
  readonly widget: InputWidget;
  readonly scope: Scope;
  /** Undefined if it edits a variable. */
  readonly owner: LiveObject | undefined;
}

export type Purpose = Partial<Pick<RenderPass, 'sought' | 'freshSources' | 'opensAll'>>;

/** One rendering of one page, and what it has found besides the nodes. */
export class RenderPass {
  readonly tab: OpenTab;
  readonly page: ShownPage;
  /** With it, only the way to this key is rendered. */
  readonly sought: NodeKey | undefined;
  /** Those of the sought key. */
  readonly handlers = new Map<WidgetEvent['kind'], (event: WidgetEvent) => void | Promise<void>>();
  edit: ((value: EditValue) => Promise<void>) | undefined;
  /** What a handler leaves to be carried out. */
  readonly actions: PlacedAction[] = [];
  readonly inputs: EditableInput[] = [];
  /** The objects of the data views that the user may edit. */
  readonly forms = new Set<LiveObject>();
  /** The objects that the next request needs as they are now. */
  readonly held = new Set<LiveObject>();
  readonly shownFeedback = new Set<KeptFeedback>();
  /** The keys of the widgets and of their rows. */
  readonly rendered = new Set<NodeKey>();
  /** The sources whose flows this view has run. Each runs once. Undefined if stale results will do. */
  readonly freshSources: Set<NodeKey> | undefined;
  /** Set to find all inputs of a form, those in other tabs and closed groups too. */
  readonly opensAll: boolean;
  title = '';
  /** Of the texts that its expressions have given. */
  characters = 0;
  htmlTags = 0;
  /** What was rendered before may show the old one. */
  hasChangedSelection = false;

  constructor(tab: OpenTab, page: ShownPage, purpose: Purpose) {
    this.tab = tab;
    this.page = page;
    this.sought = purpose.sought;
    this.opensAll = purpose.opensAll ?? false;
    this.freshSources = purpose.freshSources;
  }
}

/** What the engine's own renderers know besides. */
export interface EngineScope extends Scope {
  readonly pass: RenderPass;
  /** Whether there are data views around this place, and the user may change none of their objects. */
  readonly isLocked: boolean;
  look(widget: Appearance & Pick<BoundWidget, 'name'>): Promise<Look>;
  /** The scope inside a data view. */
  form(path: NodeKey, slot: number, object: LiveObject | null, isWritable: boolean): EngineScope;
}
