import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { createInterface } from 'node:readline';

export const CONCURRENCY = 16;

/** Starts a server in a process of its own. It must print `{"url": …}`. */
export async function startServer(script, args = []) {
  const execArgv = ['--import', new URL('probe.js', import.meta.url).href];
  const child = fork(script, args, { execArgv, stdio: ['ignore', 'pipe', 'ignore', 'ipc'] });
  const exited = once(child, 'exit');
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited]);
  if (typeof line !== 'string') throw new Error(`${script} ended before it listened`);
  const { url } = JSON.parse(line);
  const agent = new Agent({ keepAlive: true, maxSockets: CONCURRENCY });
  return {
    post: ({ headers, body }) =>
      new Promise((resolve, reject) => {
        const sent = request(url, { method: 'POST', agent, headers }, (response) => {
          let text = '';
          response.setEncoding('utf8').on('data', (chunk) => {
            text += chunk;
          });
          response.on('end', () => resolve(text));
        });
        sent.on('error', reject).end(body);
      }),
    async usage() {
      child.send('usage');
      return (await once(child, 'message'))[0];
    },
    async stop() {
      agent.destroy();
      child.kill();
      await exited;
    },
  };
}

async function repeat(count, call) {
  let next = 0;
  const worker = async () => {
    while (next < count) await call(next++);
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, worker));
}

/** The server's own CPU time for each call, after as many calls again to warm it. */
export async function measure(server, count, call) {
  await repeat(count, call);
  const [before, started] = [await server.usage(), performance.now()];
  await repeat(count, call);
  const seconds = (performance.now() - started) / 1000;
  return { cpuMs: ((await server.usage()).cpuMs - before.cpuMs) / count, perSecond: count / seconds };
}

/** A `tools/call` as a client of the given protocol revision sends it. */
export function toolCall(revision, key, name, args) {
  const headers = {
    authorization: `Bearer ${key}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': revision,
  };
  const params = { name, arguments: args };
  if (revision >= '2026-07-28') {
    Object.assign(headers, { 'mcp-method': 'tools/call', 'mcp-name': name });
    params._meta = {
      'io.modelcontextprotocol/protocolVersion': revision,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
  }
  return { headers, body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }) };
}

/** Reads a reply that came as JSON or as one server-sent event. */
export function resultOf(text) {
  const { result } = JSON.parse(text.slice(text.indexOf('{')));
  if (!result || result.isError) throw new Error(`A call failed: ${text}`);
  return result.structuredContent;
}
