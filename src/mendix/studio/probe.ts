import { type Capability, studioCapabilities } from '../capabilities.js';
import { McpConnection, type StudioTarget, withoutReminders } from './connection.js';
import { Studio } from './studio.js';

export interface ServerIdentity {
  readonly url: string;
  readonly name: string;
  readonly version: string;
  readonly protocolVersion: string;
}

function identityOf({ client, target }: McpConnection): ServerIdentity {
  const { name = '', version = '' } = client.getServerVersion() ?? {};
  return { url: target.url.href, name, version, protocolVersion: client.getNegotiatedProtocolVersion() ?? '' };
}

export interface Probe {
  readonly server: ServerIdentity;
  readonly instructions: string | null;
  readonly tools: McpConnection['tools'];
  readonly resources: readonly { readonly uri: string; readonly name: string; readonly description?: string }[];
}

/** Returns what any MCP server says about itself, without calling a tool. */
export const probe = (target: StudioTarget): Promise<Probe> =>
  McpConnection.during(target, async (connection) => {
    const { client, tools } = connection;
    const { resources = [] } = client.getServerCapabilities()?.resources ? await client.listResources() : {};
    return {
      server: identityOf(connection),
      instructions: withoutReminders(client.getInstructions() ?? '') || null,
      tools,
      resources,
    };
  });

export const describeStudio = (
  target: StudioTarget,
): Promise<{ server: ServerIdentity; tools: string[]; capabilities: Capability[] }> =>
  Studio.during(target, async (studio) => ({
    server: identityOf(studio.connection),
    tools: studio.connection.tools.map(({ name }) => name),
    capabilities: studioCapabilities(await studio.abilities()),
  }));
