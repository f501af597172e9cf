import { openRuntime } from '../../app/open.js';
import { ModelwrightError } from '../../common/errors.js';
import type { ProjectSource } from '../../mendix/origin.js';
import type { StudioTarget } from '../../mendix/studio/connection.js';
import { IN_MEMORY } from '../../storage/target.js';
import { type Globals, owner } from '../globals.js';
import type { Format } from './format.js';

const isServerUrl = (target: string): boolean => /^https?:\/\//i.test(target);

/** Studio Pro's server, from `--mcp` or from `-p`. */
export async function serverIn({ target, mcp }: Globals, otherwise?: string): Promise<StudioTarget | undefined> {
  if (isServerUrl(target) && mcp.url !== undefined && mcp.url !== target) {
    throw new ModelwrightError(
      'INVALID_ARGUMENT',
      '-p and --mcp name two servers. Give the .mpr with -p, or leave --mcp out.',
    );
  }
  const url = mcp.url ?? (isServerUrl(target) ? target : otherwise);
  if (url === undefined && mcp.dial !== undefined)
    throw new ModelwrightError('INVALID_ARGUMENT', '--mcp-dial goes with --mcp URL.');
  if (url === undefined) return undefined;
  const { parseAddress } = await import('../../mendix/studio/address.js');
  return { ...parseAddress(url, mcp.dial), trace: mcp.trace };
}

async function sourceOf(globals: Globals): Promise<ProjectSource> {
  const [{ fileSource }, { ProjectFile }] = await Promise.all([
    import('../../mendix/origin.js'),
    import('../../mendix/project-file.js'),
  ]);
  const server = await serverIn(globals);
  const file = new ProjectFile(globals.target);
  if (!server) return fileSource(file);
  const { studioSource } = await import('../../mendix/live/source.js');
  return studioSource(server, isServerUrl(globals.target) ? undefined : file);
}

export const mendixFormat: Format = {
  name: 'mendix',
  claims: (path) => isServerUrl(path) || /\.mpr$/i.test(path),
  async import(runtime, path, options) {
    const { importProject } = await import('../../mendix/import.js');
    return importProject(runtime, owner(), path, options);
  },
  async open(globals) {
    const { MendixOrigin } = await import('../../mendix/origin.js');
    const source = await sourceOf(globals);
    const copy = await openRuntime(IN_MEMORY);
    return copy.mirroring(new MendixOrigin(source, copy));
  },
};
