import { gunzipSync } from 'node:zlib';
import { GX_LIMITS } from '../limits.js';
import { childrenOf, elementText, parseElement } from '../xml/tree.js';
import { failure } from './program.js';

const SIGNATURE = Buffer.from([1, 2, 3, 4, 0, 1]);
const [ZIPPED, PLAIN] = [1, 2];

function unwrap(blob: Buffer): Buffer | undefined {
  if (!blob.subarray(0, SIGNATURE.length).equals(SIGNATURE)) return undefined;
  const [flag, body] = [blob[SIGNATURE.length], blob.subarray(SIGNATURE.length + 1)];
  if (flag !== ZIPPED) return flag === PLAIN ? body : undefined;
  try {
    const bytes = gunzipSync(body.subarray(4), { maxOutputLength: GX_LIMITS.xmlBytes });
    return bytes.length === body.readUInt32LE(0) ? bytes : undefined;
  } catch {
    return undefined;
  }
}

/** The text of a stored part. Code is stored as a list of its tokens, white space included. */
export function decodePart(base64: string | null, what: string): string {
  if (!base64) return '';
  const bytes = unwrap(Buffer.from(base64, 'base64'));
  if (!bytes) throw failure(`The KB holds ${what} in a form that is damaged or not known.`);
  const text = new TextDecoder().decode(bytes);
  if (!/^\s*(<\?xml[^>]*>\s*)?<TokenDataList\b/.test(text)) return text;
  return childrenOf(parseElement(text), 'TokenData', 'Word').map(elementText).join('');
}
