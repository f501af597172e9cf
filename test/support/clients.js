import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OldStdio } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as OldHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished } from 'vitest';
import { CLI } from './command.js';

const INFO = { name: 'test-agent', version: '1.0.0' };
const current = { Stdio: StdioClientTransport, Http: StreamableHTTPClientTransport };

/** The official clients, in each era that they speak. */
export const CLIENTS = [
  {
    name: '2.x on 2026-07-28',
    ...current,
    make: () => new Client(INFO, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
  },
  { name: '2.x on 2025-11-25', ...current, make: () => new Client(INFO) },
  { name: '1.x', Stdio: OldStdio, Http: OldHttp, make: () => new OldClient(INFO) },
];

async function connect(kind, transport) {
  const client = kind.make();
  await client.connect(transport);
  onTestFinished(() => client.close());
  const send = async (name, args, isError) => {
    const result = await client.callTool({ name, arguments: args });
    expect(result.isError ?? false, result.content[0].text).toBe(isError);
    expect(result.content).toEqual([{ type: 'text', text: JSON.stringify(result.structuredContent) }]);
    return result.structuredContent;
  };
  return {
    client,
    call: (name, args = {}) => send(name, args, false),
    refusal: async (name, args = {}) => (await send(name, args, true)).error,
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
  };
}

export const overCommand = (cli, target, args = [], kind = CLIENTS[0]) =>
  connect(kind, new kind.Stdio({ command: process.execPath, args: [cli, '-p', target, 'serve', ...args] }));

export const overStdio = (...args) => overCommand(CLI, ...args);

export const overHttp = (url, key, kind = CLIENTS[0]) =>
  connect(kind, new kind.Http(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${key}` } } }));
