import { crc32, inflateRawSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { ModelwrightError } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import { listSome } from '../../common/text.js';
import { GX_LIMITS } from '../limits.js';

// We read zips with zlib, because fflate's reader verifies no checksum and fully inflates an entry that lies about its
// size.

interface Entry {
  readonly name: string;
  readonly isEncrypted: boolean;
  readonly method: number;
  readonly checksum: number;
  readonly packedSize: number;
  readonly size: number;
  readonly offset: number;
}

const END_OF_DIRECTORY = Buffer.from('PK\x05\x06', 'latin1');
const DIRECTORY_ENTRY = 0x02014b50;
const [STORED, DEFLATED] = [0, 8];

const refusal = (problem: string): ModelwrightError => new ModelwrightError('INVALID_FILE', `The zip ${problem}.`);
const damaged = (sign: string): ModelwrightError => refusal(`is damaged: ${sign}`);

export const isArchive = (bytes: Buffer): boolean => bytes.toString('latin1', 0, 2) === 'PK';

function readDirectory(zip: Buffer): Entry[] {
  const end = zip.lastIndexOf(END_OF_DIRECTORY);
  if (end < 0) throw damaged('its directory is missing, as after a download that was cut short');
  let at = zip.readUInt32LE(end + 16);
  if (at === 0xffffffff) throw refusal('is in the ZIP64 format, which GeneXus does not write; unpack it first');
  return Array.from({ length: zip.readUInt16LE(end + 10) }, () => {
    const record = zip.subarray(at);
    if (record.readUInt32LE(0) !== DIRECTORY_ENTRY) throw damaged('its directory cannot be read');
    const nameEnd = 46 + record.readUInt16LE(28);
    at += nameEnd + record.readUInt16LE(30) + record.readUInt16LE(32);
    return {
      name: record.toString('utf8', 46, nameEnd),
      isEncrypted: (record.readUInt16LE(8) & 1) === 1,
      method: record.readUInt16LE(10),
      checksum: record.readUInt32LE(16),
      packedSize: record.readUInt32LE(20),
      size: record.readUInt32LE(24),
      offset: record.readUInt32LE(42),
    };
  });
}

function unpack(zip: Buffer, { isEncrypted, method, checksum, packedSize, size, offset }: Entry): Buffer {
  if (isEncrypted) throw refusal('is protected by a password');
  if (method !== STORED && method !== DEFLATED) throw refusal(`uses compression method ${method}, not deflate`);
  if (size > GX_LIMITS.xmlBytes) throw overLimit('The zip inflates to too many bytes', GX_LIMITS.xmlBytes);
  const start = offset + 30 + zip.readUInt16LE(offset + 26) + zip.readUInt16LE(offset + 28);
  const packed = zip.subarray(start, start + packedSize);
  const bytes = method === STORED ? packed : inflateRawSync(packed, { maxOutputLength: size + 1 });
  if (crc32(bytes) !== checksum) throw damaged('its content does not match its checksum');
  return bytes;
}

/** The bytes of the archive's one XML file. */
export function readArchive(zip: Buffer): Buffer {
  try {
    // macOS adds a hidden `._` file for each file that it zips.
    const entries = readDirectory(zip).filter(({ name }) => !/(^|\/)\._/.test(name));
    const [entry, another] = entries.filter(({ name }) => /\.xml$/i.test(name));
    if (entry && !another) return unpack(zip, entry);
    const names = listSome(entries.map(({ name }) => name)) || 'nothing';
    throw refusal(`must hold exactly one .xml file, but holds ${names}`);
  } catch (error) {
    if (error instanceof ModelwrightError) throw error;
    const isLarger = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
    throw damaged(isLarger ? 'it inflates past the size that it declares as its limit' : 'it cannot be inflated');
  }
}

export const writeArchive = (entryName: string, bytes: Uint8Array): Uint8Array => zipSync({ [entryName]: bytes });
