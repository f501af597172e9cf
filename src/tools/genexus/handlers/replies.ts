import { ModelwrightError } from '../../../common/errors.js';
import { LIMITS, overLimit } from '../../../common/limits.js';
import type { GxObject } from '../../../genexus/model/gx-object.js';
import type { KnowledgeBase, TypeArgument } from '../../../genexus/model/knowledge-base.js';
import type { ObjectsToLoad, Store } from '../../../genexus/store/store.js';
import { leadingThatFit, nextOffset, sizeOf, textThatFits } from '../../reply-size.js';

export interface ObjectArgs {
  readonly name: string;
  readonly type?: TypeArgument;
}

export interface GxPageArgs {
  readonly limit?: number;
  readonly offset?: number;
}

export const only =
  ({ name, type }: ObjectArgs): ObjectsToLoad =>
  (kb) => [kb.require(name, type)];

export async function readObject(
  store: Store,
  target: ObjectArgs,
  needed = only(target),
): Promise<{ kb: KnowledgeBase; object: GxObject }> {
  const kb = await store.read(needed);
  return { kb, object: kb.require(target.name, target.type) };
}

/** The fields with which every reply identifies an object. */
export function identityOf({ name, type, knownType, guid, module }: GxObject) {
  return { name, typeName: type, entityTypeId: knownType?.number, entityId: guid, module: module || null };
}

export function rowOf(object: GxObject) {
  const webComp = object.type === 'WebPanel' ? object.properties.get('WEB_COMP') : undefined;
  return {
    ...identityOf(object),
    lastModified: object.attributes.lastUpdate?.replace(/\.0+(?=Z?$)/, '') ?? null,
    webComp,
  };
}

/** One page of a list under the name `key`, with the length of the whole. */
export function page<Item>(
  key: string,
  items: readonly Item[],
  { limit, offset = 0 }: GxPageArgs,
  present: (item: Item) => object,
): object {
  const shown = leadingThatFit(items.slice(offset, offset + (limit ?? LIMITS.defaultPageSize)).map(present));
  return { [key]: shown, total: items.length, ...nextOffset(offset, shown.length, items.length) };
}

export function textPage(key: string, text: string, offset = 0, budget?: number): object {
  const shown = textThatFits(text, offset, budget);
  return { [key]: shown, ...nextOffset(offset, shown.length, text.length) };
}

/** Returns a result that cannot be paged, or throws if it is too large. `gx_read` gives the same as paged text. */
export function whole(result: object, section: string): object {
  if (sizeOf(result) <= LIMITS.replyCharacters) return result;
  throw overLimit('The reply has too many characters', LIMITS.replyCharacters, `Use gx_read with section ${section}.`);
}

export const invalid = (message: string, hint?: string): ModelwrightError =>
  new ModelwrightError('INVALID_ARGUMENT', message, { hint });

export function requireConfirmation({ confirm }: { readonly confirm?: boolean }): void {
  if (confirm) return;
  throw new ModelwrightError('CONFIRMATION_REQUIRED', 'This changes the KB, so it needs confirm: true.', {
    hint: 'Nothing was changed.',
  });
}

/** Throws for a live KB, which stores these parts in a private format. A read never starts GeneXus to convert them. */
export function requireExported({ source }: Store, what: string): void {
  if (source !== 'live') return;
  throw new ModelwrightError('UNSUPPORTED', `${what} cannot be read from a live KB by SQL.`, {
    hint: 'Export the objects (gx_export, or from the IDE), and open that file with -p.',
  });
}
