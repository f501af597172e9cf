export const TOOLSETS = ['data', 'model', 'flow', 'flow-tree', 'admin', 'genexus', 'gnn', 'meta', 'console'] as const;
export type Toolset = (typeof TOOLSETS)[number];

export const DEFAULT_TOOLSETS: Readonly<Record<'stdio' | 'http', readonly Toolset[]>> = {
  stdio: ['data', 'model', 'flow'],
  http: ['data'],
};

/** What the console calls. */
export const CONSOLE_TOOLSETS: readonly Toolset[] = ['data', 'model', 'admin', 'console'];

/** stdio adds each of these toolsets if the workspace holds documents of the language with that name. */
export const LANGUAGE_TOOLSETS: readonly Toolset[] = ['genexus', 'gnn'];
