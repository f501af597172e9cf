import { capitalize } from '../../../common/text.js';
import { allPages, type Call } from '../api.js';

export type Values = Readonly<Record<string, unknown>>;

export interface Field {
  readonly name: string;
  readonly label: string;
  readonly type: string;
  readonly required: boolean;
  readonly readOnly?: true;
  readonly writeOnly?: true;
  readonly calculated?: true;
  readonly maxLength?: number;
  readonly default?: unknown;
  readonly documentation?: string;
  readonly target?: string;
  readonly values?: readonly { readonly name: string; readonly caption?: string }[];
}

export interface ObjectSummary {
  readonly name: string;
  readonly label: string;
  readonly operations: readonly ('read' | 'create' | 'update' | 'delete')[];
}

export interface DataObject extends ObjectSummary {
  readonly documentation?: string;
  readonly fields: readonly Field[];
  readonly specializations?: readonly string[];
}

export async function describeObject(call: Call, objectName: string): Promise<DataObject> {
  const pages = await allPages<DataObject>(call, 'describe_object', { objectName });
  const [object] = pages;
  const fields = pages.flatMap((page) => page.fields);
  // On an order, "Order Customer" reads "Customer", unless that is taken.
  const labelled = fields.map((field) => {
    const rest =
      field.target && field.label.startsWith(`${object.label} `) && field.label.slice(object.label.length + 1);
    const label = rest && !fields.some((other) => other.label === rest) ? rest : field.label;
    return { ...field, label: capitalize(label) };
  });
  return { ...object, fields: labelled };
}

export const isComparable = ({ type, writeOnly, calculated }: Field): boolean =>
  !writeOnly && !calculated && type !== 'Binary' && type !== 'ReferenceSet';

/** A filter for records with the text in any of their text fields, or with that id or number. */
export function containing({ fields }: DataObject, text: string): object | undefined {
  if (!text) return undefined;
  const isNumber = /^\d{1,18}$/.test(text);
  const tests = fields.filter(isComparable).flatMap(({ name, type }): object[] => {
    if (type === 'String') return [{ [name]: { $icontains: text } }];
    return isNumber && (type === 'Id' || type === 'AutoNumber') ? [{ [name]: text }] : [];
  });
  return tests.length > 0 ? { $or: tests } : { id: { $null: true } };
}

/** Picks a display name for a record. The model does not define one, so this guesses from the field names. */
export function labelOf(record: Values): string {
  const texts = Object.entries(record).filter(([name, value]) => typeof value === 'string' && value && name !== 'id');
  for (const likely of [/^(name|title)$/i, /(name|title)$/i, /(number|code|label|subject|description)$/i]) {
    const found = texts.find(([name]) => likely.test(name));
    if (found) return String(found[1]);
  }
  return `#${record.id}`;
}
