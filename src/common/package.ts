import { createRequire } from 'node:module';
import { dirname } from 'node:path';

// The package finds itself by name, which works from the sources and from the bundle alike.
const load = createRequire(import.meta.url);

export const VERSION = (load('modelwright/package.json') as { version: string }).version;
export const PACKAGE_ROOT = dirname(load.resolve('modelwright/package.json'));
