import { createRequire } from 'node:module';
import { dirname } from 'node:path';

// Resolving the package by its own name works both from the sources and from the bundle.
const load = createRequire(import.meta.url);

export const VERSION = (load('modelwright/package.json') as { version: string }).version;
export const PACKAGE_ROOT = dirname(load.resolve('modelwright/package.json'));
