import type { ModelwrightError } from './errors.js';
import { LIMITS, overLimit } from './limits.js';

const [QUOTE, BACKSLASH, COMMA] = [0x22, 0x5c, 0x2c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/**
 * Checks a JSON text's size before parsing, because megabytes of brackets would become hundreds of megabytes of
 * objects.
 */
export function jsonSizeError(bytes: Uint8Array): ModelwrightError | undefined {
  let [depth, values, isInText] = [0, 0, false];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (isInText) {
      if (byte === BACKSLASH) at++;
      else if (byte === QUOTE) isInText = false;
    } else if (byte === QUOTE) {
      isInText = true;
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      depth--;
    } else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (++values > LIMITS.requestValues) return overLimit('The request has too many values', LIMITS.requestValues);
      if (byte !== COMMA && ++depth > LIMITS.requestDepth)
        return overLimit('The request nests too deeply', LIMITS.requestDepth);
    }
  }
  return undefined;
}
