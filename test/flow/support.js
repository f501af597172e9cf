import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished } from 'vitest';
import { ModelwrightError, openWorkspace } from '../../src/index.ts';
import { sqlite } from '../support/engines.js';

export const flow = (body, head = '') => `${head}function Main({ input, config, result }) {\n${body}\n}\n`;

/** The flow tools of a workspace. A refusal comes back as `{ok: false, error}`, as it does to a client. */
export function studioOf(workspace) {
  const call = (tool, args, options) =>
    workspace.call(tool, args, options).catch((error) => {
      if (error instanceof ModelwrightError) return { ok: false, error: error.toJSON() };
      throw error;
    });
  const must = async (tool, args, options) => {
    const reply = await call(tool, args, options);
    expect(reply.ok ?? true, JSON.stringify(reply.error ?? reply.diagnostics ?? reply)).toBe(true);
    return reply;
  };
  return {
    workspace,
    call,
    must,
    apply: workspace.apply,
    run: async (code, input, more) => (await must('flow-code-run', { code, input, ...more })).result,
    failure: async (code, input, more) => (await call('flow-code-run', { code, input, ...more })).error,
    save: (name, flowSource) => must('flow-set', { name, flowSource }),
    block: (name, code) => must('flow-block-code-set', { name, code }),
    file: (path, content) => must('flow-resource-patch', { path: `libs/flow/${path}`, content }),
    code: async (qname, more) => (await must('flow-code-get', { qname, ...more })).code,
  };
}

export async function newStudio({
  engine = sqlite,
  target,
  script,
  onTestFinished: atEnd = onTestFinished,
  ...settings
} = {}) {
  const place = target ?? (await engine.newTarget());
  const workspace = await openWorkspace(place, settings);
  atEnd(() => workspace.close());
  if (script) await workspace.apply(script);
  return { ...studioOf(workspace), target: place };
}

/** A loopback server that notes each request. `answer` gives `{status, headers, body}`, or the JSON body alone. */
export async function newService(answer) {
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      body: (await incoming.toArray()).join(''),
    };
    requests.push(request);
    const given = await answer(request);
    const {
      status = 200,
      headers = { 'content-type': 'application/json' },
      body,
    } = 'body' in given ? given : { body: given };
    outgoing.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, requests };
}

export const SHOP = `
create module Shop;
create module role Shop.Clerk;
create user role Clerk (Shop.Clerk);
create persistent entity Shop.Customer (Name: String(100));
create persistent entity Shop.Order (Ref: String(20) not null unique, Total: Integer, Note: String(100));
create association Shop.Order_Customer from Shop.Order to Shop.Customer;
grant Shop.Clerk on Shop.Order (create, read *, write *) where '[Total < 1000]';
`;
