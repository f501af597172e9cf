import { type Capability, capabilitiesOf } from '../capabilities.js';
import { Connection, type Target, withoutReminders } from './connection.js';
import { Studio } from './studio.js';

export interface Identity {
  readonly url: string;
  readonly name: string;
  readonly version: string;
  readonly protocolVersion: string;
}

function identityOf({ client, target }: Connection): Identity {
  const { name = '', version = '' } = client.getServerVersion() ?? {};
  return { url: target.url.href, name, version, protocolVersion: client.getNegotiatedProtocolVersion() ?? '' };
}

export interface Probe {
  readonly server: Identity;
  readonly instructions: string | null;
  readonly tools: Connection['tools'];
  readonly resources: readonly { readonly uri: string; readonly name: string; readonly description?: string }[];
}

/** Returns what any MCP server says about itself, without calling a tool. */
export const probe = (target: Target): Promise<Probe> =>
  Connection.during(target, async (connection) => {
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
  target: Target,
): Promise<{ server: Identity; tools: string[]; capabilities: Capability[] }> =>
  Studio.during(target, async (studio) => ({
    server: identityOf(studio.connection),
    tools: studio.connection.tools.map(({ name }) => name),
    capabilities: capabilitiesOf(await studio.abilities()),
  }));
