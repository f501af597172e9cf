import { readFileSync } from 'node:fs';
import { openWorkspace } from '../../src/index.ts';

export const LIBRARY = readFileSync(new URL('library.mdl', import.meta.url), 'utf8');

/** Serves the library on a socket, with the Clerk ann and the Visitor bob. `call` sends ann's key unless told otherwise. */
export async function servedLibrary(engine, options) {
  const target = await engine.newTarget();
  const workspace = await openWorkspace(target);
  await workspace.apply(LIBRARY);
  const keyOf = async (name, options) => (await workspace.createKey(name, options)).key;
  await workspace.addUser('ann', { roles: ['Clerk'] });
  await workspace.addUser('bob', { roles: ['Visitor'] });
  const key = await keyOf('ann');
  const server = await workspace.serveHttp({ port: 0, ...options });
  const base = new URL(server.url).origin;

  async function call(line, { key: given = key, json, body = JSON.stringify(json), headers } = {}) {
    const [method, path] = line.split(' ');
    const all = { ...(given && { authorization: `Bearer ${given}` }), 'content-type': 'application/json', ...headers };
    const response = await fetch(base + (path.startsWith('/') ? path : `/rest/lib/v1/${path}`), {
      method,
      body,
      headers: all,
    });
    const text = await response.text();
    const data = text && response.headers.get('content-type') === 'application/json' ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, data, message: data?.error?.message };
  }

  const book = async (Isbn) =>
    (await workspace.call('query_records', { objectName: 'Book', where: { Isbn } })).records[0];
  const close = () => server.close().then(workspace.close);
  return { target, workspace, base, key, keyOf, call, book, close };
}
