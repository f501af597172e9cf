import { invalidArgument } from '../common/errors.js';
import { without } from '../common/json.js';
import { overLimit } from '../common/limits.js';
import { isObject, quote } from '../common/text.js';
import { IDEMPOTENCY_LIMITS } from '../run/index.js';
import { KEY_ARGUMENT, type Tool } from './tool.js';

const needsNoKey = ({ effect, idempotency }: Tool): boolean => effect === 'reads' || idempotency === 'needless';

export const takesKey = (tool: Tool): boolean => !needsNoKey(tool) && !tool.usesHost && tool.idempotency !== 'none';

export function checkKey(key: unknown): string {
  if (typeof key !== 'string' || key.trim() === '' || !key.isWellFormed())
    throw invalidArgument(
      `${KEY_ARGUMENT} must be a text that is new for each call, such as a UUID, not ${quote(key)}.`,
    );
  if (key.length > IDEMPOTENCY_LIMITS.keyCharacters)
    throw overLimit(`${KEY_ARGUMENT} has too many characters`, IDEMPOTENCY_LIMITS.keyCharacters);
  return key;
}

/**
 * Separates a call's key from the tool's own arguments. A tool that takes no key keeps the argument, and so refuses it.
 * A read ignores the header, because HTTP clients add it to every POST and a read is safe to repeat.
 */
export function splitKey(tool: Tool, given: unknown, header: string | undefined): { key?: string; args: unknown } {
  const hasArgument = isObject(given) && KEY_ARGUMENT in given;
  if ((!hasArgument && header === undefined) || needsNoKey(tool)) return { args: given };
  if (!takesKey(tool)) {
    if (header === undefined) return { args: given };
    throw invalidArgument(`${tool.name} cannot be made safe to repeat, so it takes no Idempotency-Key.`);
  }
  if (!hasArgument) return { key: checkKey(header), args: given };
  const [key, args] = [given[KEY_ARGUMENT] ?? header, without(given, KEY_ARGUMENT)];
  if (key === undefined) return { args };
  if (header !== undefined && header !== key)
    throw invalidArgument(`${KEY_ARGUMENT} and the Idempotency-Key header differ.`);
  return { key: checkKey(key), args };
}

/** A dry run does not use up a key, and never gets a stored reply. The flow tools also call it `dry`. */
export const isDryRun = (args: unknown): boolean => isObject(args) && (args.dryRun === true || args.dry === true);
