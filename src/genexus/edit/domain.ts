import { invalidArgument } from '../../common/errors.js';
import { quote } from '../../common/text.js';
import { type ResolvedType, resolveType, type TypeSpec } from '../model/data-types.js';
import type { KnowledgeBase } from '../model/knowledge-base.js';
import { describeName, requireGxName } from '../model/names.js';
import type { PropertyValues } from '../model/properties.js';
import { retype } from './retype.js';

interface NewEnumValue {
  readonly name: string;
  readonly value: string | number;
  readonly description?: string;
}

export interface DomainDefinition extends Omit<TypeSpec, 'isCollection'> {
  readonly values?: readonly NewEnumValue[];
}

function fits(value: string, { type, length = Infinity, decimals = 0 }: ResolvedType): boolean {
  if (type !== 'Numeric') return value.length <= length;
  const [, whole, fraction = ''] = /^-?(\d+)(?:\.(\d+))?$/.exec(value) ?? [];
  return whole !== undefined && whole.length <= length - (decimals && decimals + 1) && fraction.length <= decimals;
}

function enumerationOf(values: readonly NewEnumValue[], type: ResolvedType): string {
  const [names, stored] = [new Set<string>(), new Set<string>()];
  const entries = values.map(({ name, value: given, description = describeName(name) }) => {
    const value = `${given}`.trim();
    requireGxName(name, 'a value');
    if (names.has(name.toLowerCase()) || stored.has(value))
      throw invalidArgument(`${name} repeats an earlier name or value.`);
    names.add(name.toLowerCase());
    stored.add(value);
    if (!fits(value, type))
      throw invalidArgument(`The value ${quote(value)} of ${name} does not fit the domain's type.`);
    // An export separates the values with these, and no way to escape them is known.
    if (/[,;]/.test(value) || description.includes(';'))
      throw invalidArgument(
        `${name} cannot be exported: a value has no comma or semicolon, and a description no semicolon.`,
      );
    return `${value}, ${name}, ${description}`;
  });
  return entries.join('; ');
}

export function domainProperties(
  kb: KnowledgeBase,
  module: string,
  { values, ...spec }: DomainDefinition,
): PropertyValues {
  if (!spec.type) throw invalidArgument('A domain needs a dataType, such as Numeric(8.2).');
  const properties = retype(kb, module, new Map(), spec);
  if (properties.idBasedOn?.startsWith('Attribute:'))
    throw invalidArgument('A domain cannot be based on an attribute.');
  if (!values?.length) return properties;
  const own = new Map(Object.entries(properties).flatMap(([name, value]) => (value ? [[name, value] as const] : [])));
  return { ...properties, IDEnumDefinedValues: enumerationOf(values, resolveType(kb, own)) };
}
