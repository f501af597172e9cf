import { VERSION } from '../../common/package.js';
import type { Caller } from '../../core/index.js';
import { listingOf } from '../listing.js';
import type { Introspection } from '../tool.js';

export const SERVER_INFO = { name: 'modelwright', title: 'Modelwright', version: VERSION } as const;

/** Lists everything that the caller can call and read. */
export function capabilitiesOf(served: Introspection, caller: Caller, { schemas }: { schemas: boolean }): object {
  return {
    server: { ...SERVER_INFO, toolsets: served.toolsets },
    tools: served.tools(caller).map((tool) => ({
      name: tool.name,
      module: tool.toolset,
      ...(schemas
        ? { description: tool.description, schema: listingOf(tool).inputSchema }
        : { description: tool.title }),
    })),
    resources: served.resources(caller).map(({ uri, name, description }) => ({ uri, name, description })),
  };
}
