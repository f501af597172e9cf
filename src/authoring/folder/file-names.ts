import { createHash } from 'node:crypto';

/** In bytes. Leaves room for an extension within the 255 that file systems allow, and for Windows' short paths. */
const LONGEST_STEM = 120;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

const percentEncode = (character: string): string =>
  [...Buffer.from(character)].map((byte) => `%${byte.toString(16).toUpperCase().padStart(2, '0')}`).join('');

/** A name as part of a path on any system. Letters beyond ASCII are encoded too: macOS would change their form. */
export function toFileName(name: string): string {
  const plain = name.replace(/[^\w .-]|^[ .]|[ .]$/gu, percentEncode);
  const safe = WINDOWS_DEVICE.test(plain) ? plain.replace(/^./, percentEncode) : plain;
  return safe.length <= LONGEST_STEM ? safe : withDigest(safe.slice(0, LONGEST_STEM - 9).replace(/%.?$/, ''), name);
}

/** For a name that is cut short, or that differs from another only in case. */
export const withDigest = (stem: string, name: string): string =>
  `${stem}~${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;

/** A file that a person added may hold a `%` that encodes nothing. */
export function fromFileName(fileName: string): string {
  return fileName.replace(/(%[0-9A-F]{2})+/g, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}
