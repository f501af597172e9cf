import { isObject } from '../../common/text.js';
import { Part } from '../part.js';

/** A field whose value in Studio Pro differs from the wanted one. */
export interface FieldDifference {
  readonly path: string;
  readonly wanted: unknown;
  /** Whether setting that one value fixes it. */
  readonly isLeaf: boolean;
}

const isBlank = (value: unknown): boolean =>
  value === undefined || value === null || value === '' || (Array.isArray(value) && value.length === 0);

/** A plain text reads back with its translations, and a page's inside a template too. */
function wordsOf(held: unknown): string {
  const holder = new Part({ held });
  return holder.translated('held') || holder.part('held').translated('t:template');
}

/** Some fields read back one level down, such as a button's microflow inside its settings. */
function fieldOf(held: Record<string, unknown>, key: string): unknown {
  return (
    held[key] ??
    Object.values(held)
      .filter(isObject)
      .find((inner) => key in inner && key !== 'name')?.[key]
  );
}

/** Compares only the wanted fields, because Studio Pro adds defaults to everything that it is given. */
export function differences(held: unknown, wanted: unknown, path = ''): FieldDifference[] {
  if (wanted === undefined || (isBlank(wanted) && isBlank(held))) return [];
  if (Array.isArray(wanted)) {
    if (!Array.isArray(held) || held.length !== wanted.length) return [{ path, wanted, isLeaf: false }];
    return wanted.flatMap((item, index) => differences(held[index], item, `${path}/${index}`));
  }
  if (!isObject(wanted)) {
    const isSame = isObject(held)
      ? wordsOf(held) === wanted
      : String(held ?? '') === String(wanted) || (wanted === false && isBlank(held));
    return isSame ? [] : [{ path, wanted, isLeaf: !isObject(held) }];
  }
  const { $Type, ...fields } = wanted;
  if (!isObject(held))
    return Object.values(fields).every(isBlank) && isBlank(held) ? [] : [{ path, wanted, isLeaf: false }];
  if ($Type !== undefined && held.$Type !== undefined && held.$Type !== $Type) return [{ path, wanted, isLeaf: false }];
  return Object.entries(fields).flatMap(([key, value]) => differences(fieldOf(held, key), value, `${path}/${key}`));
}
