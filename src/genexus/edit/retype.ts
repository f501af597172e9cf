import { invalidArgument } from '../../common/errors.js';
import { didYouMean } from '../../common/near-name.js';
import { quote, sameName } from '../../common/text.js';
import {
  BASIC_TYPES,
  DEFAULT_LENGTHS,
  LINK_PREFIXES,
  resolveType,
  splitLink,
  type TypeSpec,
  typeSpecOf,
} from '../model/data-types.js';
import type { KnowledgeBase } from '../model/knowledge-base.js';
import { DOTTED_NAME, qualify } from '../model/names.js';
import type { GxProperties, PropertyValues } from '../model/properties.js';
import { levelAt, structureOf } from '../model/structure.js';

const EXTENDED_TYPES =
  `HttpClient HttpRequest HttpResponse WebSession Properties Property File Directory XMLReader XMLWriter
  MailMessage MailRecipient SMTPSession POP3Session RegExMatch Expression ExcelDocument Cookie Location Window Cache
  LDAPClient StringCollection`.split(/\s+/);

const SYNONYMS = new Map([
  ['int', 'Numeric(9)'],
  ['integer', 'Numeric(9)'],
  ['char', 'Character'],
]);

const SIZED = /^(\w+)\s*\(\s*(\d+)\s*(?:[.,]\s*(\d+)\s*)?\)$/;
const LINK_TARGET = new RegExp(`^${DOTTED_NAME}$`, 'u');
const LONGEST_NUMBER = 18;

/**
 * Returns a type link as GeneXus spells it. In `Sales.Order.Line`, each word may be a module, the object or a level.
 */
function findLink(kb: KnowledgeBase, prefix: string, name: string, module: string, from: string): string | undefined {
  const words = name.split('.');
  const type = LINK_PREFIXES[prefix] ?? '';
  for (let length = words.length; length >= (prefix === 'sdt' || prefix === 'bc' ? 1 : words.length); length--) {
    const target = kb.lookUp(type, qualify(module, words.slice(0, length).join('.')), from);
    const levels = words.slice(length);
    if (target && levelAt(structureOf(kb, target), levels)) {
      return `${prefix}:${[target.name, ...levels].join('.')}${target.module && `, ${target.module}`}`;
    }
  }
  // An object that is not in the export can still be in the KB, as GeneXus's own modules always are.
  const exists = /^GeneXus/.test(module) || kb.isKnownElsewhere(words[0] ?? '');
  return exists ? `${prefix}:${name}${module && `, ${module}`}` : undefined;
}

function spellType(kb: KnowledgeBase, written: string, from: string): string {
  const { prefix, name, module } = splitLink(written);
  const fits = (one: string): boolean => !prefix || sameName(one, prefix);
  const basic = fits('bas') && BASIC_TYPES.find((one) => sameName(one, name));
  if (basic) return basic;
  const prefixes = LINK_TARGET.test(qualify(module, name)) ? Object.keys(LINK_PREFIXES).filter(fits) : [];
  const [link, another] = prefixes.flatMap((one) => findLink(kb, one, name, module, from) ?? []);
  if (another)
    throw invalidArgument(`The type ${quote(written)} can mean ${link} or ${another}. Write it with its prefix.`);
  const extended = fits('ext') && EXTENDED_TYPES.find((one) => sameName(one, name));
  const found = link ?? (extended && `ext:${extended}`);
  if (found) return found;
  const types = new Set(prefixes.map((one) => LINK_PREFIXES[one]));
  const names = kb.objects.filter(({ type }) => types.has(type)).map((one) => one.name);
  throw invalidArgument(
    `There is no data type ${quote(written)}.${didYouMean(name, prefix ? names : [...BASIC_TYPES, ...names])}`,
    `Use ${BASIC_TYPES.slice(0, 8).join(', ')}, or a link such as Domain:Price, Attribute:ProductId or sdt:Order.`,
  );
}

/** Normalizes `Numeric(8.2)` or `Int` to a plain type and a size. */
function withSize(spec: TypeSpec): TypeSpec {
  const written = spec.type?.trim() ?? '';
  const type = SYNONYMS.get(written.toLowerCase()) ?? written;
  const [, name, length, decimals] = SIZED.exec(type) ?? [];
  if (!name) return { ...spec, type: spec.type && type };
  return {
    ...spec,
    type: SYNONYMS.get(name.toLowerCase())?.replace(/\(.*/, '') ?? name,
    length: spec.length ?? Number(length),
    decimals: spec.decimals ?? (decimals === undefined ? undefined : Number(decimals)),
  };
}

function checkSize(type: string | undefined, length: number | undefined, decimals: number | undefined): void {
  if (type !== 'Numeric' || length === undefined) return;
  if (length > LONGEST_NUMBER) throw invalidArgument(`A Numeric has at most ${LONGEST_NUMBER} digits, not ${length}.`);
  if (decimals && decimals >= length)
    throw invalidArgument(`A Numeric of length ${length} cannot have ${decimals} decimals.`);
}

export const NO_TYPE: PropertyValues = Object.fromEntries(
  ['idBasedOn', 'ATTCUSTOMTYPE', 'Length', 'Decimals', 'AttMaxLen', 'AttAvgLen', 'ATT_PICTURE'].map((name) => [
    name,
    undefined,
  ]),
);

function typeValues(type: string): PropertyValues {
  if (/^(Domain|Attribute):/.test(type)) return { ...NO_TYPE, idBasedOn: type };
  return { ...NO_TYPE, ATTCUSTOMTYPE: type.includes(':') ? type : `bas:${type}` };
}

/**
 * Returns the properties to change to set a type. What `given` leaves out is kept. A link to a domain or an attribute
 * is kept too, unless `given` has a type that the link does not lead to.
 */
export function retype(kb: KnowledgeBase, from: string, own: GxProperties, given: TypeSpec): PropertyValues {
  const { type: written, length, decimals, isCollection } = withSize(given);
  const current = typeSpecOf(own);
  const type = written === undefined || written === current.type ? current.type : spellType(kb, written, from);
  const isKept = own.size > 0 && (type === current.type || type === resolveType(kb, own).type);
  const values = isKept ? {} : typeValues(type);
  const next = new Map([...own].filter(([name]) => !(name in values)));
  for (const [name, value] of Object.entries(values)) if (value) next.set(name, value);
  const base = resolveType(kb, next);
  const isResized = length !== undefined && length !== (typeSpecOf(base.properties).length ?? base.length);
  const isRescaled = decimals !== undefined && decimals !== (typeSpecOf(base.properties).decimals ?? 0);
  if ((isResized || isRescaled) && base.type && !DEFAULT_LENGTHS.has(base.type) && !base.type.startsWith('Date')) {
    throw invalidArgument(`The type ${base.type} has no length or decimals.`);
  }
  if (isResized || isRescaled) checkSize(base.type, length ?? base.length, decimals ?? base.decimals);
  return {
    ...values,
    ...(isResized && { Length: `${length}`, AttMaxLen: `${length}` }),
    ...(isRescaled && { Decimals: `${decimals}` }),
    ...(isCollection !== undefined &&
      isCollection !== Boolean(current.isCollection) && { AttCollection: isCollection ? 'True' : undefined }),
  };
}
