// How each MCP client is configured. The console and the `connect` command both print from here.

export type ClientConnection =
  | { readonly command: string; readonly args: readonly string[] }
  /** If `key` is absent, the configuration holds a placeholder instead, so that the file can be shared. */
  | { readonly url: string; readonly key?: string };

export interface McpClient {
  readonly title: string;
  /** Relative to a project's folder. Absent where the client has no configuration for each project. */
  readonly projectFile?: string;
  readonly where: string;
  /** The key under which its file lists the servers. */
  readonly list: 'mcpServers' | 'servers';
  /** The text that replaces the key in a header when the file holds no key. */
  readonly keyPlaceholder: string;
}

const KEY_VARIABLE = 'MODELWRIGHT_KEY';
const KEY_INPUT = { type: 'promptString', id: 'modelwright-key', description: 'Modelwright key', password: true };

export const MCP_CLIENTS = {
  'claude-code': {
    title: 'Claude Code',
    projectFile: '.mcp.json',
    where: ".mcp.json in your project's folder",
    list: 'mcpServers',
    keyPlaceholder: `\${${KEY_VARIABLE}}`,
  },
  'claude-desktop': {
    title: 'Claude Desktop',
    where: 'claude_desktop_config.json (Settings, Developer, Edit Config)',
    list: 'mcpServers',
    keyPlaceholder: 'YOUR_KEY',
  },
  cursor: {
    title: 'Cursor',
    projectFile: '.cursor/mcp.json',
    where: ".cursor/mcp.json in your project's folder",
    list: 'mcpServers',
    keyPlaceholder: `\${env:${KEY_VARIABLE}}`,
  },
  vscode: {
    title: 'VS Code',
    projectFile: '.vscode/mcp.json',
    where: ".vscode/mcp.json in your project's folder",
    list: 'servers',
    keyPlaceholder: `\${input:${KEY_INPUT.id}}`,
  },
} as const satisfies Record<string, McpClient>;

export type ClientName = keyof typeof MCP_CLIENTS;
export const CLIENT_NAMES = Object.keys(MCP_CLIENTS) as ClientName[];

export interface ClientConfig {
  readonly mcpServers?: Record<string, object>;
  readonly servers?: Record<string, object>;
  readonly inputs?: readonly { readonly id: string }[];
}

function entryOf(client: ClientName, connection: ClientConnection): object {
  if ('command' in connection) return client === 'claude-desktop' ? connection : { type: 'stdio', ...connection };
  const { url, key = MCP_CLIENTS[client].keyPlaceholder } = connection;
  const Authorization = `Bearer ${key}`;
  if (client !== 'claude-desktop')
    return { ...(client !== 'cursor' && { type: 'http' }), url, headers: { Authorization } };
  // Claude Desktop can only start programs, so mcp-remote forwards the calls. On Windows it splits arguments at spaces,
  // so the header's value goes in a variable.
  const header = ['--header', `Authorization:\${AUTH_HEADER}`];
  return {
    command: 'npx',
    args: ['-y', 'mcp-remote', url, ...header, ...(url.startsWith('http:') ? ['--allow-http'] : [])],
    env: { AUTH_HEADER: Authorization },
  };
}

export function clientConfig(client: ClientName, connection: ClientConnection, name = 'modelwright'): ClientConfig {
  const asksForKey = client === 'vscode' && 'url' in connection && connection.key === undefined;
  return {
    [MCP_CLIENTS[client].list]: { [name]: entryOf(client, connection) },
    ...(asksForKey && { inputs: [KEY_INPUT] }),
  };
}

/** What the user still has to do where the configuration holds no key. */
export function keyAdvice(client: ClientName): string {
  if (client === 'vscode') return 'VS Code asks for the key when it first connects.';
  if (client === 'claude-desktop') return `Put the key in place of ${MCP_CLIENTS[client].keyPlaceholder}.`;
  return `Set ${KEY_VARIABLE} to the key before you start ${MCP_CLIENTS[client].title}.`;
}
