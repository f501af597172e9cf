import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../common/package.js';

/** The manual's pages are the agents' guides too, so there is one text to keep true. */
export const manualPage = (file: string) => (): Promise<string> => readFile(join(PACKAGE_ROOT, 'docs', file), 'utf8');
