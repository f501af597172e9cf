import type { HttpMethod } from '../microflow/tree.js';
import type { ValueType } from '../microflow/value-type.js';
import type { AttributeMember, Link } from '../model/domain.js';
import type { Element, Entity } from '../model/elements.js';
import type { ModelReference } from '../model/references.js';
import type { Problem } from '../problems.js';

/** What a sample says of a value. A `null`, the item of an empty array and a value of mixed types are `unknown`. */
export type JsonShape =
  | { readonly kind: 'object'; readonly members: readonly JsonMember[] }
  | { readonly kind: 'array'; readonly item: JsonShape; readonly itemName: string }
  | { readonly kind: 'string' | 'number' | 'boolean'; readonly sample: string }
  | { readonly kind: 'unknown' };

export interface JsonMember {
  readonly key: string;
  /** Mendix's name for it, which a mapping may use in place of the key. */
  readonly exposedName: string;
  readonly shape: JsonShape;
}

/** Each item of an array. */
export const EACH = Symbol('each');
/** Each item if the value is an array, and otherwise the value itself. It stands where no structure says which. */
export const ONE_OR_EACH = Symbol('one or each');

/** The way from one JSON value to those inside it. A string is a key. */
export type JsonPath = readonly (string | typeof EACH | typeof ONE_OR_EACH)[];

/** A microflow that turns one value into another. */
export interface Converter {
  readonly microflow: string;
  readonly takes: ValueType;
  readonly gives: ValueType;
}

/** A microflow that supplies a line's objects. */
export interface ObjectSource {
  readonly microflow: string;
  readonly arguments: readonly (
    | /** The object of an enclosing line. 1 is the nearest, and an import's parameter encloses its root. */
    { readonly kind: 'parent'; readonly levels: number }
    | { readonly kind: 'value'; readonly keys: readonly string[]; readonly type: ValueType }
  )[];
}

export interface ImportValue {
  /** Empty for the value itself, in an array of texts or numbers. */
  readonly keys: readonly string[];
  readonly member: AttributeMember;
  readonly isKey: boolean;
  readonly converter?: Converter;
}

export interface ImportObject {
  /** From the value of the enclosing line. */
  readonly path: JsonPath;
  readonly entity: Entity;
  /** From the object of the enclosing line. */
  readonly link?: Link;
  readonly obtain: 'create' | 'find' | ObjectSource;
  readonly ifNotFound: 'create' | 'ignore' | 'error';
  readonly values: readonly ImportValue[];
  readonly children: readonly ImportObject[];
}

/** The JSON that an export writes for the current object. */
export type ExportNode =
  | {
      readonly kind: 'value';
      readonly member: AttributeMember;
      readonly converter?: Converter;
      /** The type of the attribute, or of the converter's result. */
      readonly type: ValueType;
      /** The structure has text here, so a number or a Boolean goes in quotes. */
      readonly asText: boolean;
    }
  | { readonly kind: 'object'; readonly members: ReadonlyMap<string, ExportNode> }
  | { readonly kind: 'array'; readonly item: ExportNode }
  /** Gives `node` once for each object, which becomes the current one. Outside an array there may be one at most. */
  | {
      readonly kind: 'objects';
      /** `given` are the objects that are exported, and `same` is the current object. */
      readonly from: 'given' | 'same' | Link | ObjectSource;
      readonly entity: Entity;
      readonly node: ExportNode;
    };

interface MappingBase {
  readonly name: string;
  /** The entity of the root line. */
  readonly entity: Entity;
  /** Whether a message holds one such object or a list of them. Without a structure it may hold either. */
  readonly holds: 'object' | 'list' | 'either';
  /** The structure's sample. */
  readonly shape: JsonShape;
}

export interface ImportMapping extends MappingBase {
  readonly kind: 'import';
  readonly parameter?: Entity;
  readonly root: ImportObject;
}

export interface ExportMapping extends MappingBase {
  readonly kind: 'export';
  /** Where it holds `either`, this is the JSON of one object, and a list is an array of those. */
  readonly root: ExportNode;
  readonly writesNulls: boolean;
}

/** A document that is stored, and cannot run. `what` ends the sentence "Modelwright cannot run …". */
export interface Unusable {
  readonly kind: 'unusable';
  readonly what: string;
}

/** A document's typed tree, with what binding it has found. */
export interface BoundDocument<Tree> {
  readonly tree: Tree | Unusable;
  readonly errors: readonly Problem[];
  readonly warnings: readonly Problem[];
  readonly references: readonly ModelReference[];
}

export interface RestParameter {
  readonly name: string;
  readonly type: ValueType;
}

/** A text of a request, with the places that a call fills in. */
export type RequestText = readonly (string | RestParameter | Element<'constant'>)[];

export interface RestOperation {
  readonly name: string;
  readonly method: HttpMethod;
  readonly path: RequestText;
  /** All that a call can give, those of the query included. */
  readonly parameters: readonly RestParameter[];
  readonly query: readonly { readonly key: string; readonly parameter: RestParameter }[];
  readonly headers: readonly { readonly name: string; readonly value: RequestText }[];
  /** In seconds. */
  readonly timeout?: string;
  readonly body:
    | { readonly kind: 'none' | 'json' | 'string' | 'file' }
    | { readonly kind: 'template'; readonly text: RequestText }
    | ExportMapping
    | Unusable;
  readonly response: { readonly kind: 'none' | 'json' | 'string' | 'file' | 'status' } | ImportMapping | Unusable;
}

export interface RestClient {
  readonly kind: 'client';
  readonly baseUrl: RequestText;
  readonly credentials?: { readonly user: RequestText; readonly password: RequestText };
  readonly operations: readonly RestOperation[];
}
