import type { FileContext, NamedFile } from '../../files/index.js';
import { type ByteRange, FILE_LIMITS, mediaTypeOf, readBytes, readContents } from '../../files/index.js';
import { type HttpContext, refusal } from '../responses.js';
import { etagOf, namesEtag } from './etag.js';
import { stalled } from './transfers.js';

/** Even a browser that opens the file gives it no origin, runs nothing in it, and guesses no other type. */
export const SANDBOX = {
  'content-security-policy': "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
};

/** The rights are checked for each use. */
const CACHING = { 'cache-control': 'private, no-cache, no-transform', 'accept-ranges': 'bytes' };

/** Only a picture that can hold no script is shown by itself. `<img>` shows an attachment too. */
function dispositionOf(name: string | null, type: string): string {
  const kind = type.startsWith('image/') && type !== 'image/svg+xml' ? 'inline' : 'attachment';
  // Folders, control characters, and those that reverse text to disguise an extension.
  const safe = name?.toWellFormed().replace(/[/\\\p{Cc}\p{Bidi_Control}]/gu, '_') || 'file';
  const encoded = encodeURIComponent(safe).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `${kind}; filename="${safe.replace(/[^ -~]|["%;]/gu, '_')}"; filename*=UTF-8''${encoded}`;
}

export function fileHeaders(name: string | null): Record<string, string> {
  const type = mediaTypeOf(name);
  return { ...SANDBOX, 'content-type': type, 'content-disposition': dispositionOf(name, type) };
}

/** Undefined for the whole file. As HTTP allows, that is also the answer to several ranges, or to a malformed one. */
function rangeOf(header: string | undefined, size: number): ByteRange | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/i.exec(header ?? '') ?? [];
  if (!first) return last ? { start: Math.max(0, size - Number(last)), end: size } : undefined;
  if (last && Number(last) < Number(first)) return undefined;
  return { start: Number(first), end: last ? Math.min(size, Number(last) + 1) : size };
}

/** Reads only as fast as the client does. The first piece is read at once, so that its failure gets a status. */
async function streamOf(c: HttpContext, pieces: AsyncGenerator<Buffer>, end: () => void): Promise<ReadableStream> {
  const next = (): Promise<Buffer | undefined> =>
    pieces.next().then(
      ({ value }) => value,
      (error: unknown) => {
        end();
        throw error;
      },
    );
  let piece = await next();
  let timer: NodeJS.Timeout | undefined;
  const awaitClient = (controller: ReadableStreamDefaultController): void => {
    timer = setTimeout(() => {
      end();
      if (c.env.incoming) c.env.incoming.socket.destroy();
      else controller.error(stalled());
    }, FILE_LIMITS.stallMs).unref();
  };
  return new ReadableStream(
    {
      start: awaitClient,
      async pull(controller) {
        clearTimeout(timer);
        if (piece?.length === 0) piece = await next();
        if (!piece) {
          end();
          return controller.close();
        }
        controller.enqueue(piece.subarray(0, FILE_LIMITS.progressBytes));
        piece = piece.subarray(FILE_LIMITS.progressBytes);
        awaitClient(controller);
      },
      cancel() {
        clearTimeout(timer);
        end();
      },
    },
    { highWaterMark: 0 },
  );
}

/** `startTransfer` is called for a large body, and returns the function to call at its end. */
export async function sendFile(
  c: HttpContext,
  context: FileContext,
  { name, contents }: NamedFile,
  startTransfer: () => () => void,
): Promise<Response> {
  const [{ size }, etag] = [contents, etagOf(contents)];
  const common = { ...fileHeaders(name), ...CACHING, etag };
  if (namesEtag(c.req.header('if-none-match')?.replaceAll('W/', ''), contents))
    return new Response(null, { status: 304, headers: common });
  const range = (c.req.header('if-range') ?? etag) === etag ? rangeOf(c.req.header('range'), size) : undefined;
  if (range && range.start >= range.end) {
    const error = { code: 'INVALID_ARGUMENT', message: `The range is outside the file, which has ${size} bytes.` };
    return refusal(416, error, { 'content-range': `bytes */${size}` });
  }
  const length = range ? range.end - range.start : size;
  const part = range && { 'content-range': `bytes ${range.start}-${range.end - 1}/${size}` };
  const answer = { status: range ? 206 : 200, headers: { ...common, ...part, 'content-length': String(length) } };
  if (c.req.method === 'HEAD') return new Response(null, answer);
  if (length <= FILE_LIMITS.smallDownloadBytes)
    return new Response(new Uint8Array(await readBytes(context, contents, range)), answer);
  return new Response(await streamOf(c, readContents(context, contents, range), startTransfer()), answer);
}
