import type { GxObject } from './gx-object.js';
import type { KnowledgeBase } from './knowledge-base.js';
import { qualify } from './names.js';
import { type GxProperties, isTrue } from './properties.js';
import { subtypesOf } from './subtypes.js';

/** A data type as tools show it and take it. */
export interface TypeSpec {
  /** `Numeric`, `Domain:Price`, `Attribute:ProductId`, `sdt:Order.Line, Sales`, `bc:Product`, `ext:HttpClient`. */
  readonly type?: string;
  readonly length?: number;
  readonly decimals?: number;
  readonly isCollection?: boolean;
}

/** A type with its links followed to their end. */
export interface ResolvedType {
  /** Undefined if a link leads out of the export. */
  readonly type: string | undefined;
  readonly length?: number;
  readonly decimals?: number;
  /** The nearest value of each property, along the links. */
  readonly properties: GxProperties;
  /** The attributes and domains on the way, nearest first. */
  readonly links: readonly GxObject[];
  /** The link that could not be followed. */
  readonly missing?: string;
}

export interface EnumValue {
  readonly value: string;
  readonly name: string;
  readonly description: string;
}

export const BASIC_TYPES =
  `Numeric Character VarChar LongVarChar Boolean Date DateTime GUID Image Audio Video Blob BlobFile
  Geography GeoPoint GeoLine GeoPolygon Embedding`.split(/\s+/);

/** The types that have a length, and the length that they have by default. */
export const DEFAULT_LENGTHS: ReadonlyMap<string, number> = new Map([
  ['Numeric', 4],
  ['Character', 20],
  ['VarChar', 40],
  ['LongVarChar', 2_097_152],
]);

/** The type of object that each prefix of a type names. */
export const LINK_PREFIXES: Readonly<Record<string, string>> = {
  Domain: 'Domain',
  Attribute: 'Attribute',
  sdt: 'SDT',
  bc: 'Transaction',
  exo: 'ExternalObject',
};

const numberOf = (text: string | undefined): number | undefined =>
  /^\d+$/.test(text ?? '') ? Number(text) : undefined;

const ownType = (properties: GxProperties): string =>
  (properties.get('ATTCUSTOMTYPE') || 'Numeric').replace(/^bas:/, '');

/** Returns the type as it is written, without following a link. */
export function typeSpecOf(properties: GxProperties): TypeSpec & { readonly type: string } {
  const type = properties.get('idBasedOn') || ownType(properties);
  return {
    type,
    length: numberOf(properties.get('Length')) ?? DEFAULT_LENGTHS.get(type),
    decimals: numberOf(properties.get('Decimals')) ?? (type === 'Numeric' ? 0 : undefined),
    isCollection: isTrue(properties.get('AttCollection')) || undefined,
  };
}

/** `Domain:Url, GeneXus` gives `Domain`, `Url` and `GeneXus`. */
export function splitLink(link: string): { prefix: string; name: string; module: string } {
  const colon = link.indexOf(':');
  const [name = '', module = ''] = link.slice(colon + 1).split(',');
  return { prefix: link.slice(0, Math.max(colon, 0)).trim(), name: name.trim(), module: module.trim() };
}

function nextLink(kb: KnowledgeBase, properties: GxProperties, holder: GxObject | undefined): string | undefined {
  const supertype = holder?.type === 'Attribute' && subtypesOf(kb).get(holder.name.toLowerCase())?.supertype;
  return supertype ? `Attribute:${supertype}` : properties.get('idBasedOn') || undefined;
}

/** Follows a type's links. `holder` is the attribute or domain that has these properties, if any. */
export function resolveType(kb: KnowledgeBase, own: GxProperties, holder?: GxObject): ResolvedType {
  const links: GxObject[] = [];
  let properties = own;
  for (let link = nextLink(kb, own, holder); link; ) {
    const { prefix, name, module } = splitLink(link);
    const target = kb.lookUp(prefix, qualify(module, name), '');
    if (!target || links.includes(target)) return { type: undefined, properties, links, missing: link };
    links.push(target);
    properties = new Map([...target.properties, ...properties]);
    link = nextLink(kb, target.properties, target);
  }
  const type = ownType(properties);
  const length = DEFAULT_LENGTHS.has(type)
    ? (numberOf(properties.get('Length')) ?? DEFAULT_LENGTHS.get(type))
    : undefined;
  const decimals = type === 'Numeric' ? (numberOf(properties.get('Decimals')) ?? 0) : undefined;
  return { type, length, decimals, properties, links };
}

export function enumValuesOf(properties: GxProperties): EnumValue[] {
  // A description can contain both separators, so split only where a value and a name follow.
  return (properties.get('IDEnumDefinedValues') ?? '').split(/;(?=[^,;]*,[^,;]+,)/).flatMap((entry) => {
    const [value = '', name = '', ...rest] = entry.split(',');
    return name.trim() ? { value: value.trim(), name: name.trim(), description: rest.join(',').trim() } : [];
  });
}
