import type { ScalarType, WallClock } from '../../common/scalar.js';
import { moduleOfName } from '../../common/text.js';
import type { MicroflowDefinition, NanoflowDefinition, WrittenType } from '../microflow/tree.js';
import type { ViewDefinition } from '../pages/tree.js';
import type { LocatedText, Passage } from '../source.js';
import type { WorkflowDefinition } from '../workflows/tree.js';
import { type KeptKind, livesInModule } from './kinds.js';
import type { PasswordPolicy } from './password-policy.js';
import type { XPath } from './xpath.js';

/** How each type is stored. */
export const STORED_AS = {
  String: 'text',
  Integer: 'integer',
  Long: 'long',
  Decimal: 'decimal',
  Boolean: 'boolean',
  DateTime: 'instant',
  AutoNumber: 'long',
  Binary: 'binary',
  HashedString: 'text',
  Enumeration: 'text',
} as const satisfies Record<string, ScalarType>;

export type DataType =
  /** A length of 0 is unlimited. */
  | { readonly name: 'String'; readonly length: number }
  | { readonly name: 'Enumeration'; readonly enumeration: LocatedText }
  /** `saysLocalized` is for a script that states the default. It is not stored. */
  | { readonly name: 'DateTime'; readonly wallClock?: WallClock; readonly saysLocalized?: true }
  | { readonly name: Exclude<keyof typeof STORED_AS, 'String' | 'Enumeration' | 'DateTime'> };

export const wallClockOf = (type: DataType): WallClock | undefined =>
  type.name === 'DateTime' ? type.wallClock : undefined;

export interface Constraint {
  readonly message?: string;
}

interface Named {
  readonly name: LocatedText;
  readonly documentation?: string;
}

export interface Attribute extends Named {
  readonly type: DataType;
  readonly required?: Constraint;
  readonly unique?: Constraint;
  /** Unquoted. For an enumeration, the bare name of the value. */
  readonly defaultValue?: LocatedText;
  /** Its value is not stored, but comes from a microflow. Mendix lets the microflow be chosen later. */
  readonly calculated?: { readonly by?: LocatedText };
  /** From `@RenamedFrom`. It guides the statement, and is not stored. */
  readonly renamedFrom?: LocatedText;
}

/** The members that the runtime fills in, and the pseudo-type that switches each on. */
export const SYSTEM_MEMBERS = {
  owner: 'AutoOwner',
  changedBy: 'AutoChangedBy',
  createdDate: 'AutoCreatedDate',
  changedDate: 'AutoChangedDate',
} as const;
export type SystemMember = keyof typeof SYSTEM_MEMBERS;
export const SYSTEM_MEMBER_NAMES = Object.keys(SYSTEM_MEMBERS) as SystemMember[];

export type Index = readonly { readonly attribute: LocatedText; readonly descending: boolean }[];

/** `unique (A, B)`. An association is named without its module. */
export interface UniqueConstraint extends Constraint {
  readonly members: readonly LocatedText[];
}

export const NONE = 0;
export const READ = 1;
export const WRITE = 2;
/** Each right includes the lower ones. */
export type Right = typeof NONE | typeof READ | typeof WRITE;

export interface Rights {
  readonly create: boolean;
  readonly delete: boolean;
  /** The right to every member that is not listed, including those added later. */
  readonly others: Right;
  /** By `bareKey` of the member's name. */
  readonly members: ReadonlyMap<string, { readonly name: LocatedText; readonly right: Right }>;
}

/** What a record must match after a write, where that is not the rule's own XPath. */
export type WriteCheck = XPath | 'none';

/** A rule is identified by its role, XPath and check. A grant to several roles makes one rule for each. */
export interface AccessRule extends Rights {
  readonly role: LocatedText;
  readonly xpath?: XPath;
  readonly check?: WriteCheck;
}

/** An `alter` that we store but cannot carry out. A later one with the same key replaces it. */
export interface Amendment {
  readonly key: string;
  /** What follows the element's name. */
  readonly text: Passage;
}

export interface ModuleDefinition extends Named {
  readonly kind: 'module';
  readonly amendments?: readonly Amendment[];
}

export interface EnumerationValue extends Named {
  readonly caption?: string;
}

export interface EnumerationDefinition extends Named {
  readonly kind: 'enumeration';
  readonly values: readonly EnumerationValue[];
  readonly folder?: string;
}

export interface ConstantDefinition extends Named {
  readonly kind: 'constant';
  readonly type: DataType;
  readonly defaultValue?: LocatedText;
  readonly exposedToClient: boolean;
  readonly folder?: string;
}

/** An entity has at most one for each moment and event. */
export interface EventHandler {
  readonly moment: 'before' | 'after';
  readonly event: 'create' | 'commit' | 'delete' | 'rollback';
  readonly microflow: LocatedText;
  /** False where the call is written with empty parentheses. */
  readonly passesObject: boolean;
  readonly raiseError: boolean;
}

export interface EntityDefinition extends Named {
  readonly kind: 'entity';
  /** As declared. A specialization is stored if its root is. */
  readonly persistent: boolean;
  readonly generalization?: LocatedText;
  readonly attributes: readonly Attribute[];
  readonly systemMembers: readonly SystemMember[];
  readonly indexes: readonly Index[];
  readonly uniques: readonly UniqueConstraint[];
  readonly position?: readonly [x: string, y: string];
  readonly rules: readonly AccessRule[];
  readonly handlers: readonly EventHandler[];
  /** The query of a view entity, without the enclosing parentheses. A view has no table, so it is not `persistent`. */
  readonly oql?: Passage;
}

/** What happens to the FROM records when the TO record is deleted. */
export interface DeleteBehavior {
  readonly action: 'set null' | 'cascade' | 'restrict';
  readonly message?: string;
}

export interface AssociationDefinition extends Named {
  readonly kind: 'association';
  /** The entity that holds the reference. */
  readonly from: LocatedText;
  readonly to: LocatedText;
  readonly type: 'Reference' | 'ReferenceSet';
  readonly owner: 'Default' | 'Both';
  /** Mendix's choice of storage, kept for it. The runtime always stores a Reference as a column. */
  readonly storage: 'column' | 'table';
  readonly required?: Constraint;
  /** As declared. `deleteActionOf` says what happens. */
  readonly onDelete: DeleteBehavior;
  /** What happens to the TO records when a FROM record is deleted. Absent if nothing does. */
  readonly onFromDelete?: DeleteBehavior;
}

/** A required reference cannot be cleared, so it keeps its target unless it cascades. */
export const deleteActionOf = ({ required, onDelete }: AssociationDefinition): DeleteBehavior['action'] =>
  required && onDelete.action === 'set null' ? 'restrict' : onDelete.action;

export interface ModuleRoleDefinition extends Named {
  readonly kind: 'module role';
}

export interface UserRoleDefinition extends Named {
  readonly kind: 'user role';
  readonly moduleRoles: readonly LocatedText[];
  readonly manageAllRoles: boolean;
  readonly manageableRoles: readonly LocatedText[];
}

/** A demo user. Its password is not part of the model. */
export interface DemoUserDefinition extends Named {
  readonly kind: 'demo user';
  readonly entity?: LocatedText;
  readonly userRoles: readonly LocatedText[];
}

export interface SecurityDefinition extends Named, PasswordPolicy {
  readonly kind: 'security';
  /** Kept for Mendix. The runtime applies the rules at every level. */
  readonly level: 'off' | 'prototype' | 'production';
  readonly demoUsers: boolean;
  /** The user role of callers who have not signed in. Without one they have no rights. */
  readonly guestRole?: LocatedText;
}

/** The module roles that may run, view or call an element. */
export interface Guarded {
  readonly roles: readonly LocatedText[];
}

/** The roles that may run the flow of the same name. The flow itself is a document of another language. */
export interface FlowAccessDefinition extends Named, Guarded {
  readonly kind: 'flow access';
}

interface Kept extends Named {
  /** All that follows its name. */
  readonly body: Passage;
  readonly folder?: string;
  readonly excluded?: boolean;
}

export interface KeptDefinition extends Kept, Guarded {
  readonly kind: KeptKind;
  readonly amendments: readonly Amendment[];
}

/** What runs in place of a Java or JavaScript action. */
export interface Replacement {
  readonly kind: 'microflow' | 'nanoflow' | 'flow';
  readonly name: LocatedText;
}

/** A Java or JavaScript action. Its signature is parsed from its body, so that calls can be checked. */
export interface CodeActionDefinition<Kind = 'java action' | 'javascript action'> extends Kept {
  readonly kind: Kind;
  readonly parameters: readonly { readonly name: LocatedText; readonly type: WrittenType }[];
  readonly returns?: WrittenType;
  readonly replacement?: Replacement;
}

export type SettingName = 'DefaultTimeZoneCode' | 'DefaultLanguageCode' | 'FirstDayOfWeek' | 'RoundingMode';

/** The settings that change results, as they were written. `runtimeSettingsOf` gives their values. */
export type WrittenSettings = { readonly [Name in SettingName]?: LocatedText };

/** The application's settings. The element's name is always `app`. */
export interface SettingsDefinition extends Named, WrittenSettings {
  readonly kind: 'settings';
  readonly afterStartup?: LocatedText;
  readonly amendments: readonly Amendment[];
}

export type Definition =
  | ModuleDefinition
  | EnumerationDefinition
  | ConstantDefinition
  | EntityDefinition
  | AssociationDefinition
  | ModuleRoleDefinition
  | UserRoleDefinition
  | DemoUserDefinition
  | SecurityDefinition
  | SettingsDefinition
  | (MicroflowDefinition & Guarded)
  | (NanoflowDefinition & Guarded)
  | FlowAccessDefinition
  | CodeActionDefinition<'java action'>
  | CodeActionDefinition<'javascript action'>
  | ViewDefinition<'page'>
  | ViewDefinition<'snippet'>
  | ViewDefinition<'fragment'>
  | WorkflowDefinition
  | { [Kind in KeptKind]: KeptDefinition & { readonly kind: Kind } }[KeptKind];

export type ElementKind = Definition['kind'];

/** The ids that a definition gets when it is added to a model. Stored data is tied to these ids, not to names. */
export interface Identity {
  readonly id: string;
  /** The ids of attributes or enumeration values, by their name in lower case, or of a workflow's steps. */
  readonly memberIds: ReadonlyMap<string, string>;
}

export type Element<Kind extends ElementKind = ElementKind> = Extract<Definition, { kind: Kind }> & Identity;
export type Entity = Element<'entity'>;

export function moduleOf({ kind, name }: Pick<Definition, 'kind' | 'name'>): string | undefined {
  return livesInModule(kind) ? moduleOfName(name.text) : undefined;
}

export const isKeptAsText = <D extends Definition>(definition: D): definition is Extract<D, Kept> =>
  'body' in definition && 'text' in definition.body;

export const isCodeAction = <D extends Definition>(definition: D): definition is Extract<D, CodeActionDefinition> =>
  definition.kind === 'java action' || definition.kind === 'javascript action';

export const folderOf = (definition: Definition): string | undefined =>
  'folder' in definition ? definition.folder : undefined;

export const rolesOf = (definition: Definition): readonly LocatedText[] =>
  'roles' in definition ? definition.roles : [];

export const amendmentsOf = (definition: Definition): readonly Amendment[] =>
  ('amendments' in definition && definition.amendments) || [];

export const bareName = (name: string): string => name.slice(name.lastIndexOf('.') + 1);

export function memberNames(definition: Definition): LocatedText[] {
  if (definition.kind === 'entity') return definition.attributes.map(({ name }) => name);
  return definition.kind === 'enumeration' ? definition.values.map(({ name }) => name) : [];
}

/** Maps member ids to names. The map is empty if there is no element. */
export function memberNamesById(element: Element | undefined): Map<string | undefined, LocatedText> {
  return new Map(element && memberNames(element).map((name) => [element.memberIds.get(name.text.toLowerCase()), name]));
}
