// A page with its names resolved. Its layout, snippets and menus are copied in, so that one array of slots serves it all.

import type { BoundArgument, BoundExpression, BoundRetrieve, Variable } from '../microflow/bound.js';
import type { AttributeMember, Link } from '../model/domain.js';
import type { Element, Entity } from '../model/elements.js';

/** Unique in its page, and made of letters, digits, `_` and `~`. It comes from the widget's name, if that has one. */
export type WidgetId = string;

/** Without a setting, a Decimal has two places, digits are not grouped, and a date shows without its time. */
export interface Format {
  /** `auto` gives two places, and more where the value has them. `exact` gives just those that it has. */
  readonly decimals?: number | 'auto' | 'exact';
  readonly groupsDigits?: boolean;
  readonly dateParts?: 'date' | 'time' | 'date-time';
  /** It goes before `dateParts`. */
  readonly datePattern?: string;
}

export interface FormattedValue {
  readonly value: BoundExpression;
  readonly format: Format;
}

/** Text and values, to be joined. */
export type Template = readonly (string | FormattedValue)[];

/** From an object to an attribute. Only in a filter can a link lead to many objects. */
export interface AttributePath {
  readonly links: readonly Link[];
  readonly member: AttributeMember;
}

export interface BoundAttribute extends AttributePath {
  /** The object that has the attribute, at the end of the links. */
  readonly owner: BoundExpression;
  readonly value: BoundExpression;
}

/** The association that a combo box sets. */
export interface BoundReference {
  readonly owner: BoundExpression;
  readonly link: Link;
  /** An object, or a list if the link leads to many. */
  readonly value: BoundExpression;
}

export type BoundIcon =
  /** The name is without its collection, such as `credit-card`. It has a glyph if the model has its font. */
  | {
      readonly kind: 'named';
      readonly name: string;
      readonly glyph?: { readonly family: string; readonly character: string };
    }
  /** `Module.Collection.Name` */
  | { readonly kind: 'image'; readonly image: string };

/** It has one argument for each parameter, in their order. */
export interface FlowCall {
  readonly callee: 'microflow' | 'nanoflow';
  readonly name: string;
  readonly arguments: readonly BoundArgument[];
}

/** It has one argument for each parameter, in their order. */
export interface PageCall {
  readonly page: string;
  readonly arguments: readonly BoundArgument[];
  /** In place of the page's own title. */
  readonly title?: Template;
}

/** `what` names something that cannot be shown or run, to follow "Modelwright cannot run". */
export interface Unsupported {
  readonly kind: 'unsupported';
  readonly what: string;
}

/** With `awaitsUser` it is of user tasks, and finds only those that wait for the user. */
export type SourceRetrieve = BoundRetrieve & { readonly awaitsUser?: boolean };

/** A widget whose source is unsupported is itself unsupported. */
export type DataSource =
  /** A parameter, a path of associations, or a list's selection. It gives an object or a list. */
  | { readonly kind: 'context'; readonly value: BoundExpression }
  | { readonly kind: 'database'; readonly retrieve: SourceRetrieve }
  /** The instances that have `subject` as their context, or the context of the task or instance `subject`. */
  | { readonly kind: 'workflow'; readonly gives: 'instances' | 'context'; readonly subject: BoundExpression }
  | { readonly kind: 'flow'; readonly call: FlowCall };

/** Objects, each of which is put into `item` while what is inside the widget is worked out. */
export interface Items {
  readonly source: DataSource;
  readonly entity: Entity;
  readonly item: Variable;
}

export interface CallSettings {
  readonly validates: boolean;
  /** The user is told in words what the flow has returned. */
  readonly showsResult?: boolean;
  /** Unless the flow declines, with feedback, a warning or an error. */
  readonly closesPage?: boolean;
}

interface Concluding {
  /** The page's edits are saved first, in the same transaction. */
  readonly saves: boolean;
  readonly closesPage: boolean;
  readonly showsResult?: boolean;
}

/** Without `task`, it is about the task that the page was opened for. */
export type WorkflowPageAction = { readonly kind: 'workflow' } & (
  | ({ readonly does: 'complete'; readonly task?: BoundExpression; readonly outcome: string } & Concluding)
  | { readonly does: 'take' | 'release'; readonly task?: BoundExpression }
  | {
      readonly does: 'open-task';
      readonly task: BoundExpression;
      readonly takes: boolean;
      readonly opensTaken: boolean;
    }
  | { readonly does: 'open'; readonly instance: BoundExpression; readonly defaultPage?: string }
  | ({ readonly does: 'start'; readonly workflow: Element<'workflow'>; readonly subject: BoundExpression } & Concluding)
  /** A model without workflows has no such page. */
  | { readonly does: 'inbox'; readonly page?: string }
);

export type ActionBody =
  | WorkflowPageAction
  | { readonly kind: 'save' | 'cancel'; readonly closesPage: boolean }
  | { readonly kind: 'close' | 'home' | 'sign-in' | 'sign-out' }
  /** `objects` is an object or a list. */
  | { readonly kind: 'delete'; readonly objects: BoundExpression; readonly closesPage: boolean }
  /** The new object is put into `result`, linked from `owner` if there is one, and then `opens` is worked out. */
  | {
      readonly kind: 'create';
      readonly entity: Entity;
      readonly result: Variable;
      readonly over?: Pick<BoundReference, 'owner' | 'link'>;
      readonly opens?: PageCall;
    }
  | { readonly kind: 'show-page'; readonly opens: PageCall }
  | ({ readonly kind: 'call'; readonly call: FlowCall } & CallSettings)
  /** It runs a flow of the Flow language, as `run_action` does. */
  | ({ readonly kind: 'call-flow'; readonly call: Omit<FlowCall, 'callee'> } & CallSettings)
  | { readonly kind: 'open-link'; readonly address: Template }
  | Unsupported;

export type BoundAction = ActionBody & {
  /** A delete has one unless the page switches it off. */
  readonly confirm?: { readonly question: Template; readonly proceed: string; readonly cancel: string };
  readonly progress?: Template;
};

export interface Appearance {
  /** With those of its design properties. */
  readonly classes?: string;
  readonly style?: string;
  readonly dynamicClasses?: BoundExpression;
}

export interface WidgetBase extends Appearance {
  readonly id: WidgetId;
  readonly name?: string;
  readonly visible?: BoundExpression;
  /** The user needs one of these module roles to see it. */
  readonly roles?: readonly string[];
}

/** What the enclosing data views and lists say of editing and labels is already worked into it. */
export interface InputBase {
  readonly label?: Template;
  /** Of 12, with 0 for a label above the input. */
  readonly labelWidth: number;
  readonly placeholder?: Template;
  /** Undefined if the page always allows editing. */
  readonly editable?: BoundExpression;
  readonly readOnlyStyle: 'control' | 'text';
  /** The input's value is put into `value`, and then `holds` must be true. */
  readonly validation?: { readonly value: Variable; readonly holds: BoundExpression; readonly message: Template };
  /** Its validation asks for a value. */
  readonly isRequired: boolean;
  readonly onChange?: BoundAction;
}

/** An input edits an attribute or one of the page's variables. */
export type InputTarget =
  | ({ readonly kind: 'attribute' } & BoundAttribute)
  | { readonly kind: 'variable'; readonly variable: Variable; readonly value: BoundExpression };

/** The objects to choose from. `searched` are the attributes that the caption shows. */
export interface Options extends Items {
  readonly caption: Template;
  readonly searched: readonly AttributePath[];
}

export interface ValueOption {
  readonly caption: Template;
  readonly value: BoundExpression;
}

/** Both variables can be read anywhere on the page, so they are filled before anything else is worked out. */
export interface Selection {
  readonly mode: 'single' | 'multi';
  /** The first selected object, or empty. */
  readonly first: Variable;
  /** The list of all that are selected. */
  readonly all: Variable;
  readonly onChange?: BoundAction;
}

export interface ListBase extends Items {
  readonly pageSize: number;
  readonly paging: 'buttons' | 'more' | 'scroll';
  readonly pagingPosition: 'top' | 'bottom' | 'both';
  readonly selection?: Selection;
  /** For a row, as is `rowClasses`. */
  readonly onClick?: BoundAction;
  readonly rowClasses?: BoundExpression;
  /** The control bar, the search box and other filters outside the columns. It has no row. */
  readonly header: Widgets;
  readonly empty: Widgets;
  /** All filters of the header and of the columns. */
  readonly filters: readonly WidgetOf<'filter'>[];
}

export interface BoundColumn {
  readonly id: WidgetId;
  readonly name?: string;
  /** It has no row, and neither has `visible`. */
  readonly caption: Template;
  readonly visible?: BoundExpression;
  /** What it is sorted by. */
  readonly attribute?: BoundAttribute;
  readonly content:
    | { readonly kind: 'text'; readonly text: Template }
    | { readonly kind: 'widgets'; readonly children: Widgets };
  readonly cellClasses?: BoundExpression;
  readonly filter: Widgets;
  readonly align: 'left' | 'center' | 'right';
  /** A weight, or `fit` for the width of its content. */
  readonly width: number | 'fit';
  readonly wraps: boolean;
  readonly isSortable: boolean;
  readonly isResizable: boolean;
  readonly isDraggable: boolean;
  /** Undefined if the user cannot hide it. */
  readonly hiding?: 'shown' | 'hidden';
}

export const FILTER_OPERATORS = [
  'contains',
  'startsWith',
  'endsWith',
  'equal',
  'notEqual',
  'greater',
  'greaterEqual',
  'smaller',
  'smallerEqual',
  'between',
  'empty',
  'notEmpty',
] as const;
export type FilterOperator = (typeof FILTER_OPERATORS)[number];

export interface FilterBase {
  readonly list: WidgetId;
  readonly label: Template;
  readonly placeholder?: Template;
  readonly operator: FilterOperator;
  /** Whether the user may choose another operator. */
  readonly isAdjustable: boolean;
  readonly initial?: BoundExpression;
  /** Each word of the text may be in another of the attributes. */
  readonly findsWords?: boolean;
}

export type FilterTarget =
  /** A row matches if one of the attributes does. `choice` is for an enumeration or a Boolean. */
  | { readonly type: 'text' | 'number' | 'date' | 'choice'; readonly attributes: readonly AttributePath[] }
  /** A row matches if the links lead to the chosen object. */
  | { readonly type: 'reference'; readonly links: readonly Link[]; readonly options: Options };

export interface ChartSeries extends Items {
  /** For a pie these are the slice's name and its value. In a heat map `size` is the cell's value. */
  readonly x: BoundExpression;
  readonly y: BoundExpression;
  readonly size?: BoundExpression;
  /** With it there is a series for each value, and `name` is worked out for an item. */
  readonly groupBy?: BoundExpression;
  readonly name: Template;
  readonly aggregation: 'none' | 'count' | 'sum' | 'avg' | 'min' | 'max' | 'median' | 'mode' | 'first' | 'last';
  readonly isSmooth: boolean;
  readonly color?: BoundExpression;
  readonly onClick?: BoundAction;
}

export interface BoundMenuItem {
  readonly id: WidgetId;
  readonly caption: string;
  readonly icon?: BoundIcon;
  readonly action?: BoundAction;
  readonly items: readonly BoundMenuItem[];
}

/** Of 12, or `fill` for a share of what is left, or `fit` for the width of its content. */
export type ColumnWidth = number | 'fill' | 'fit';

export type WidgetBody =
  | { readonly kind: 'container'; readonly tag?: string; readonly onClick?: BoundAction; readonly children: Widgets }
  /** The children of `regions` are regions, and those of `tabs` are tabs. */
  | { readonly kind: 'layout-grid' | 'row' | 'regions' | 'tabs'; readonly children: Widgets }
  | {
      readonly kind: 'column';
      readonly desktop: ColumnWidth;
      readonly tablet: ColumnWidth;
      readonly phone: ColumnWidth;
      readonly children: Widgets;
    }
  | {
      readonly kind: 'region';
      readonly region: 'top' | 'left' | 'center' | 'right' | 'bottom';
      readonly canToggle: boolean;
      readonly children: Widgets;
    }
  | { readonly kind: 'sidebar-toggle'; readonly caption: Template }
  | { readonly kind: 'menu'; readonly shape: 'tree' | 'bar'; readonly items: readonly BoundMenuItem[] }
  | { readonly kind: 'tab'; readonly caption: Template; readonly isDefault: boolean; readonly children: Widgets }
  /** Of the groups that share an `accordion`, one is open at a time. */
  | {
      readonly kind: 'group';
      readonly shape: 'box' | 'accordion' | 'menu';
      readonly header: Widgets;
      /** Undefined if it cannot be collapsed. */
      readonly startsOpen?: boolean;
      readonly accordion?: WidgetId;
      readonly children: Widgets;
    }
  /** `tag` is `span`, `p`, `label`, or `h1` to `h6`. */
  | { readonly kind: 'text'; readonly tag: string; readonly text: Template }
  | { readonly kind: 'html'; readonly html: Template }
  /** It runs its action when it appears and then at each interval, or with `watched` whenever that value changes. */
  | {
      readonly kind: 'timer';
      readonly action: BoundAction;
      readonly delayMs: number;
      readonly intervalMs?: number;
      readonly watched?: BoundExpression;
    }
  /** It stands in a list's header. */
  | { readonly kind: 'select-all'; readonly caption: Template }
  /** The title of the open page. */
  | { readonly kind: 'title' }
  /** Says in words where a task stands for the user. */
  | { readonly kind: 'task-status'; readonly task?: BoundExpression }
  | {
      readonly kind: 'button';
      readonly caption: Template;
      readonly tooltip?: Template;
      readonly icon?: BoundIcon;
      /** In lower case, as in `btn-primary`. */
      readonly buttonStyle: string;
      readonly isLink: boolean;
      readonly onClick?: BoundAction;
    }
  | {
      readonly kind: 'image';
      /** `object` gives a System.Image. */
      readonly picture?:
        | BoundIcon
        | { readonly kind: 'url'; readonly url: Template }
        | { readonly kind: 'object'; readonly object: BoundExpression; readonly otherwise?: BoundIcon };
      readonly alt: Template;
      /** CSS lengths. */
      readonly width?: string;
      readonly height?: string;
      readonly onClick?: BoundAction;
    }
  | ({
      readonly kind: 'data-view';
      /** Undefined if the page always allows editing. */
      readonly editable?: BoundExpression;
      readonly emptyText?: Template;
      readonly children: Widgets;
      readonly footer: Widgets;
    } & Items)
  | ({
      readonly kind: 'text-input';
      readonly target: InputTarget;
      readonly format: Format;
      readonly isPassword: boolean;
      /** For a text area. */
      readonly lines?: number;
      readonly maxLength?: number;
      /** Set if an edit is handed over while the user types. */
      readonly sendsAfterMs?: number;
      readonly onEnterKey?: BoundAction;
    } & InputBase)
  | ({ readonly kind: 'check-input'; readonly target: InputTarget; readonly shape: 'box' | 'switch' } & InputBase)
  | ({ readonly kind: 'date-input'; readonly target: InputTarget; readonly format: Format } & InputBase)
  /** Without `values` it offers those of its enumeration or Boolean. */
  | ({
      readonly kind: 'choice-input';
      readonly target: InputTarget;
      /** The page lists them, or each of the objects gives one. */
      readonly values?: readonly ValueOption[] | (Options & ValueOption);
      readonly shape: 'combo' | 'select' | 'radio';
    } & InputBase)
  | ({
      readonly kind: 'reference-input';
      readonly reference: BoundReference | Extract<InputTarget, { kind: 'variable' }>;
      readonly options: Options;
      readonly shape: 'combo' | 'select' | 'radio';
    } & InputBase)
  | ({
      readonly kind: 'range-input';
      readonly target: InputTarget;
      readonly shape: 'slider' | 'stars';
      readonly min: BoundExpression;
      readonly max: BoundExpression;
      readonly step: BoundExpression;
    } & InputBase)
  /** `object` gives a System.FileDocument. Extensions are in lower case, without the dot. */
  | ({
      readonly kind: 'file-input';
      readonly object: BoundExpression;
      /** A Binary attribute to edit, in place of the contents of a file document. */
      readonly target?: InputTarget;
      readonly isImage: boolean;
      readonly allows: 'upload' | 'download' | 'both';
      readonly maxBytes: number;
      readonly extensions?: readonly string[];
      readonly showsInBrowser: boolean;
    } & InputBase)
  | ({ readonly kind: 'grid'; readonly columns: readonly BoundColumn[] } & ListBase)
  /** A row takes the template of its nearest type, or else `children`. */
  | ({
      readonly kind: 'list-view';
      readonly children: Widgets;
      /** `header` stands before each row whose `by` is not that of the row before. */
      readonly groups?: { readonly by: Template; readonly header: Widgets };
      readonly templates: readonly { readonly entity: Entity; readonly children: Widgets }[];
    } & ListBase)
  | ({
      readonly kind: 'gallery';
      readonly perRow: readonly [desktop: number, tablet: number, phone: number];
      readonly children: Widgets;
    } & ListBase)
  /** Each item is a group that expands, unless `startsOpen` is undefined. */
  | ({
      readonly kind: 'tree';
      readonly header: Widgets;
      readonly startsOpen?: boolean;
      readonly children: Widgets;
    } & Items)
  | ({ readonly kind: 'filter' } & FilterBase & FilterTarget)
  | { readonly kind: 'badge'; readonly text: Template; readonly onClick?: BoundAction }
  | {
      readonly kind: 'progress';
      readonly value: BoundExpression;
      readonly min: BoundExpression;
      readonly max: BoundExpression;
      /** Undefined for the percentage. */
      readonly text?: Template;
      readonly onClick?: BoundAction;
    }
  | {
      readonly kind: 'chart';
      readonly shape: 'column' | 'bar' | 'line' | 'area' | 'bubble' | 'pie' | 'heat-map';
      readonly series: readonly ChartSeries[];
      readonly xLabel?: Template;
      readonly yLabel?: Template;
      readonly showsLegend: boolean;
      readonly isStacked: boolean;
      /** Of a pie, in percent. */
      readonly holeRadius: number;
      readonly height?: string;
    }
  /** An application's own widget with a Vega or Vega-Lite spec. A click puts the mark's JSON into `selection`. */
  | {
      readonly kind: 'vega';
      readonly spec: string;
      /** It gives JSON, which becomes the data set `datasetName`. */
      readonly data?: BoundExpression;
      readonly datasetName?: string;
      readonly dataUrl?: BoundExpression;
      readonly height?: string;
      readonly selection?: BoundAttribute;
      readonly onClick?: BoundAction;
    }
  | Unsupported;

export type BoundWidget = WidgetBody & WidgetBase;
export type Widgets = readonly BoundWidget[];
export type WidgetOf<Kind extends BoundWidget['kind']> = BoundWidget & { readonly kind: Kind };
export type ListWidget = WidgetOf<'grid' | 'list-view' | 'gallery'>;

/** One part of an address, between slashes. An object is found by `member`, or without one by its id. */
export type UrlSegment = string | { readonly parameter: Variable; readonly member?: AttributeMember };

/** What is needed to open a page, which is known without binding its widgets. */
export interface PageSignature {
  readonly name: string;
  /** They take the first slots. */
  readonly parameters: readonly (Variable & { readonly isRequired: boolean })[];
  /** Under `/p/`. */
  readonly url?: readonly UrlSegment[];
  /** The module roles that may open it. */
  readonly roles: readonly string[];
}

export interface BoundPage extends PageSignature, Appearance {
  readonly title: Template;
  /** The close button does what the button `closeButton` does. Without one, it cancels the changes. */
  readonly popup?: { readonly width?: number; readonly height?: number; readonly closeButton?: WidgetId };
  /** They live as long as the open page, and get their first values in this order. */
  readonly variables: readonly { readonly variable: Variable; readonly initial: BoundExpression }[];
  readonly slots: number;
  /** Its writes must stay inside their rules, as those of the record tools do, and it hides what the rules hide. */
  readonly isGeneric?: boolean;
  /** The layout's widgets, with the page's own in place of the placeholders. */
  readonly children: Widgets;
  /** The lists that have a selection. */
  readonly selectable: readonly ListWidget[];
}

export interface Home {
  readonly kind: 'page' | 'microflow' | 'nanoflow';
  readonly name: string;
}

/** Its menu is not here, but in the menu widgets of each page. */
export interface BoundNavigation {
  readonly profile: string;
  readonly title?: string;
  readonly home?: Home;
  /** The first whose user role the user has goes before `home`. */
  readonly roleHomes: readonly (Home & { readonly userRole: string })[];
  readonly loginPage?: string;
  readonly notFoundPage?: string;
}

/** The pages of one schema, each bound when it is first asked for. Names ignore case, and nothing here throws. */
export interface BoundPages {
  page(name: string): BoundPage | undefined;
  signature(name: string): PageSignature | undefined;
  signatures(): readonly PageSignature[];
  /** `Responsive`, `Phone` or `Tablet`. Undefined if the model lacks the profile. */
  navigation(profile: string): BoundNavigation | undefined;
}
