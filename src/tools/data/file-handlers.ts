import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { lstat, stat, writeFile } from 'node:fs/promises';
import { imageDimensionsFromData } from 'image-dimensions';
import { ModelwrightError } from '../../common/errors.js';
import { withFileErrors } from '../../common/files.js';
import { InvalidValue, readScalar } from '../../common/scalar.js';
import { quote } from '../../common/text.js';
import { replaceFile } from '../../common/write-files.js';
import type { FileContext, NamedFile } from '../../files/index.js';
import {
  type ByteSource,
  FILE_LIMITS,
  mediaTypeOf,
  readBytes,
  readContents,
  tooLarge,
  UNKNOWN_TYPE,
} from '../../files/index.js';
import { CONTENT, type Content } from '../content.js';
import { fits } from '../reply-size.js';
import type { ToolContext } from '../tool.js';

/** The kinds of image that models take. */
const IMAGE_KINDS = ['png', 'jpeg', 'gif', 'webp'];
const expiresIn = `${FILE_LIMITS.addressMs / 60_000} minutes`;

const loadAccess = () => import('../../records/files/access.js');
const invalid = (message: string, hint?: string) => new ModelwrightError('INVALID_ARGUMENT', message, { hint });

/** Undefined if the file is too large for that. An image is known by its bytes, as a client refuses a mislabelled one. */
async function asContent(context: FileContext, id: string, file: NamedFile): Promise<Content | undefined> {
  if (file.contents.size > FILE_LIMITS.imageContentBytes) return undefined;
  const bytes = await readBytes(context, file.contents);
  const kind = imageDimensionsFromData(bytes)?.type;
  if (kind && IMAGE_KINDS.includes(kind))
    return { type: 'image', data: bytes.toString('base64'), mimeType: `image/${kind}` };
  if (bytes.length > FILE_LIMITS.otherContentBytes) return undefined;
  const [uri, mimeType] = [`modelwright://files/${id}`, mediaTypeOf(file.name)];
  const text = isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
  const body = text ?? bytes.toString('base64');
  if (!fits(body)) return undefined;
  if (text === undefined) return { type: 'resource', resource: { uri, mimeType, blob: body } };
  return { type: 'resource', resource: { uri, mimeType: mimeType === UNKNOWN_TYPE ? 'text/plain' : mimeType, text } };
}

async function save(context: ToolContext, path: string, pieces: AsyncIterable<Buffer>): Promise<void> {
  if (context.served.readOnly) throw new ModelwrightError('READ_ONLY', 'A read-only server writes no files.');
  const target = await context.resolvePath(path);
  if (await lstat(target).catch(() => undefined))
    throw new ModelwrightError('CONFLICT', `${quote(path)} exists, and is not overwritten.`);
  await withFileErrors('write', path, () =>
    replaceFile(target, (file) => writeFile(file, pieces), { isPrivate: true }),
  );
}

export async function getFile({ recordId, path }: { recordId: string; path?: string }, context: ToolContext) {
  const { runtime, caller } = context;
  const [store, { fileToRead }] = [await runtime.files(), await loadAccess()];
  const file = await runtime.read(caller, (session) => fileToRead(session, recordId));
  const facts = { id: recordId, name: file.name, size: file.contents.size, sha256: file.contents.hash };
  if (path !== undefined) {
    await save(context, path, readContents(store.context, file.contents));
    return { ...facts, path };
  }
  const content = await asContent(store.context, recordId, file);
  const url = await context.fileAddress?.(recordId, 'GET');
  const hint = 'Give path to save it to a file. Only MCP carries small files and images as content.';
  return { ...facts, ...(url ? { url, expiresIn } : { hint }), [CONTENT]: content };
}

interface PutArguments {
  readonly recordId: string;
  readonly name?: string;
  readonly text?: string;
  readonly base64?: string;
  readonly path?: string;
}

async function* readFile(resolved: string, path: string): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(resolved);
  } catch (error) {
    await withFileErrors('read', path, () => Promise.reject(error));
  }
}

async function sourceOf({ text, base64, path }: PutArguments, context: ToolContext): Promise<ByteSource> {
  if (text !== undefined) return [Buffer.from(text)];
  if (path === undefined) {
    const value = readScalar('binary', base64);
    if (value instanceof InvalidValue) throw invalid(value.about('base64'));
    return [Buffer.from(String(value), 'base64')];
  }
  const resolved = await context.resolvePath(path);
  const found = await withFileErrors('read', path, () => stat(resolved));
  if (!found.isFile()) throw invalid(`${quote(path)} is no file.`);
  if (found.size > FILE_LIMITS.bytes) throw tooLarge();
  return readFile(resolved, path);
}

async function uploadAddress({ recordId, name }: PutArguments, context: ToolContext): Promise<object> {
  const { fileToWrite } = await loadAccess();
  await context.runtime.read(context.caller, (session) => fileToWrite(session, { recordId, name }));
  const address = await context.fileAddress?.(recordId, 'PUT');
  if (!address) throw invalid('Only a server on HTTP has addresses.', 'Give text, base64 or path.');
  const url = new URL(address);
  if (name !== undefined) url.searchParams.set('name', name);
  return { id: recordId, url: url.href, expiresIn, hint: 'PUT the bytes there, as with: curl -T FILE "URL"' };
}

export async function putFile(args: PutArguments, context: ToolContext): Promise<object> {
  const { recordId, name, text, base64, path } = args;
  const given = [text, base64, path].filter((one) => one !== undefined).length;
  if (given > 1) throw invalid('Give only one of text, base64 and path.');
  if (given === 0) return uploadAddress(args, context);
  const [{ runtime, caller }, source] = [context, await sourceOf(args, context)];
  // Only a path can take long, and only a local caller can give one.
  const isImpersonated = path !== undefined && caller.kind === 'user';
  const { size, hash } = await (await import('../../runtime/put-file.js')).putFile(runtime, caller, {
    recordId,
    name,
    open: () => source,
    currentCaller: async () =>
      isImpersonated ? { ...caller, roleIds: (await runtime.refresh(caller)).roleIds } : caller,
  });
  return { id: recordId, size, sha256: hash };
}
