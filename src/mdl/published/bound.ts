import type { ExportMapping, ImportMapping } from '../mappings/bound.js';
import type { ValueType } from '../microflow/bound.js';
import type { Commit } from '../microflow/tree.js';
import type { Element, Entity } from '../model/elements.js';
import type { ModelReference } from '../model/references.js';
import type { Problem } from '../problems.js';
import type { Span } from '../source.js';
import type { Segment } from './paths.js';
import type { Authentication, Method } from './tree.js';

export interface UsedMapping<Mapping> {
  readonly mapping: Mapping;
  /** Those of its lines, if one of them has records. It then runs with the caller's rights. Otherwise this is empty. */
  readonly guarded: readonly Entity[];
}

/** How a request fills one parameter of a microflow. */
export type Argument = { readonly type: ValueType } & (
  | { readonly from: 'path' | 'query' | 'header'; readonly name: string }
  | { readonly from: 'request' | 'response' | 'text' | 'file' }
  | ({ readonly from: 'mapping' } & UsedMapping<ImportMapping>)
);

export type Result =
  | { readonly kind: 'nothing' | 'response' | 'file' }
  | { readonly kind: 'value'; readonly type: ValueType }
  | ({ readonly kind: 'mapping'; readonly isList: boolean } & UsedMapping<ExportMapping>);

export interface BoundCall {
  readonly microflow: Element<'microflow'>;
  readonly arguments: readonly Argument[];
}

interface Address {
  readonly method: Method;
  /** From the server's root. */
  readonly segments: readonly Segment[];
  readonly resource: string;
  readonly at: Span;
}

export interface BoundOperation extends Address, BoundCall {
  readonly kind: 'operation';
  readonly result: Result;
  readonly commit: Commit;
  readonly isDeprecated: boolean;
}

/** It has an address, and cannot run. */
export interface BrokenOperation extends Address {
  readonly kind: 'broken';
  readonly reason: string;
}

export interface BoundService {
  readonly element: Element<'published rest service'>;
  readonly title: string;
  readonly version: string;
  readonly base: readonly Segment[];
  readonly isEnabled: boolean;
  /** Why none of it is served, if that is so. */
  readonly whyNotServed?: string;
  readonly authentication: Authentication<BoundCall>;
  readonly operations: readonly (BoundOperation | BrokenOperation)[];
  readonly errors: readonly Problem[];
  readonly references: readonly ModelReference[];
}

export const isFromBody = ({ from }: Argument): boolean => from === 'text' || from === 'file' || from === 'mapping';
