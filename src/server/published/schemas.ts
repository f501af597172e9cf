import { dataTypeOf } from '../../integration/index.js';
import { EACH, type ExportNode, type ImportObject, type JsonPath, ONE_OR_EACH } from '../../mdl/mappings/bound.js';
import type { ValueType } from '../../mdl/microflow/bound.js';
import { type Domain, leadsToMany } from '../../mdl/model/domain.js';
import type { DataType } from '../../mdl/model/elements.js';

/** A Schema Object of OpenAPI 3.0. */
export interface JsonSchema {
  type?: string;
  format?: string;
  nullable?: boolean;
  maxLength?: number;
  enum?: (string | null)[];
  description?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
}

const PLAIN: Readonly<Record<string, JsonSchema>> = {
  Integer: { type: 'integer', format: 'int32' },
  Long: { type: 'integer', format: 'int64' },
  AutoNumber: { type: 'integer', format: 'int64' },
  Decimal: { type: 'number' },
  Boolean: { type: 'boolean' },
  Binary: { type: 'string', format: 'byte' },
};

function schemaOfData({ model }: Domain, type: DataType): JsonSchema {
  if (type.name === 'Enumeration')
    return {
      type: 'string',
      enum: model.find('enumeration', type.enumeration.text)?.values.map(({ name }) => name.text),
    };
  if (type.name === 'String') return { type: 'string', maxLength: type.length || undefined };
  if (type.name !== 'DateTime') return { type: 'string', ...PLAIN[type.name] };
  if (type.wallClock === 'dateTime') return { type: 'string', description: 'A date and a time, with no offset' };
  return { type: 'string', format: type.wallClock ?? 'date-time' };
}

export const schemaOfValue = (domain: Domain, type: ValueType): JsonSchema => schemaOfData(domain, dataTypeOf(type));

/** No member is required, because an empty one and one that the caller may not read are left out. */
export function exportSchema(domain: Domain, node: ExportNode, writesNulls: boolean): JsonSchema {
  const inner = (one: ExportNode): JsonSchema => exportSchema(domain, one, writesNulls);
  if (node.kind === 'objects') return inner(node.node);
  if (node.kind === 'array') return { type: 'array', items: inner(node.item) };
  if (node.kind === 'value') {
    const schema = node.converter
      ? schemaOfValue(domain, node.type)
      : schemaOfData(domain, node.member.definition.type);
    return node.asText && schema.type !== 'string' ? { type: 'string' } : schema;
  }
  const nullable = (schema: JsonSchema): JsonSchema =>
    writesNulls ? { ...schema, nullable: true, enum: schema.enum && [...schema.enum, null] } : schema;
  return {
    type: 'object',
    properties: Object.fromEntries([...node.members].map(([key, one]) => [key, nullable(inner(one))])),
  };
}

/** The schema at the end of a path, which is made as needed. `isMany` decides where a message may hold one or several. */
function schemaAt(start: JsonSchema, path: JsonPath, isMany = false): JsonSchema {
  return path.reduce<JsonSchema>((schema, step) => {
    if (step === ONE_OR_EACH && !isMany) return schema;
    if (step === EACH || step === ONE_OR_EACH) {
      schema.type = 'array';
      schema.items ??= {};
      return schema.items;
    }
    schema.type = 'object';
    // A key may be `__proto__`.
    schema.properties ??= Object.create(null) as Record<string, JsonSchema>;
    schema.properties[step] ??= {};
    return schema.properties[step];
  }, start);
}

function addLine(domain: Domain, outer: JsonSchema, line: ImportObject, isMany: boolean): void {
  const own = schemaAt(outer, line.path, isMany);
  for (const { keys, member, converter, isKey } of line.values) {
    const { type, required, defaultValue } = member.definition;
    Object.assign(schemaAt(own, keys), converter ? schemaOfValue(domain, converter.takes) : schemaOfData(domain, type));
    const [key] = keys;
    const isNeeded = line.obtain === 'find' ? isKey : line.obtain === 'create' && required && !defaultValue;
    if (isNeeded && key !== undefined) own.required = [...new Set(own.required).add(key)];
  }
  for (const argument of typeof line.obtain === 'object' ? line.obtain.arguments : []) {
    if (argument.kind === 'value') Object.assign(schemaAt(own, argument.keys), schemaOfValue(domain, argument.type));
  }
  for (const child of line.children) addLine(domain, own, child, child.link !== undefined && leadsToMany(child.link));
}

export function importSchema(domain: Domain, root: ImportObject, isList: boolean): JsonSchema {
  const schema: JsonSchema = {};
  addLine(domain, schema, root, isList);
  return schema;
}
