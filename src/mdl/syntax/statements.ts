import type {
  AssociationDefinition,
  Attribute,
  Definition,
  ElementKind,
  EntityDefinition,
  EnumerationValue,
  Index,
  SecurityDefinition,
  SystemMember,
} from '../model/elements.js';
import type { XPath } from '../model/xpath.js';
import type { Span, Written } from '../source.js';

export interface Create {
  readonly kind: 'create';
  readonly ifExists: 'fail' | 'modify' | 'skip';
  readonly definition: Definition;
  /** A demo user's. It goes to the user's record as a hash, and nowhere else. */
  readonly password?: string;
}

export interface Drop {
  readonly kind: 'drop';
  readonly target: ElementKind;
  readonly name: Written;
  readonly ifExists: boolean;
}

/** One entry of an attribute list. */
export type MemberDeclaration =
  | { readonly kind: 'attribute'; readonly attribute: Attribute; readonly nullable: boolean }
  | { readonly kind: 'system'; readonly member: SystemMember; readonly at: Span };

export type EntityAction =
  | { readonly kind: 'add-member'; readonly declaration: MemberDeclaration; readonly ifMissing: boolean }
  | { readonly kind: 'modify-attribute'; readonly attribute: Attribute; readonly nullable: boolean }
  | { readonly kind: 'drop-member'; readonly name: Written; readonly ifExists: boolean }
  | { readonly kind: 'add-index'; readonly index: Index }
  /** By its attributes, or as `idx1` by its position. */
  | { readonly kind: 'drop-index'; readonly index: Index | Written; readonly ifExists: boolean; readonly at: Span }
  | { readonly kind: 'set'; readonly properties: Pick<EntityDefinition, 'documentation' | 'position'> };

export type EnumerationAction =
  | { readonly kind: 'add-value'; readonly value: EnumerationValue; readonly ifMissing: boolean }
  | { readonly kind: 'set-caption'; readonly name: Written; readonly caption: string }
  | { readonly kind: 'drop-value'; readonly name: Written; readonly ifExists: boolean };

export type AssociationProperties = Partial<Omit<AssociationDefinition, 'kind' | 'name'>>;
export type SecurityProperties = Partial<Pick<SecurityDefinition, 'level' | 'demoUsers'>>;

export type Alter =
  | { readonly kind: 'alter-entity'; readonly name: Written; readonly actions: readonly EntityAction[] }
  | { readonly kind: 'alter-enumeration'; readonly name: Written; readonly actions: readonly EnumerationAction[] }
  | { readonly kind: 'alter-association'; readonly name: Written; readonly properties: AssociationProperties }
  | {
      readonly kind: 'alter-user-role';
      readonly name: Written;
      readonly add: boolean;
      readonly roles: readonly Written[];
    }
  | { readonly kind: 'alter-security'; readonly properties: SecurityProperties };

/** Rights as a grant or a revoke lists them. */
export interface RightList {
  readonly create: boolean;
  readonly delete: boolean;
  readonly read: { readonly all: boolean; readonly members: readonly Written[] };
  readonly write: { readonly all: boolean; readonly members: readonly Written[] };
}

export interface Access {
  readonly kind: 'grant' | 'revoke';
  readonly entity: Written;
  readonly roles: readonly Written[];
  readonly rights: RightList;
  /** In a revoke, limits it to the rule with this XPath. */
  readonly xpath?: XPath;
}

export type Listing = Exclude<ElementKind, 'security'> | 'project security' | 'security matrix' | 'structure';

export type Query =
  | { readonly kind: 'show'; readonly listing: Listing; readonly module?: Written }
  | { readonly kind: 'show-access'; readonly entity: Written }
  /** Without a target, whatever has the name. */
  | { readonly kind: 'describe'; readonly target?: ElementKind; readonly name: Written; readonly withAll: boolean };

export type StatementBody = Create | Drop | Alter | Access | Query | { readonly kind: 'update-security' };
export type Statement = StatementBody & { readonly at: Span };
export type AccessStatement = Access & { readonly at: Span };

export function isQuery(statement: Statement): statement is Query & Statement {
  return statement.kind === 'show' || statement.kind === 'show-access' || statement.kind === 'describe';
}
