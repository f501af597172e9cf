import { parseRequest } from '../../common/json.js';
import { jsonSizeError } from '../../common/json-size.js';
import { LIMITS, overLimit } from '../../common/limits.js';
import { type HttpContext, protocolError, refusal, tooBusy } from '../responses.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

const tooLarge = (): Response =>
  refusal(413, overLimit('The request has too many bytes', LIMITS.requestBytes).toJSON());

/** Reads request bodies, with a size limit for each and a shared limit for all large ones in progress. */
export class BodyReader {
  #bytesHeld = 0;

  /** Calls `handle` with the body's JSON, or with undefined if there is no body. */
  withJson(c: HttpContext, handle: (body: unknown) => Promise<Response>): Promise<Response> {
    return this.withBytes(c, (bytes) => {
      const oversize = jsonSizeError(bytes);
      if (oversize) return refusal(413, oversize.toJSON());
      const parsed = parse(bytes);
      return parsed ? handle(parsed.body) : protocolError(400, -32700, 'The body is not valid JSON in UTF-8.');
    });
  }

  async withBytes(
    { req, env }: HttpContext,
    handle: (body: Uint8Array) => Promise<Response> | Response,
  ): Promise<Response> {
    let held = 0;
    const hold = (bytes: number): Response | undefined => {
      held += bytes;
      this.#bytesHeld += bytes;
      if (held > LIMITS.requestBytes) return tooLarge();
      return this.#bytesHeld > LIMITS.bytesUnderWay ? tooBusy() : undefined;
    };
    try {
      const declared = Number(req.header('content-length'));
      if (declared > LIMITS.requestBytes) return tooLarge();
      // A web stream costs a fifth of a call, so a small body is read at once and does not count towards the shared
      // limit. A large one counts as it arrives; otherwise a client could block others just by declaring a large
      // length.
      const bytes =
        env.body ??
        (declared <= LIMITS.smallBodyBytes
          ? new Uint8Array(await req.raw.arrayBuffer())
          : await readChunks(req.raw, hold));
      return bytes instanceof Uint8Array ? await handle(bytes) : bytes;
    } finally {
      this.#bytesHeld -= held;
    }
  }
}

export async function readChunks(
  { body }: Request,
  hold: (bytes: number) => Response | undefined,
): Promise<Uint8Array | Response> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    const refused = hold(chunk.length);
    if (refused) return refused;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function parse(bytes: Uint8Array): { body: unknown } | undefined {
  try {
    return { body: bytes.length === 0 ? undefined : parseRequest(utf8.decode(bytes)) };
  } catch {
    return undefined;
  }
}
