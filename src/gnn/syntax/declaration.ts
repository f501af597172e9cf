import { GNN_NAME } from './names.js';
import type { GnnVariable } from './tree.js';

/** The bytes that one element takes, for each type that files use. */
export const TYPE_BYTES: ReadonlyMap<string, number> = new Map(
  Object.entries({
    float: 4,
    int: 4,
    integer: 4,
    categorical: 4,
    discrete: 4,
    continuous: 4,
    double: 8,
    long: 8,
    bool: 1,
    string: 16,
  }),
);

const DECLARATION = new RegExp(String.raw`^(${GNN_NAME})\s*(?:=\s*)?\[([^[\]]*)\](?:\s*,\s*(\w+))?$`, 'u');
const OPTION = /^(\w+)\s*=\s*(.+)$/;

export function parseDeclaration(code: string, comment: string, line: number): GnnVariable | undefined {
  const [, name, inside, trailingType] = DECLARATION.exec(code.replaceAll('][', ',')) ?? [];
  if (name === undefined || inside === undefined) return undefined;
  const dimensions: (number | string)[] = [];
  const options = new Map<string, string>();
  for (const item of inside.split(',').flatMap((part) => part.trim() || [])) {
    const [, key, value] = OPTION.exec(item) ?? [];
    if (key && value) options.set(key, value);
    else if (TYPE_BYTES.has(item)) options.set('type', item);
    else dimensions.push(/^\d+$/.test(item) ? Number(item) : item);
  }
  const filling = options.get('default');
  const type = options.get('type') ?? trailingType ?? null;
  return { name, dimensions, type, ...(filling && { default: filling }), ...(comment && { comment }), line };
}
