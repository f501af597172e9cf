import { imageDimensionsFromData } from 'image-dimensions';
import { FileReference } from '../../common/file-reference.js';
import { readBytes } from '../../files/index.js';
import type { FILES } from '../../mdl/built-in-actions/community-commons.js';
import { IMAGE_DIMENSIONS } from '../../mdl/built-in-actions/result-entities.js';
import { actionFailed, type LiveObject } from '../../objects/index.js';
import { type OutboundResponse, requireSuccess } from '../../run/index.js';
import type { Activation } from '../activation.js';
import { checkTextLength } from '../expressions/limits.js';
import { decodeBytes, encodeText, fromBase64 } from './bytes.js';
import type { Implementations } from './implementation.js';
import { memberNamed, readMember, resultObject, setMember } from './members.js';

/** An image says its size near its start, after any metadata. */
const IMAGE_HEAD_BYTES = 2 ** 23;

/** They are base64 until the document is committed. */
export type Contents = FileReference | string;

export const contentsOf = (call: Activation, file: LiveObject) =>
  readMember(call, file, memberNamed(call, file, 'Contents')) as Promise<Contents | null>;

export const sizeOf = (contents: Contents | null): number =>
  contents instanceof FileReference ? contents.size : Buffer.byteLength(contents ?? '', 'base64');

export const bytesOf = async ({ run }: Activation, contents: Contents | null, most = Infinity): Promise<Buffer> =>
  contents instanceof FileReference
    ? readBytes(run.session, contents, { start: 0, end: Math.min(most, contents.size) })
    : Buffer.from(contents ?? '', 'base64');

/** Java measures these too, so 0 by 0 would be a wrong answer. */
const BMP_OR_TIFF = /^(BM.{4}\0{4}|II\*\0|MM\0\*)/s;

/** As in Mendix, storing the contents commits the document. */
export async function storeFile(
  call: Activation,
  file: LiveObject,
  contents: Buffer | Contents,
  name?: string | null,
): Promise<true> {
  if (name !== undefined) await setMember(call, file, memberNamed(call, file, 'Name'), name);
  const value = Buffer.isBuffer(contents) ? contents.toString('base64') : contents;
  await setMember(call, file, memberNamed(call, file, 'Contents'), value);
  const { lifecycle } = call.context;
  if ((await lifecycle.commit([file], true)).length === 0) throw lifecycle.refusal('commit');
  return true;
}

async function duplicate(
  { fileToClone, cloneTarget }: { fileToClone: LiveObject; cloneTarget: LiveObject },
  call: Activation,
): Promise<boolean> {
  const contents = await contentsOf(call, fileToClone);
  if (contents === null) return false;
  const name = await readMember(call, fileToClone, memberNamed(call, fileToClone, 'Name'));
  return storeFile(call, cloneTarget, contents, name as string | null);
}

async function download({ run }: Activation, url: string, body?: string | null): Promise<OutboundResponse> {
  const form = { method: 'POST', headers: [['Content-Type', 'application/x-www-form-urlencoded'] as const] };
  return requireSuccess(await run.request(typeof body === 'string' ? { url, body, ...form } : { url, method: 'GET' }));
}

function limited(text: string): string {
  checkTextLength(text.length);
  return text;
}

export const FILE_ACTIONS: Implementations<typeof FILES> = {
  Base64DecodeToFile: ({ encoded, targetFile }, call) => storeFile(call, targetFile, fromBase64(encoded)),
  async Base64EncodeFile({ file }, call) {
    const contents = await contentsOf(call, file);
    if (contents === null) throw actionFailed('The file to be encoded has no contents.');
    checkTextLength(Math.ceil(sizeOf(contents) / 3) * 4);
    return (await bytesOf(call, contents)).toString('base64');
  },
  DuplicateFileDocument: duplicate,
  DuplicateImageDocument: duplicate,
  getFileSize: async ({ document }, call) => sizeOf(await contentsOf(call, document)),
  async GetImageDimensions({ ImageParameter }, call) {
    const bytes = await bytesOf(call, await contentsOf(call, ImageParameter), IMAGE_HEAD_BYTES);
    if (BMP_OR_TIFF.test(bytes.toString('latin1', 0, 10)))
      throw actionFailed('GetImageDimensions cannot read BMP or TIFF.');
    // As in the module, a file that is no image measures 0 by 0.
    const { width = 0, height = 0 } = imageDimensionsFromData(bytes) ?? {};
    return resultObject(call, IMAGE_DIMENSIONS, { Height: height, Width: width });
  },
  retrieveURL: async ({ url, postdata }, call) =>
    limited(call.run.secrets.scrubAnswer((await download(call, url, postdata)).text())),
  storeURLToFileDocument: async ({ url, document, filename }, call) =>
    storeFile(call, document, (await download(call, url)).bytes, filename),
  async StringFromFile({ source, encoding }, call) {
    if (!source) return null;
    const bytes = await bytesOf(call, await contentsOf(call, source));
    return limited(await decodeBytes(call.run, bytes, encoding ?? 'UTF_8'));
  },
  StringToFile: async ({ value, destination, encoding }, call) =>
    storeFile(call, destination, await encodeText(call.run, value, encoding ?? 'UTF_8')),
};
