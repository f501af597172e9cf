import { createHash } from 'node:crypto';

/**
 * The longest file name stem, in bytes. It leaves room for an extension within 255 bytes, and for Windows' path limit.
 */
const LONGEST_STEM = 120;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

const percentEncode = (character: string): string =>
  [...Buffer.from(character)].map((byte) => `%${byte.toString(16).toUpperCase().padStart(2, '0')}`).join('');

/**
 * Encodes a name so that it is valid in a path on any system. Non-ASCII letters are encoded, as macOS would normalize
 * them.
 */
export function toFileName(name: string): string {
  const plain = name.replace(/[^\w .-]|^[ .]|[ .]$/gu, percentEncode);
  const safe = WINDOWS_DEVICE.test(plain) ? plain.replace(/^./, percentEncode) : plain;
  return safe.length <= LONGEST_STEM ? safe : withDigest(safe.slice(0, LONGEST_STEM - 9).replace(/%.?$/, ''), name);
}

/** Makes a stem unique, for a name that was truncated or that differs from another only in case. */
export const withDigest = (stem: string, name: string): string =>
  `${stem}~${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;

/** A file that a person added may hold a `%` that encodes nothing. */
export function fromFileName(fileName: string): string {
  return fileName.replace(/(%[0-9A-F]{2})+/g, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}
