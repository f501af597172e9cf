import type { DataStep } from '../data-steps/tree.js';
import type {
  Amendment,
  AssociationDefinition,
  Attribute,
  CodeActionDefinition,
  Definition,
  ElementKind,
  EntityDefinition,
  EnumerationValue,
  EventHandler,
  Index,
  Replacement,
  SecurityDefinition,
  SystemMember,
  UniqueConstraint,
  WriteCheck,
  WrittenSettings,
} from '../model/elements.js';
import type { GuardedKind, KeptKind } from '../model/kinds.js';
import type { PasswordPolicy } from '../model/password-policy.js';
import type { XPath } from '../model/xpath.js';
import type { PageOperation, Property, WidgetFilter } from '../pages/tree.js';
import type { LocatedText, Passage, Span } from '../source.js';
import type { WorkflowOperation } from '../workflows/tree.js';

export interface Create {
  readonly kind: 'create';
  readonly ifExists: 'fail' | 'modify' | 'skip';
  readonly definition: Definition;
  /** A demo user's password. It is stored only as a hash, in the user's record. */
  readonly password?: string;
}

export interface Drop {
  readonly kind: 'drop';
  readonly target: ElementKind;
  readonly name: LocatedText;
  readonly ifExists: boolean;
}

export interface RenameStatement {
  readonly target: ElementKind;
  readonly name: LocatedText;
  /** If the new name has a module, the element moves to that module. */
  readonly to: LocatedText;
}

/** Where an element moves to. The default folder is the module's root, and the default module is the current one. */
export interface Destination {
  readonly module?: LocatedText;
  readonly folder?: string;
}

export type Filing =
  | { readonly kind: 'move'; readonly target: ElementKind; readonly name: LocatedText; readonly to: Destination }
  | { readonly kind: 'move-folder'; readonly module: LocatedText; readonly path: string; readonly to: Destination }
  | { readonly kind: 'drop-folder'; readonly module: LocatedText; readonly path: string };

export interface MemberRename {
  readonly kind: 'rename-member';
  readonly name: LocatedText;
  readonly to: LocatedText;
}

/** One entry of an attribute list. */
export type MemberDeclaration =
  | { readonly kind: 'attribute'; readonly attribute: Attribute; readonly nullable: boolean }
  | { readonly kind: 'system'; readonly member: SystemMember; readonly at: Span };

export type EntityAction =
  | { readonly kind: 'add-member'; readonly declaration: MemberDeclaration; readonly ifMissing: boolean }
  | { readonly kind: 'modify-attribute'; readonly attribute: Attribute; readonly nullable: boolean }
  | { readonly kind: 'drop-member'; readonly name: LocatedText; readonly ifExists: boolean }
  | { readonly kind: 'drop-default'; readonly name: LocatedText }
  | { readonly kind: 'add-index'; readonly index: Index }
  /** An index is identified by its attributes, or by its position as in `idx1`. */
  | { readonly kind: 'drop-index'; readonly index: Index | LocatedText; readonly ifExists: boolean; readonly at: Span }
  | { readonly kind: 'add-unique'; readonly unique: UniqueConstraint }
  | { readonly kind: 'drop-unique'; readonly unique: UniqueConstraint; readonly ifExists: boolean }
  | { readonly kind: 'add-handler'; readonly handler: EventHandler; readonly ifMissing: boolean }
  | ({ readonly kind: 'drop-handler'; readonly ifExists: boolean; readonly at: Span } & Pick<
      EventHandler,
      'moment' | 'event'
    >)
  | { readonly kind: 'set'; readonly properties: Pick<EntityDefinition, 'documentation' | 'position'> };

export type EnumerationAction =
  | { readonly kind: 'add-value'; readonly value: EnumerationValue; readonly ifMissing: boolean }
  | { readonly kind: 'set-caption'; readonly name: LocatedText; readonly caption: string }
  | { readonly kind: 'drop-value'; readonly name: LocatedText; readonly ifExists: boolean }
  | { readonly kind: 'set'; readonly documentation: string };

export type AssociationProperties = Partial<Omit<AssociationDefinition, 'kind' | 'name'>>;
export type SecurityProperties = Partial<Pick<SecurityDefinition, 'level' | 'demoUsers' | 'guestRole'>> &
  PasswordPolicy;

export type Alter =
  | {
      readonly kind: 'alter-entity';
      readonly name: LocatedText;
      readonly actions: readonly (EntityAction | MemberRename)[];
    }
  | {
      readonly kind: 'alter-enumeration';
      readonly name: LocatedText;
      readonly actions: readonly (EnumerationAction | MemberRename)[];
    }
  | { readonly kind: 'alter-association'; readonly name: LocatedText; readonly properties: AssociationProperties }
  | {
      readonly kind: 'alter-user-role';
      readonly name: LocatedText;
      readonly add: boolean;
      readonly roles: readonly LocatedText[];
    }
  | { readonly kind: 'alter-security'; readonly properties: SecurityProperties }
  | DocumentChange;

/** A change to a document that is stored but not run. */
export type DocumentChange =
  /** A null `afterStartup` clears it. */
  | {
      readonly kind: 'alter-settings';
      /** A key whose value is undefined removes that setting. */
      readonly values?: WrittenSettings;
      readonly afterStartup?: LocatedText | null;
      readonly amendments: readonly Amendment[];
    }
  | {
      readonly kind: 'amend';
      readonly target: KeptKind | 'module';
      readonly name: LocatedText;
      readonly amendment: Amendment;
    }
  | {
      readonly kind: 'replace-action';
      readonly target: CodeActionDefinition['kind'];
      readonly name: LocatedText;
      /** Absent for `run none`. */
      readonly replacement?: Replacement;
    }
  | {
      readonly kind: 'alter-page';
      readonly target: 'page' | 'snippet';
      readonly name: LocatedText;
      readonly operations: readonly PageOperation[];
    }
  | { readonly kind: 'update-widgets'; readonly properties: readonly Property[]; readonly filter: WidgetFilter }
  | { readonly kind: 'alter-workflow'; readonly name: LocatedText; readonly operations: readonly WorkflowOperation[] };

/** Rights as a grant or a revoke lists them. */
export interface RightList {
  readonly create: boolean;
  readonly delete: boolean;
  readonly read: { readonly all: boolean; readonly members: readonly LocatedText[] };
  readonly write: { readonly all: boolean; readonly members: readonly LocatedText[] };
}

export interface AccessChangeStatement {
  readonly kind: 'grant' | 'revoke';
  readonly entity: LocatedText;
  readonly roles: readonly LocatedText[];
  readonly rights: RightList;
  /** In a revoke, the XPath and the check each limit it to the rules that have the same one. */
  readonly xpath?: XPath;
  readonly check?: WriteCheck;
}

export interface DocumentAccess {
  readonly kind: 'document-access';
  readonly grant: boolean;
  readonly target: GuardedKind;
  readonly name: LocatedText;
  readonly roles: readonly LocatedText[];
}

export type Listing =
  | Exclude<ElementKind, 'security' | 'flow access'>
  | 'catalog tables'
  | 'folders'
  | 'jar dependencies'
  | 'navigation homes'
  | 'project security'
  | 'security matrix'
  | 'version';

/** Without a `target`, the subject is the element of any kind that has this name. */
export interface QuerySubject {
  readonly target?: ElementKind;
  readonly name: LocatedText;
}

export interface TraceQuery extends QuerySubject {
  readonly kind: 'trace';
  readonly trace: 'callers' | 'callees' | 'references' | 'impact' | 'context';
  readonly depth?: number;
}

export type QueryStatement =
  | { readonly kind: 'show'; readonly listing: Listing; readonly module?: LocatedText }
  | ({ readonly kind: 'show-access' } & QuerySubject)
  | { readonly kind: 'show-structure'; readonly depth?: number; readonly module?: LocatedText; readonly all: boolean }
  | { readonly kind: 'show-widgets'; readonly filter: WidgetFilter }
  | { readonly kind: 'show-menu'; readonly profile?: LocatedText }
  | TraceQuery
  | ({ readonly kind: 'describe'; readonly withAll: boolean } & QuerySubject)
  | { readonly kind: 'describe-all'; readonly target: ElementKind }
  | { readonly kind: 'describe-default-pages' }
  | { readonly kind: 'describe-table'; readonly table: LocatedText }
  | {
      readonly kind: 'describe-widgets';
      readonly target: 'page' | 'snippet';
      readonly name: LocatedText;
      readonly widget?: LocatedText;
      readonly stylingOnly: boolean;
    }
  | ({ readonly kind: 'preview-rename' } & RenameStatement)
  | { readonly kind: 'search'; readonly words: LocatedText }
  | { readonly kind: 'select'; readonly sql: Passage }
  | { readonly kind: 'refresh' }
  /** A statement that only mxcli or Mendix can run. It does not change the model. */
  | { readonly kind: 'skipped'; readonly what: string };

export interface ConnectTarget {
  readonly kind: 'local' | 'mcp';
  readonly target: string;
}

/** Only the command line takes these. */
export type SessionStatement = { readonly kind: 'session' } & (
  | { readonly command: 'disconnect' | 'status' | 'exit' }
  /** `connection` is absent for the forms of `connect` that do nothing. */
  | { readonly command: 'connect'; readonly connection?: ConnectTarget }
  | { readonly command: 'set format'; readonly json: boolean }
  | { readonly command: 'help'; readonly topic: string }
  | { readonly command: 'execute script'; readonly path: string }
);

export type WriteStatement =
  | Create
  | Drop
  | Alter
  | ({ readonly kind: 'rename' } & RenameStatement)
  | Filing
  | AccessChangeStatement
  | DocumentAccess
  | DataStep
  | { readonly kind: 'update-security' };

export type Placed<Body> = Body & { readonly at: Span };
export type StatementBody = WriteStatement | QueryStatement | SessionStatement;
export type Statement = Placed<StatementBody>;
export type AccessStatement = Placed<AccessChangeStatement>;

const READS: Record<(QueryStatement | SessionStatement)['kind'], true> = {
  show: true,
  'show-access': true,
  'show-structure': true,
  'show-widgets': true,
  'show-menu': true,
  trace: true,
  describe: true,
  'describe-all': true,
  'describe-default-pages': true,
  'describe-table': true,
  'describe-widgets': true,
  'preview-rename': true,
  search: true,
  select: true,
  refresh: true,
  skipped: true,
  session: true,
};

export const isWrite = (statement: Statement): statement is Placed<WriteStatement> =>
  !Object.hasOwn(READS, statement.kind);
