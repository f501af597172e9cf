import { FileReference } from '../../common/file-reference.js';
import type { NamedFile } from '../../files/index.js';
import { fileHeaders, SANDBOX } from '../files/download.js';
import type { Reply } from './reply.js';

/** Our own pages may load any script or style from our origin, so no service may serve one. */
const ACTIVE_TYPES = /(java|ecma|j|live)script|css|wasm/i;
const PLAIN_TEXT = 'text/plain; charset=utf-8';
const WITHOUT_BODY = [204, 205, 304];

async function bodyOf(
  { file, text, base64, type }: Reply,
  sendFile: (file: NamedFile) => Promise<Response>,
): Promise<Response> {
  if (file?.reference) return sendFile({ name: file.name, contents: new FileReference(file.reference) });
  const body = base64 === undefined ? text : new Uint8Array(Buffer.from(base64, 'base64'));
  const own = file ? fileHeaders(file.name) : body === undefined ? {} : { 'content-type': type ?? PLAIN_TEXT };
  return new Response(body, { headers: { ...own, 'cache-control': 'no-store' } });
}

/** Whatever the microflow has set, a browser that opens the answer runs nothing in it. */
export async function sendReply(reply: Reply, sendFile: (file: NamedFile) => Promise<Response>): Promise<Response> {
  const plain = await bodyOf(
    WITHOUT_BODY.includes(reply.status) ? { status: reply.status, headers: [] } : reply,
    sendFile,
  );
  const headers = new Headers(plain.headers);
  for (const [name, value] of [...new Headers([...reply.headers]), ...Object.entries(SANDBOX)])
    headers.set(name, value);
  if (ACTIVE_TYPES.test(headers.get('content-type') ?? '')) headers.set('content-type', PLAIN_TEXT);
  return new Response(plain.body, { status: plain.status === 200 ? reply.status : plain.status, headers });
}
