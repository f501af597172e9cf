export const TOOLSETS = ['data', 'model'] as const;
export type Toolset = (typeof TOOLSETS)[number];

export const DEFAULT_TOOLSETS: Readonly<Record<'stdio' | 'http', readonly Toolset[]>> = {
  stdio: ['data', 'model'],
  http: ['data'],
};
