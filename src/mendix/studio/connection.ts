import { Agent } from 'node:http';
import { Client, SdkHttpError, StreamableHTTPClientTransport, type Tool } from '@modelcontextprotocol/client';
import { ModelwrightError } from '../../common/errors.js';
import { log } from '../../common/log.js';
import { VERSION } from '../../common/package.js';
import { shorten } from '../../common/text.js';
import { MENDIX_LIMITS } from '../limits.js';
import { printEndpoint, type StudioAddress } from './address.js';
import { dialingFetch } from './dial.js';

export interface StudioTarget extends StudioAddress {
  /** Logs each call. */
  readonly trace: boolean;
}

/** The call got no answer, and may or may not have been carried out. */
export class NoAnswer extends ModelwrightError {
  constructor(tool: string, cause: unknown) {
    super('EXTERNAL_FAILURE', `Studio Pro did not answer ${tool}: ${reasonOf(cause)}.`, {
      hint: 'See whether it is still running, or waits at a dialog.',
      cause,
    });
  }
}

function reasonOf(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return shorten(typeof code === 'string' && /^E[A-Z]+$/.test(code) ? code : message, 200);
}

function unreachable({ url, dial }: StudioAddress, cause: unknown): ModelwrightError {
  const status = cause instanceof SdkHttpError ? cause.status : undefined;
  const isSilent = /^E[A-Z]+$/.test(reasonOf(cause));
  if (isSilent) {
    return new ModelwrightError('EXTERNAL_FAILURE', `Nothing answers at ${printEndpoint(dial)} (${reasonOf(cause)}).`, {
      hint: 'Open the project in Studio Pro, sign in, and switch on its MCP server in Preferences. Its status bar shows the port. From a container, run "modelwright mcp bridge" on the host and add --mcp-dial.',
      cause,
    });
  }
  const hint =
    status === 404 && url.hostname !== 'localhost'
      ? `Studio Pro only answers to the name localhost. Use http://localhost:${url.port}${url.pathname} with --mcp-dial ${printEndpoint(dial)}.`
      : "Compare the port with the one in Studio Pro's status bar. The path is /mcp.";
  const reason = status ? `HTTP ${status}` : reasonOf(cause);
  return new ModelwrightError(
    'EXTERNAL_FAILURE',
    `${url.href} does not answer as Studio Pro's MCP server (${reason}).`,
    { hint, cause },
  );
}

/** Removes the instructions that the server adds for its own agent, which are not meant for ours. */
export const withoutReminders = (text: string): string =>
  text.replace(/<system-reminder>[\s\S]*?(<\/system-reminder>|$)/g, '').trim();

/** One session with an MCP server. */
export class McpConnection {
  readonly client = new Client({ name: 'modelwright', version: VERSION });
  readonly target: StudioTarget;
  tools: readonly Tool[] = [];
  readonly #agent = new Agent({ keepAlive: true });
  readonly #transport: StreamableHTTPClientTransport;
  readonly #sent = { calls: 0, bytes: 0 };

  private constructor(target: StudioTarget) {
    this.target = target;
    this.#transport = new StreamableHTTPClientTransport(target.url, { fetch: dialingFetch(target, this.#agent) });
  }

  /** A session lasts for one piece of work, so a restart of Studio Pro in between does no harm. */
  static async during<T>(target: StudioTarget, work: (connection: McpConnection) => Promise<T>): Promise<T> {
    const connection = new McpConnection(target);
    try {
      await connection.#open();
      return await work(connection);
    } finally {
      await connection.#close();
    }
  }

  async #open(): Promise<void> {
    const options = { timeout: MENDIX_LIMITS.connectMs };
    try {
      await this.client.connect(this.#transport, options);
      if (this.client.getServerCapabilities()?.tools)
        ({ tools: this.tools } = await this.client.listTools(undefined, options));
    } catch (error) {
      throw unreachable(this.target, error);
    }
  }

  async #close(): Promise<void> {
    const { calls, bytes } = this.#sent;
    if (this.target.trace) log(`mcp: ${calls} calls, ${bytes} bytes of arguments`);
    // Ending the session is optional, so do not wait long for it.
    const timer = setTimeout(() => this.#agent.destroy(), 1000);
    await this.#transport.terminateSession().catch(() => {});
    clearTimeout(timer);
    await this.client.close();
    this.#agent.destroy();
  }

  /**
   * Calls a tool and returns the reply's text. Studio Pro reports most failures as successes, so a marked failure is
   * returned as text too.
   */
  async call(name: string, input: Record<string, unknown>): Promise<string> {
    const sent = JSON.stringify(input);
    this.#sent.calls++;
    this.#sent.bytes += Buffer.byteLength(sent);
    const trace = (outcome: string): void => {
      if (this.target.trace) log(`mcp: ${name} ${shorten(sent, 300)} -> ${shorten(outcome.replace(/\s+/g, ' '), 120)}`);
    };
    try {
      const { content, isError } = await this.client.callTool(
        { name, arguments: input },
        { timeout: MENDIX_LIMITS.requestMs },
      );
      const text = withoutReminders(content.map((item) => (item.type === 'text' ? item.text : '')).join('\n'));
      trace(text);
      return isError && !text.startsWith('ERROR') ? `ERROR: ${text}` : text;
    } catch (error) {
      trace(reasonOf(error));
      const { code, message } = error as { code?: unknown; message: string };
      if (typeof code === 'number' && !/timed out/i.test(message)) return `ERROR: ${message}`;
      throw new NoAnswer(name, error);
    }
  }
}
